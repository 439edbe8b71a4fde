#include "record/modes/sleepers.h"

#include "base/file.h"
#include "kernel/live/proc.h"
#include "record/drain.h"
#include "resolve/unwind/architecture.h"
#include "resolve/unwind/unwinder.h"

/** The file ends in the two registers, unless the thread is running. */
static bool read_registers(int32_t pid, int32_t tid, uint64_t *sp, uint64_t *pc)
{
	AUTO_FREE char *text = file_read_text("/proc/%d/task/%d/syscall", pid, tid);
	uint64_t *registers[] = { pc, sp };
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		char *space = text ? strrchr(text, ' ') : NULL;
		if (!space)
			return false;
		*registers[i] = strtoull(space, NULL, 16);
		*space = 0;
	}
	return *pc;
}

static void add_word(struct buffer *out, uint64_t word)
{
	buffer_add_u64(out, word, HOST_BIG_ENDIAN);
}

static void add_user_state(struct buffer *out, const struct event *event, int32_t tid, uint64_t sp,
			   uint64_t pc)
{
	const struct attr *attr = &event->attr;
	bool is_64_bit = (sp | pc) >> 32;
	const struct architecture *arch = architecture_of_host(is_64_bit);
	add_word(out, is_64_bit ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32);
	for (uint64_t mask = attr->sample_regs_user; mask; mask &= mask - 1) {
		unsigned bit = __builtin_ctzll(mask);
		bool is_sp = arch && bit == architecture_perf_bit(arch, arch->sp);
		bool is_pc = arch && bit == architecture_perf_bit(arch, arch->pc);
		add_word(out, is_sp ? sp : is_pc ? pc : UNSAMPLED_REGISTER);
	}

	// Without its frame pointer a thread has no chain, and only a full copy can take its place.
	size_t room = event_follows_frame_pointers(event)
			      ? LARGEST_SURE_COPY
			      : MIN(attr->sample_stack_user, LARGEST_SURE_COPY);
	uint8_t *copy = buffer_reserve(out, sizeof(uint64_t) + room) + sizeof(uint64_t);
	size_t size = proc_read_memory(tid, copy, room, sp) & ~7;
	add_word(out, size);
	out->size += size;
	if (size)
		add_word(out, size);
}

static void build_sample(const struct recording *recording, const struct event *event, int32_t pid,
			 int32_t tid)
{
	uint64_t sp, pc;
	if (!event->ids.count || !read_registers(pid, tid, &sp, &pc))
		return;
	AUTO_BUFFER sample = { 0 };
	struct record_builder builder = recording->builder, *b = &builder;
	builder.out = &sample;
	size_t start = record_build_sample(b, event, PERF_RECORD_MISC_USER, pc, pid, tid);
	if (event_samples(event, PERF_SAMPLE_CALLCHAIN))
		buffer_add(b->out, (uint64_t[]){ 2, PERF_CONTEXT_USER, pc }, 3 * sizeof(uint64_t));
	if (event_samples(event, PERF_SAMPLE_STACK_USER))
		add_user_state(b->out, event, tid, sp, pc);
	record_build_finish(b, start, pid, tid);
	drain_add_sleeper(recording->drain, buffer_span(&sample), pid, tid, sp);
}

void sleeper_build(const struct recording *recording, const struct event *event, int32_t pid,
		   int32_t tid)
{
	struct task_stat task;
	if (!proc_read_stat(tid, &task) || strchr("ZX", task.state))
		return;
	bool asleep = task.state != 'R';
	if (asleep)
		build_sample(recording, event, pid, tid);
	record_build_switch(&recording->builder, asleep ? PERF_RECORD_MISC_SWITCH_OUT : 0, pid,
			    tid);
}
