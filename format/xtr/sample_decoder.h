/**
 * @file
 * Samples out of the columns of sample_model.h, byte for byte. A zeroed decoder needs only its
 * events and its columns' layout.
 */
#pragma once

#include "format/xtr/sample_model.h"
#include "kernel/shared_chain.h"

struct decoded_context {
	const struct event *event;
	struct head_layout layout;
	enum chain_end chain_end;
	unsigned flags;
	struct context_memory last;
	uint8_t head[MAX_HEAD_SIZE];
};

/** Bytes in the decoder's `remembered`. */
struct decoded_bytes {
	uint32_t start, size;
};

struct sample_decoder {
	const struct event_list *events;
	struct column_reader columns;
	struct buffer record;
	// The block's `stack` column, taken whole so that coming stacks can be fetched early.
	VECTOR(uint32_t) stack_ids;
	size_t next_stack;

	// The rest lasts for a segment.
	VECTOR(struct decoded_context) contexts;
	VECTOR(uint64_t) lane_times;
	VECTOR(const struct shared_chain *) stacks;
	struct chain_pool *pool; // of those, or NULL
	VECTOR(uint64_t) words;
	VECTOR(struct decoded_bytes) tails;
	struct buffer remembered;
	uint64_t last_new_word;
	size_t dictionary_size;
};

/* These return false for a malformed block, after which its segment cannot be read on. */
bool sample_decoder_load(struct sample_decoder *d, const struct block *block);
bool sample_decoder_next(struct sample_decoder *d, bool shares_chains, struct record *record);

void sample_decoder_deinit(struct sample_decoder *d);
