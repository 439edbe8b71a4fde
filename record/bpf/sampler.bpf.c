/*
 * The programs that run in the kernel. One on a perf event runs at each of its samples, in the
 * sampled task, and the kernel writes the sample only if it returns true.
 */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "record/bpf/kernel_types.h"
#include "record/bpf/shared.h"

/* The kernel lends its helpers that read memory only to code that may be had under the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";

struct bpf_settings settings;

#include "record/bpf/membership.bpf.h"
#include "record/bpf/stack_copy.bpf.h"

SEC("perf_event")
int filter(void *context)
{
	return is_ours(bpf_get_current_task_btf());
}

SEC("perf_event")
int copy(struct bpf_perf_event_data *context)
{
	return send_stack(context, bpf_get_current_task_btf());
}

SEC("perf_event")
int filter_and_copy(struct bpf_perf_event_data *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	return is_ours(task) && send_stack(context, task);
}
