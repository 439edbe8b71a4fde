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

/** Leaves the sample's best chain in the record, if it holds registers. `thread` may be NULL. */
static inline void sample_unwind(struct unwinder *unwinder, const struct thread *thread,
				 struct decoded_record *sample)
{
	static const struct address_space nothing;
	struct record *record = &sample->record;
	if (likely(!event_samples(record->event, PERF_SAMPLE_REGS_USER)))
		return;
	if (event_follows_frame_pointers(record->event)) {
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
	unwinder_unwind(unwinder, thread ? &thread->process->space : &nothing,
			thread && thread->process->in_exec, &sample->fields, record);
	if (stored.chain_end != CHAIN_AS_RECORDED && stored.chain.size > record->chain.size)
		*record = stored;
	decoded_record_set_key(sample);
}
