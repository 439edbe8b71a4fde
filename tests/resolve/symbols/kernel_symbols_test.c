#include "resolve/symbols/kernel_symbols.h"

#include <elf.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "resolve/symbols/kallsyms.h"
#include "tests/support/unit.h"

#define TEXT UINT64_C(0xffffffff81000000)
#define MODULE UINT64_C(0xffffffffc0000000)

static char root[] = "/tmp/kernel_symbols_test.XXXXXX";

static const char listing[] = "ffffffff81000000 T _stext\n"
			      "ffffffff81000000 T _text\n"
			      "ffffffff81000100 t __schedule\n"
			      "ffffffff81000100 T __sched_text_start\n"
			      "ffffffff81000200 t vfs_read.cold\n"
			      "ffffffff81000270 T __pfx___ia32_sys_sync\n"
			      "ffffffff81000280 T __ia32_sys_sync\n"
			      "ffffffff81000280 T __x64_sys_sync\n"
			      "ffffffff81000290 T __ia32_sys_read\n"
			      "ffffffff810002a0 T __x64_sys_read\n"
			      "ffffffff81000300 T _etext\n"
			      "ffffffff81000400 D jiffies\n"
			      "ffffffffc0000100 t nat_out\t[nf_nat]\n"
			      "ffffffffc0000000 t nat_in\t[nf_nat]\n"
			      "ffffffffbfffff00 t bpf_prog_1_f\t[bpf]\n";

static void write_file(const char *name, const void *data, size_t size)
{
	AUTO_FREE char *path = mem_printf("%s/%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(path, 0700);
	}
	FILE *file = fopen(path, "w");
	assert_int_equal(fwrite(data, 1, size, file), size);
	fclose(file);
}

static void write_text(const char *name, const char *text)
{
	write_file(name, text, strlen(text));
}

static int make_machine(UNUSED void **state)
{
	memset(root + strlen(root) - 6, 'X', 6);
	assert_non_null(mkdtemp(root));
	write_text("proc/kallsyms", listing);
	write_text("proc/modules", "nf_nat 8192 0 - Live 0xffffffffc0000000\n");
	write_text("proc/sys/kernel/random/boot_id", "now\n");
	write_text("proc/sys/kernel/osrelease", "6.1\n");
	write_text("proc/sys/kernel/hostname", "here\n");
	const struct {
		Elf32_Nhdr header;
		char owner[4], id[4];
	} note = { { 4, 4, NT_GNU_BUILD_ID }, "GNU", { 'o', 'u', 'r', 's' } };
	write_file("sys/kernel/notes", &note, sizeof(note));
	return 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *about, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static int remove_machine(UNUSED void **state)
{
	return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* `wanted` is the function's name, or else the text of the quality. */
static void check(struct trace_info info, struct binary binary, uint64_t address,
		  const char *wanted)
{
	struct kernel_symbols *kernel = kernel_symbols_create(&info, root);
	struct kernel_match match = kernel_symbols_match(kernel, &binary);
	const struct function *function = kernel_symbols_find(kernel, &match, address);
	assert_string_equal(function ? function->name : name_quality_text(match.quality), wanted);
	assert_true(!function || address - function->start < function->size);
	kernel_symbols_destroy(kernel);
}

static struct binary core(const char *build_id, uint64_t text)
{
	return (struct binary){ .kind = BINARY_KERNEL,
				.file.build_id = build_id_of(build_id, strlen(build_id)),
				.reference_symbol = "_text",
				.reference_address = text };
}

static struct binary module(const char *path, uint64_t start)
{
	return (struct binary){ .kind = BINARY_MODULE, .file.path = path, .start = start };
}

static const struct trace_info this_boot = { .boot_id = "now" };
static const struct trace_info other_boot = { .boot_id = "then",
					      .kernel = "6.1",
					      .hostname = "here" };
static const struct trace_info from_perf = { .kernel = "6.1", .hostname = "here" };

TEST(this_boot_is_named_but_not_its_data_or_its_guests)
{
	check(this_boot, core("", TEXT), TEXT + 0x1ff, "__schedule");
	check(this_boot, core("", TEXT), TEXT + 0x200, "vfs_read");
	check(this_boot, core("", TEXT), TEXT + 0x300, "functions");
	check(this_boot, core("", TEXT), TEXT + 0x400, "functions");
	check(this_boot, (struct binary){ .kind = BINARY_KERNEL, .in_guest = true }, TEXT + 0x100,
	      "not found");
}

TEST(padding_has_no_name_and_a_shared_system_call_has_the_native_one)
{
	check(this_boot, core("", TEXT), TEXT + 0x27f, "functions");
	check(this_boot, core("", TEXT), TEXT + 0x280, "__x64_sys_sync");
	check(this_boot, core("", TEXT), TEXT + 0x290, "__ia32_sys_read");
}

TEST(another_boot_is_named_only_if_it_ran_the_same_build)
{
	check(other_boot, core("ours", TEXT + 0x100), TEXT + 0x200, "__schedule");
	check(other_boot, core("ours", 0), TEXT + 0x200, "unreadable");
	check(other_boot, core("else", TEXT), TEXT + 0x200, "another build");
	check(other_boot, core("", TEXT), TEXT + 0x200, "another build");
}

TEST(without_a_build_id_the_host_the_release_and_the_address_must_match)
{
	check(from_perf, core("", TEXT), TEXT + 0x100, "__schedule");
	check(from_perf, core("", TEXT + 0x100), TEXT + 0x200, "another build");
	check((struct trace_info){ .kernel = "6.1", .hostname = "there" }, core("", TEXT), TEXT,
	      "another build");
}

TEST(a_module_is_named_only_while_it_is_where_it_was)
{
	check(this_boot, module("[nf_nat]", MODULE), MODULE + 0xff, "nat_in");
	check(from_perf, module("/lib/modules/6.1/nf-nat.ko.xz", MODULE), MODULE + 0x100,
	      "nat_out");
	check(this_boot, module("[nf_nat]", MODULE + 0x100), MODULE + 0x100, "another build");
	check(other_boot, module("[nf_nat]", MODULE), MODULE, "another build");
}

TEST(bpf_programs_older_than_the_recording_are_named_in_their_own_boot)
{
	check(this_boot, core("ours", TEXT), MODULE - 1, "bpf_prog_1_f");
	check(this_boot, core("ours", TEXT), MODULE, "functions");
	check(other_boot, core("ours", TEXT), MODULE - 1, "functions");
}

TEST(hidden_addresses_are_unreadable_and_a_traces_own_list_comes_first)
{
	write_text("proc/kallsyms", "0000000000000000 T _text\n0000000000000000 t __schedule\n");
	check(this_boot, core("", 0), TEXT + 0x100, "unreadable");
	struct trace_info info = { .kallsyms = { (const uint8_t *)listing, strlen(listing) } };
	check(info, core("else", TEXT), TEXT + 0x100, "__schedule");
	check(info, module("[nf_nat]", MODULE), MODULE, "nat_in");
}

TEST(the_running_kernel_answers_as_its_list_does)
{
	struct symbol_query *query = symbol_query_create();
	if (!query) {
		print_message("this user or this kernel cannot ask for symbols through BPF\n");
		skip();
	}
	struct kallsyms list = { 0 };
	kallsyms_add_file(&list, "/proc/kallsyms");
	kallsyms_finish(&list);
	uint64_t start = kallsyms_address_of(&list, "_stext");
	uint64_t end = kallsyms_address_of(&list, "_etext");
	assert_int_equal(query->address_of(query, "_etext"), end);
	assert_int_equal(query->address_of(query, "no such symbol"), 0);

	size_t compared = 0;
	struct kernel_symbol asked, listed;
	for (uint64_t address = start; address < end; address += 1021) {
		// The list leaves a gap of a megabyte unnamed.
		if (!kallsyms_find(&list, address, &listed) || listed.size >= 1 << 20)
			continue;
		assert_true(query->find(query, address, &asked));
		assert_string_equal(asked.name, listed.name);
		assert_int_equal(asked.start, listed.start);
		assert_int_equal(asked.size, listed.size);
		assert_null(asked.module);
		compared++;
	}
	assert_true(compared > 1000);
	assert_false(query->find(query, end, &asked));
	assert_false(query->find(query, 4096, &asked));
	kallsyms_deinit(&list);
	query->destroy(query);
}

#define ON_MACHINE(test) cmocka_unit_test_setup_teardown(test, make_machine, remove_machine)

RUN_TESTS(ON_MACHINE(this_boot_is_named_but_not_its_data_or_its_guests),
	  ON_MACHINE(padding_has_no_name_and_a_shared_system_call_has_the_native_one),
	  cmocka_unit_test(the_running_kernel_answers_as_its_list_does),
	  ON_MACHINE(another_boot_is_named_only_if_it_ran_the_same_build),
	  ON_MACHINE(without_a_build_id_the_host_the_release_and_the_address_must_match),
	  ON_MACHINE(a_module_is_named_only_while_it_is_where_it_was),
	  ON_MACHINE(bpf_programs_older_than_the_recording_are_named_in_their_own_boot),
	  ON_MACHINE(hidden_addresses_are_unreadable_and_a_traces_own_list_comes_first))
