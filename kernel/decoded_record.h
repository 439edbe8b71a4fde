/**
 * @file
 * A record with what every stage wants to know of a sample, so that it is worked out once, and on
 * whichever thread has the time and the bytes in its cache.
 */
#pragma once

#include "kernel/sample.h"
#include "kernel/shared_chain.h"

struct decoded_record {
	struct record record;
	bool is_whole_sample;	   // or else the rest is not set
	struct hash_key stack_key; // of its ip and best chain
	struct sample_fields fields;
};

/** The part that most events use. */
#define DECODED_RECORD_HOT_SIZE offsetof(struct decoded_record, fields.extras)

static inline struct span sample_best_chain(const struct record *record,
					    const struct sample_fields *fields)
{
	return record->chain.data ? record->chain : fields->chain;
}

static inline struct hash_key stack_key_of(struct span chain, uint64_t ip)
{
	return hash_key_with(hash_key_of(chain.data, chain.size), ip);
}

/** Call it again when the record's chain has changed. */
static inline void decoded_record_set_key(struct decoded_record *d)
{
	d->stack_key = stack_key_of(sample_best_chain(&d->record, &d->fields), d->fields.ip);
}

/** Fills in all that follows from `record`. */
static inline void decoded_record_fill(struct decoded_record *d)
{
	d->is_whole_sample =
		d->record.type == RECORD_SAMPLE && sample_decode(&d->record, &d->fields);
	if (likely(d->is_whole_sample) && d->record.shared)
		d->stack_key = hash_key_with(d->record.shared->key, d->fields.ip);
	else if (likely(d->is_whole_sample))
		decoded_record_set_key(d);
}
