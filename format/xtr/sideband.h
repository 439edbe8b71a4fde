/**
 * @file
 * The coding of every record but samples: its bytes, its time apart, and its place among them.
 */
#pragma once

#include "format/xtr/columns.h"
#include "kernel/record.h"

extern const struct column_layout sideband_layout;

/** A zeroed one needs only its columns' layout. `last_*` start from zero in each block. */
struct sideband_encoder {
	struct column_writer columns;
	uint64_t last_place, last_time;
};

/** `place` is the number of samples between the start of the block and the record. */
void sideband_encode(struct sideband_encoder *e, const struct record *record, uint64_t place);

struct sideband_decoder {
	struct column_reader columns;
	uint32_t left;
	uint64_t place; // of the next record, in samples from the start of the file
	uint64_t last_time;
};

/* These return false for a malformed block, after which its segment cannot be read on. */
bool sideband_decoder_load(struct sideband_decoder *d, const struct block *block);
bool sideband_decoder_next(struct sideband_decoder *d, const struct event_list *events,
			   struct record *record);
