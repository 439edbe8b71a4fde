/**
 * @file
 * Samples into the columns of sample_model.h. A zeroed encoder needs only its columns' layout.
 */
#pragma once

#include "format/xtr/sample_model.h"
#include "kernel/decoded_record.h"

/** A stack whose lookup is put off, so that its cache miss overlaps with others. */
struct waiting_stack {
	struct hash_key key;
	uint64_t ip;
	size_t size; // of its chain
};

struct sample_encoder {
	struct column_writer columns;
	VECTOR(struct head_layout) heads; // by event index

	struct waiting_stack waiting[32];
	size_t waiting_count;
	struct buffer waiting_chains;
	bool big_endian;

	// The rest lasts for a segment.
	struct hash_map context_ids, lane_ids, stack_ids, prefix_owners, word_ids, tail_ids;
	VECTOR(struct context_memory) contexts;
	VECTOR(uint64_t) lane_times;
	VECTOR(uint32_t) stack_lengths;
	uint64_t last_new_word;
	size_t dictionary_size;

	VECTOR(struct hash_key) prefixes; // scratch
};

void sample_encoder_add(struct sample_encoder *e, const struct decoded_record *sample);

/** Completes the columns, before they are packed. */
void sample_encoder_flush(struct sample_encoder *e);

/** Forgets all that was numbered. The columns must be empty. */
void sample_encoder_end_segment(struct sample_encoder *e);

void sample_encoder_deinit(struct sample_encoder *e);
