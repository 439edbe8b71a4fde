/**
 * @file
 * What BPF sends in pieces ahead of a sample, in one ring: its stack, and its runtime's frames.
 * They serve until the next stack begins, since a sample that interrupts another has the same.
 */
#pragma once

#include "record/batch.h"
#include "record/bpf/shared.h"

/** A zeroed one is empty. */
struct sample_parts {
	struct buffer stack;   // with all ones for the pages that were absent
	struct buffer runtime; // a runtime_message, or nothing
};

/** A runtime's message that is of no one sample goes straight to the batch. */
void sample_parts_take(struct sample_parts *parts, const struct stack_piece *piece,
		       struct batch *batch);

/** Adds a sample that has an empty stack copy, together with its parts. */
void sample_parts_add(const struct sample_parts *parts, struct batch *batch,
		      const struct record *sample, bool synthesized);

void sample_parts_deinit(struct sample_parts *parts);
