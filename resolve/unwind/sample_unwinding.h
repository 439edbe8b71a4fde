/**
 * @file
 * Decides whether a sample is to be unwound, for every stage that meets stack copies.
 */
#pragma once

#include "kernel/decoded_record.h"
#include "resolve/tasks/chain_steps.h"
#include "resolve/tasks/tasks.h"
#include "resolve/unwind/unwinder.h"

static inline void sample_mend_leaf(struct unwinder *unwinder, const struct process *process,
				    struct decoded_record *sample)
{
	struct record *record = &sample->record;
	// Until an exec returns, the registers may be the old program's.
	if (record->chain.data ||
	    (process->in_exec && record_cpumode(record) != PERF_RECORD_MISC_USER))
		return;
	struct span chain = unwinder_mend_leaf(unwinder, &process->space, &sample->fields, record);
	if (!chain.size)
		return;
	// A chain's length tells whether the kernel cut it, and one more frame must not change
	// that.
	record->chain_end = chain_end_of(record, sample->fields.chain);
	if (chain_end_of(record, chain) != record->chain_end)
		return;
	record->chain = chain;
	decoded_record_set_key(sample);
}

/**
 * Whether xrec made the sample up, for a thread that was already asleep. It could not read the
 * frame pointer, so there is no chain to mend. It has copied more of the stack instead.
 */
static inline bool is_of_sleeper(const struct record *record, const struct sample_fields *fields)
{
	return fields->extras.stack.size > record->event->attr.sample_stack_user;
}

/**
 * A command's events start in the midst of its exec: its old stack is gone, but no record has told
 * of the exec or of any mapping. A counter's first periods are short, so many samples can be there.
 */
static inline bool is_in_exec(const struct process *process, const struct sample_fields *fields)
{
	return process->in_exec ||
	       (!fields->extras.stack.size && !address_space_below(&process->space, UINT64_MAX));
}

/** Leaves the sample's best chain in the record, if it holds registers. `thread` may be NULL. */
static inline void sample_unwind(struct unwinder *unwinder, const struct thread *thread,
				 struct decoded_record *sample)
{
	static const struct address_space nothing;
	struct record *record = &sample->record;
	if (likely(!event_samples(record->event, PERF_SAMPLE_REGS_USER)))
		return;
	if (event_follows_frame_pointers(record->event) &&
	    !is_of_sleeper(record, &sample->fields)) {
		if (thread)
			sample_mend_leaf(unwinder, thread->process, sample);
		return;
	}
	if (!event_copies_stacks(record->event))
		return;
	// A chain that was stored beside the copy stands, unless this machine can do better.
	struct record stored = *record;
	if (stored.chain.data && stored.chain_end != CHAIN_AS_RECORDED &&
	    stored.chain_end != CHAIN_NO_BINARY && stored.chain_end != CHAIN_NO_RULE)
		return;
	// A task that was reaped as it was sampled has no ids, and has given up its program too.
	unwinder_unwind(unwinder, thread ? &thread->process->space : &nothing,
			!thread || is_in_exec(thread->process, &sample->fields), &sample->fields,
			record);
	if (stored.chain_end != CHAIN_AS_RECORDED && stored.chain.size > record->chain.size)
		*record = stored;
	decoded_record_set_key(sample);
}
