#include "record/dry_run.h"

#include <inttypes.h>

#include "base/file.h"

/* The names of bits, lowest first. */
#define FLAGS                                                                                    \
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle " \
	"mmap comm freq inherit_stat enable_on_exec task watermark precise_ip precise_ip "       \
	"mmap_data sample_id_all exclude_host exclude_guest exclude_callchain_kernel "           \
	"exclude_callchain_user mmap2 comm_exec use_clockid context_switch write_backward "      \
	"namespaces ksymbol bpf_event aux_output cgroup text_poke build_id"
#define SAMPLE_TYPES                                                                          \
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER " \
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP"
#define READ_FORMATS "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST"
#define BRANCH_TYPES                                                                            \
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK " \
	"IND_JUMP CALL NO_FLAGS NO_CYCLES"

static void add_label(struct buffer *out, const char *label)
{
	buffer_printf(out, "  %-20s ", label);
}

static void add_number(struct buffer *out, const char *label, const char *format, uint64_t value)
{
	if (!value)
		return;
	add_label(out, label);
	buffer_printf(out, format, value);
	buffer_add_byte(out, '\n');
}

static void add_bits(struct buffer *out, const char *label, uint64_t bits, const char *names)
{
	if (!bits)
		return;
	add_label(out, label);
	for (; bits; bits >>= 1) {
		int length = (int)strcspn(names, " ");
		if (bits & 1)
			buffer_printf(out, "%.*s%c", length, names, bits > 1 ? '|' : '\n');
		names += length + !!names[length];
	}
}

static void add_attr(struct buffer *out, const struct attr *attr)
{
	const char *const decimal = "%" PRIu64, *const hex = "%#" PRIx64;
	bool breakpoint = attr->type == PERF_TYPE_BREAKPOINT;
	add_label(out, "type");
	buffer_printf(out, "%" PRIu32 "\n", attr->type);
	add_label(out, "config");
	buffer_printf(out, "%#" PRIx64 "\n", attr->config);
	add_number(out, "bp_type", decimal, attr->bp_type);
	add_number(out, breakpoint ? "bp_addr" : "config1", hex, attr->config1);
	add_number(out, breakpoint ? "bp_len" : "config2", hex, attr->config2);
	add_number(out, "config3", hex, attr->config3);
	add_number(out, "config4", hex, attr->config4);
	add_number(out, attr->flags & ATTR_FREQ ? "sample_freq" : "sample_period", decimal,
		   attr->period);
	add_bits(out, "sample_type", attr->sample_type, SAMPLE_TYPES);
	add_bits(out, "read_format", attr->read_format, READ_FORMATS);
	add_bits(out, "flags", attr->flags & ~ATTR_PRECISE_MASK, FLAGS);
	add_number(out, "precise_ip", decimal,
		   (attr->flags & ATTR_PRECISE_MASK) >> ATTR_PRECISE_SHIFT);
	add_bits(out, "branch_sample_type", attr->branch_sample_type, BRANCH_TYPES);
	add_number(out, "sample_regs_user", hex, attr->sample_regs_user);
	add_number(out, "sample_stack_user", decimal, attr->sample_stack_user);
	add_number(out, "sample_max_stack", decimal, attr->sample_max_stack);
	add_number(out, "clockid", decimal, attr->clockid);
}

static void add_place(struct buffer *out, const struct plan *plan,
		      const struct planned_event *event, struct event_place place)
{
	add_label(out, "open");
	if (place.is_cgroup) {
		AUTO_FREE char *link = mem_printf("/proc/self/fd/%d", place.pid);
		AUTO_FREE char *path = realpath(link, NULL);
		buffer_printf(out, "cgroup %s", path ?: link);
	} else {
		buffer_printf(out, place.pid ? "pid %d" : "pid COMMAND", place.pid);
	}
	buffer_add_text(out, "  cpu ");
	cpu_list_format(&event->cpus, out);
	buffer_printf(out, "  leader %s\n",
		      plan_is_member(plan, event) ? plan->events.items[event->spec.leader].spec.name
						  : "none");
}

static void add_event(struct buffer *out, const struct plan *plan,
		      const struct planned_event *event)
{
	buffer_printf(out, "%s%s\n", out->size ? "\n" : "", event->spec.name);
	bool first = true;
	vector_for_each(target, &plan->targets.all) {
		struct attr attr;
		struct event_place place;
		if (!event->cpus.count || !plan_place(plan, event, target, &attr, &place))
			continue;
		if (first)
			add_attr(out, &attr);
		first = false;
		if (!job_is_hook(event->bpf_job))
			add_place(out, plan, event, place);
	}
	if (event->bpf_job) {
		add_label(out, "bpf");
		buffer_printf(out, "%s\n", bpf_job_name(event->bpf_job));
	}
	if (job_is_hook(event->bpf_job))
		return;
	if (event->spec.filter) {
		add_label(out, "filter");
		buffer_printf(out, "%s\n", event->spec.filter);
	}
	if (event->spec.reserve_filter) {
		add_label(out, "reserve");
		buffer_printf(out, "%s\n", event->spec.reserve_filter);
	}
}

struct error *dry_run_print(struct record_options *options, struct modes *modes)
{
	CLEANUP(plan_deinit) struct plan plan = { 0 };
	TRY(modes_plan(modes, options, &plan));
	plan.mark = 0; // it is new in each run
	AUTO_BUFFER out = { 0 };
	vector_for_each(event, &plan.events)
		add_event(&out, &plan, event);
	return file_write_all(STDOUT_FILENO, out.data, out.size)
		       ? NULL
		       : error_errno("cannot write to standard output");
}
