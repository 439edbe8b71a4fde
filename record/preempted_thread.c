#include "record/preempted_thread.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "kernel/live/record_clock.h"
#include "record/bpf/shared.h"

enum {
	// From a sample to its reader takes 10 to 30 µs. A slower machine is allowed more.
	LONGEST_DELAY_US = 100,
	LONGEST_DELAY_IN_STATS = 10,
	COMPARED_STACK = 1024,
};

void preempter_deinit(struct preempter *p)
{
	python_reader_destroy(p->reader);
	buffer_deinit(&p->stack);
}

uint64_t preempter_switches(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static uint64_t stack_pointer_of(const struct architecture *arch, const struct record *sample,
				 const struct sample_extras *extras)
{
	uint64_t before = BIT(architecture_perf_bit(arch, arch->sp)) - 1;
	struct span values = extras->user_registers.values;
	struct cursor c = cursor_of(values.data, values.size, HOST_BIG_ENDIAN);
	cursor_span(&c, __builtin_popcountll(sample->event->attr.sample_regs_user & before),
		    sizeof(uint64_t));
	return cursor_u64(&c);
}

/** A system call may write to the stack while the thread stands still. */
static enum preemption compare_stack(const struct python_thread *thread, struct span copy,
				     bool in_kernel)
{
	uint8_t top[COMPARED_STACK];
	size_t size = MIN(copy.size, sizeof(top));
	errno = 0;
	if (proc_read_memory(thread->tid, top, size, thread->sp) < size)
		return errno == EPERM ? PREEMPTION_FORBIDDEN : PREEMPTION_MISSED;
	return in_kernel || !size || !memcmp(top, copy.data, size) ? PREEMPTION_READ
								   : PREEMPTION_MISSED;
}

/** Empty if the sample's copy has it all, or its top is unknown: see stack_copy.bpf.h. */
static struct span read_whole_stack(struct preempter *p, const struct python_program *program,
				    const struct python_thread *thread, struct span copy)
{
	uint64_t size = MIN(program->start_stack + ABOVE_START_STACK - thread->sp,
			    thread->pthread - thread->sp);
	if (size <= copy.size || size > LARGEST_WHOLE_STACK)
		return (struct span){ 0 };
	uint8_t *whole = buffer_reserve(&p->stack, size);
	return (struct span){ whole, proc_read_memory(thread->tid, whole, size, thread->sp) == size
					     ? size
					     : 0 };
}

static enum preemption check_waiting(struct preempter *p, const struct python_program *program,
				     int32_t tid)
{
	struct task_stat task;
	uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
	if (!proc_read_stat(tid, &task))
		return PREEMPTION_MISSED;
	p->quickest_stat_ns =
		MIN(p->quickest_stat_ns ?: UINT64_MAX, clock_now_ns(CLOCK_MONOTONIC) - start_ns);
	return task.start_code && !python_program_is_of(program, &task) ? PREEMPTION_FOREIGN
	       : task.state == 'R' && task.cpu == p->cpu		? PREEMPTION_READ
									: PREEMPTION_MISSED;
}

static bool is_prompt(const struct preempter *p, uint64_t delay_ns)
{
	return delay_ns <=
	       MAX(LONGEST_DELAY_US * NS_PER_US, LONGEST_DELAY_IN_STATS * p->quickest_stat_ns);
}

/** Whoever took the CPU from us is as a rule some other thread. */
static bool may_have_run(int32_t tid, uint64_t ran_ns, uint64_t switches)
{
	return preempter_switches() != switches && (!ran_ns || proc_cpu_time_ns(tid) != ran_ns);
}

enum preemption preempter_read(struct preempter *p, uint64_t switches,
			       const struct python_program *program, const struct record *sample,
			       const struct sample_fields *fields, struct batch *batch)
{
	uint64_t ran_ns = proc_cpu_time_ns(fields->tid);
	uint64_t delay_ns = record_clock_now_ns(p->clock) - sample->time;
	p->reader = p->reader ?: python_reader_create();
	p->arch = p->arch ?: architecture_of_host(true);
	struct python_thread thread = { &program->process, fields->pid, fields->tid,
					stack_pointer_of(p->arch, sample, &fields->extras) };
	enum preemption stack = compare_stack(&thread, fields->extras.stack,
					      record_cpumode(sample) != PERF_RECORD_MISC_USER);
	if (stack == PREEMPTION_FORBIDDEN)
		return stack;
	struct span frames = python_reader_read(p->reader, &thread, batch);
	struct span whole = read_whole_stack(p, program, &thread, fields->extras.stack);
	enum preemption result = check_waiting(p, program, thread.tid) ?: stack;
	if (!result && (!is_prompt(p, delay_ns) || may_have_run(thread.tid, ran_ns, switches)))
		result = PREEMPTION_MISSED;
	if (result && batch->runs.count) {
		python_reader_forget_codes(p->reader);
		batch_clear(batch);
	}
	if (!result && frames.size)
		batch_add_runtime_reading(
			batch, (struct runtime_reading){ frames, whole, sample->time, thread.tid });
	return result;
}
