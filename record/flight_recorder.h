/**
 * @file
 * Holds the latest pieces of a recording in memory, and saves them as one trace on request. One
 * thread uses it.
 */
#pragma once

#include "format/trace.h"
#include "resolve/archive/archive.h"

#define FLIGHT_RECORDER_NAME "the flight recorder's memory"

struct held_piece {
	int fd; // of a file in memory
	struct piece_name name;
	uint64_t start, end; // on the records' clock
	uint64_t size;	     // in whole pages
};

/** Set the two bounds, and zero the rest. */
struct flight_recorder {
	uint64_t span_ns, most_bytes;
	VECTOR(struct held_piece) pieces;
	bool is_short; // the bound on size has cut into the span
};

/** Takes over a finished piece, and lets go of those that are no longer needed. */
void flight_recorder_add(struct flight_recorder *recorder, struct held_piece piece);

/** Opens the pieces that end after `since`, and the last in any case, as one trace for `use`. */
MUST_CHECK struct error *
flight_recorder_read(const struct flight_recorder *recorder, uint64_t since,
		     struct error *(*use)(void *context, struct trace *trace), void *context);

/** Writes them as one file. `trigger` says what set that off. */
MUST_CHECK struct error *flight_recorder_save(const struct flight_recorder *recorder,
					      uint64_t since, int fd, const char *path,
					      const char *trigger, struct archive_totals *totals);

void flight_recorder_deinit(struct flight_recorder *recorder);
