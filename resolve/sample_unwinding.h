/**
 * @file
 * Decides whether a sample is to be unwound, for every stage that meets stack copies.
 */
#pragma once

#include "kernel/decoded_record.h"
#include "resolve/tasks/tasks.h"
#include "resolve/unwind/unwinder.h"

/** Leaves the sample's best chain in the record, if it holds a stack copy. `thread` may be NULL. */
static inline void sample_unwind(struct unwinder *unwinder, const struct thread *thread,
				 struct decoded_record *sample)
{
	static const struct address_space nothing;
	struct record *record = &sample->record;
	if (likely(!unwinder_serves(record->event)))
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
