/**
 * @file
 * The programs for perf events. One runs at each of its event's samples, in the sampled task, and
 * the kernel writes the sample only if it returns true.
 */
#pragma once

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
} stack_outputs SEC(".maps");

/** The one that the sample will hold. A precise event's may be older than the task's own. */
static __always_inline __u64 sampled_stack_pointer(void *context, struct task_struct *task)
{
	const struct bpf_perf_event_data_kern *sample;
	asm("%0 = %1" : "=r"(sample) : "r"(context)); // else the verifier sees a context's field
	const struct pt_regs *regs = BPF_CORE_READ(sample, regs);
	return is_in_user_space(regs) ? stack_pointer_in(regs)
				      : stack_pointer_in((const void *)bpf_task_pt_regs(task));
}

/** The kernel counts a piece that finds no room as one record lost. */
static __always_inline bool output(struct bpf_perf_event_data *context, struct stack_copier *copier,
				   __u64 size)
{
	barrier_var(size);
	return !size || (size <= sizeof(copier->piece) &&
			 !bpf_perf_event_output(context, &stack_outputs, BPF_F_CURRENT_CPU,
						&copier->piece, size));
}

__noinline int output_piece(struct bpf_perf_event_data *context)
{
	struct stack_copier *copier = copier_of(OF_SAMPLES);
	return copier && output(context, copier, copier_fill(copier)) ? copier_state(copier)
								      : COPY_LOST;
}

__noinline int output_python_piece(struct bpf_perf_event_data *context)
{
	struct stack_copier *copier = copier_of(OF_SAMPLES);
	int size = python_fill(OF_SAMPLES);
	return size < 0					 ? COPY_DONE
	       : copier && output(context, copier, size) ? COPY_GOES_ON
							 : COPY_LOST;
}

__noinline int output_python_run(struct bpf_perf_event_data *context)
{
	return SEND_PIECES(PIECES_IN_A_RUN, output_python_piece(context));
}

static __always_inline bool output_stack(struct bpf_perf_event_data *context,
					 struct task_struct *task)
{
	struct stack_copier *copier = copier_of(OF_SAMPLES);
	if (!copier || task->flags & PF_KTHREAD)
		return true;
	copier_start(copier, task, sampled_stack_pointer(context, task));
	return SEND_PIECES(MOST_PIECES, output_piece(context)) != COPY_LOST &&
	       (!python_start(OF_SAMPLES) ||
		SEND_PIECES(MOST_RUNS, output_python_run(context)) != COPY_LOST);
}

SEC("perf_event")
int filter(void *context)
{
	return is_or_was_ours(bpf_get_current_task_btf());
}

SEC("perf_event")
int copy(struct bpf_perf_event_data *context)
{
	return output_stack(context, bpf_get_current_task_btf());
}

SEC("perf_event")
int filter_and_copy(struct bpf_perf_event_data *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	return is_or_was_ours(task) && output_stack(context, task);
}
