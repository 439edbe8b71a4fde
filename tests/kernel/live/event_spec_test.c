#include "kernel/live/event_syntax.h"

#include <inttypes.h>
#include <stdio.h>

#include "tests/support/unit.h"

static char folder[] = "/tmp/xtr-machines-XXXXXX";

static int shell(char *command)
{
	int status = system(command); // NOLINT(cert-env33-c)
	free(command);
	return status;
}

static int make_machines(UNUSED void **state)
{
	return !mkdtemp(folder) || shell(mem_printf("tests/support/make-machine %s/plain && "
						    "tests/support/make-machine %s/hybrid hybrid",
						    folder, folder));
}

static int remove_machines(UNUSED void **state)
{
	return shell(mem_printf("rm -r %s", folder));
}

#define AUTO_SPECS CLEANUP(event_specs_deinit) struct event_specs

static struct event_specs machine(const char *kind)
{
	struct event_specs specs = { 0 };
	AUTO_FREE char *sysfs = mem_printf("%s/%s/sys", folder, kind);
	AUTO_FREE char *tracefs = mem_printf("%s/%s/tracing", folder, kind);
	specs.sysfs = arena_strdup(&specs.arena, sysfs);
	specs.tracefs = arena_strdup(&specs.arena, tracefs);
	return specs;
}

/** Each spec is shown as "NAME TYPE:CONFIG[:CONFIG1][ on CPUS][ led by INDEX]". */
static void check(const char *kind, const char *text, const char *wanted)
{
	AUTO_SPECS specs = machine(kind);
	assert_ok(event_specs_parse(&specs, text));
	AUTO_BUFFER got = { 0 };
	vector_for_each(spec, &specs.all) {
		buffer_printf(&got, "%s%s %u:%" PRIx64, got.size ? "; " : "", spec->name,
			      spec->attr.type, spec->attr.config);
		if (spec->attr.config1)
			buffer_printf(&got, ":%" PRIx64, spec->attr.config1);
		if (spec->cpus) {
			buffer_add_text(&got, " on ");
			cpu_list_format(spec->cpus, &got);
		}
		if (spec->leader >= 0)
			buffer_printf(&got, " led by %d", spec->leader);
	}
	assert_string_equal(buffer_text(&got), wanted);
}

static void refuse(const char *text, const char *part)
{
	AUTO_SPECS specs = machine("plain");
	assert_fails(event_specs_parse(&specs, text), part);
	assert_int_equal(specs.all.count, 0);
}

TEST(each_kind_of_event_is_understood)
{
	check("plain", "cycles:u, cs,LLC-load-misses,r1a8",
	      "cycles:u 0:0; cs 1:3; LLC-load-misses 3:10002; r1a8 4:1a8");
	check("plain", "mem:0x40/8:w:u,mem:64/period=2/",
	      "mem:0x40/8:w:u 5:0:40; mem:64/period=2/ 5:0:40");
	check("plain", "sched:*,*:soft*",
	      "sched:sched_switch 2:b; sched:sched_waking 2:c; irq:softirq_entry 2:d");
}

TEST(terms_fill_the_bits_that_sysfs_gives_them)
{
	check("plain", "cpu/event=0x1c0,umask=2,edge,name='a,b'/k", "a,b 4:1000402c0");
	check("plain", "cpu/ldlat=30,MEM-LOADS/", "cpu/ldlat=30,MEM-LOADS/ 4:1cd:1e");
	check("plain", "mem-loads:p,cpu/r1a8/", "mem-loads:p 4:1cd:3; cpu/r1a8/ 4:1a8");
	check("plain", "imc/rank-reads,rank=2/",
	      "uncore_imc_0/rank-reads,rank=2/ 20:5:2 on 0; uncore_imc_1/rank-reads,rank=2/ 21:5:2 on 0");
}

TEST(an_alias_brings_its_unit_and_terms_override_options)
{
	AUTO_SPECS specs = machine("plain");
	assert_ok(
		event_specs_parse(&specs, "energy-pkg,cycles/freq=99,call-graph=fp,no-inherit/P"));
	const struct event_spec *energy = &specs.all.items[0], *cycles = &specs.all.items[1];
	assert_string_equal(energy->unit, "Joules");
	assert_true(energy->scale == 0.25 && energy->cpu_wide);
	assert_string_equal(cycles->call_graph, "fp");
	assert_true(cycles->frequency == 99 && cycles->inherit == SPEC_NO && cycles->max_precise);
}

TEST(a_groups_modifiers_add_to_its_members)
{
	AUTO_SPECS specs = machine("plain");
	assert_ok(event_specs_parse(&specs, "cs,pair{cycles:kp,instructions}:uSD"));
	const struct event_spec *leader = &specs.all.items[1], *member = &specs.all.items[2];
	assert_string_equal(leader->group_name, "pair");
	assert_true(leader->leader == 1 && member->leader == 1 && member->sample_read);
	assert_int_equal(leader->attr.flags, ATTR_EXCLUDE_HV | ATTR_PINNED | BIT(15));
	assert_int_equal(member->attr.flags, ATTR_EXCLUDE_HV | ATTR_EXCLUDE_KERNEL);
}

TEST(each_kind_of_core_gets_its_own_event_on_its_online_cpus)
{
	check("hybrid", "cycles:u",
	      "cpu_atom/cycles/u 0:a00000000 on 2,4; cpu_core/cycles/u 0:400000000 on 0-1");
	check("hybrid", "r3c", "cpu_atom/r3c/ 10:3c on 2,4; cpu_core/r3c/ 4:3c on 0-1");
	check("hybrid", "slots,cpu_atom/branches/",
	      "slots 4:400 on 0-1; cpu_atom/branches/ 0:a00000004 on 2,4");
	check("hybrid", "{cycles,cs}",
	      "cpu_atom/cycles/ 0:a00000000 on 2,4 led by 0; cs 1:3 on 2,4 led by 0; "
	      "cpu_core/cycles/ 0:400000000 on 0-1 led by 2; cs 1:3 on 0-1 led by 2");
}

TEST(libpfm4_names_the_makers_events)
{
#ifndef __x86_64__
	skip();
#endif
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	check("plain", "MEM_LOAD_RETIRED:L3_MISS:u", "MEM_LOAD_RETIRED:L3_MISS:u 4:20d1");
}

TEST(mistakes_are_named)
{
	refuse("cs,cylces", "did you mean 'cycles'");
	refuse("sched:sched_swich", "did you mean 'sched:sched_switch'");
	refuse("sched_waking", "did you mean 'sched:sched_waking'");
	refuse("cpu/umsk=1/", "did you mean 'umask'");
	refuse("pwer/energy-pkg/", "did you mean 'power'");
	refuse("cpu/umask=256/", "'umask' can be at most 0xff");
	refuse("imc/rank-reads/", "needs a value for 'rank'");
	refuse("cycles:x", "'x' is not a list of modifiers");
	refuse("cycles:pppp", "highest precision");
	refuse("cycles/period=0/", "'period' must be from 1");
	refuse("mem:0x40:wx", "r, w, rw or x");
	refuse("mem:counter", "not an address");
	refuse("cpu/event=1", "'/' that ends the terms");
	refuse("{cs,cycles", "'}' that ends a group");
	refuse("{cs,{cycles}}", "name is missing");
	refuse("cs cycles", "comma is missing");
	refuse(" , ", "name is missing");
}

TEST(filters_go_to_the_latest_tracepoints)
{
	AUTO_SPECS specs = machine("plain");
	assert_ok(event_specs_parse(&specs, "sched:sched_switch"));
	assert_ok(event_specs_parse(&specs, "sched:sched_waking"));
	assert_ok(event_specs_set_filter(&specs, "a || b"));
	assert_ok(event_specs_set_filter(&specs, "c"));
	assert_null(specs.all.items[0].filter);
	assert_string_equal(specs.all.items[1].filter, "(a || b) && (c)");
	assert_ok(event_specs_parse(&specs, "cs"));
	assert_fails(event_specs_set_filter(&specs, "c"), "must follow a tracepoint");
}

TEST(cpu_lists_are_sorted_and_checked)
{
	AUTO_FREE cpu_list cpus = { 0 };
	assert_ok(cpu_list_parse("9, 2-4 3,", &cpus));
	assert_ok(cpu_list_parse("1", &cpus));
	const char *wrong[] = { "1;2", "3-1", "-1", "a", "1-", "1 - 2", "0-99999999999" };
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_fails(cpu_list_parse(wrong[i], &cpus), "not a list of CPUs");
	AUTO_BUFFER text = { 0 };
	cpu_list_format(&cpus, &text);
	assert_string_equal(buffer_text(&text), "1-4,9");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libpfm4_names_the_makers_events),
		cmocka_unit_test(each_kind_of_event_is_understood),
		cmocka_unit_test(terms_fill_the_bits_that_sysfs_gives_them),
		cmocka_unit_test(an_alias_brings_its_unit_and_terms_override_options),
		cmocka_unit_test(a_groups_modifiers_add_to_its_members),
		cmocka_unit_test(each_kind_of_core_gets_its_own_event_on_its_online_cpus),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(filters_go_to_the_latest_tracepoints),
		cmocka_unit_test(cpu_lists_are_sorted_and_checked),
	};
	return cmocka_run_group_tests(tests, make_machines, remove_machines);
}
