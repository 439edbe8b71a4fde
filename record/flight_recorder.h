/**
 * @file
 * Holds the latest pieces of a recording in memory, and saves them as one trace on request. One
 * thread uses it.
 */
#pragma once

#include "format/input.h"
#include "resolve/archive/archive.h"

struct held_piece {
	int fd; // of a file in memory
	struct piece_name name;
	uint64_t end_wall_ns, size;
};

/** Set the two bounds, and zero the rest. */
struct flight_recorder {
	uint64_t span_ns, most_bytes;
	VECTOR(struct held_piece) pieces;
	bool is_short; // the bound on size has cut into the span
};

/** Takes over a finished piece, and lets go of those that are no longer needed. */
void flight_recorder_add(struct flight_recorder *recorder, struct held_piece piece);

/** Writes what it holds, of which there must be something. `trigger` says what set that off. */
MUST_CHECK struct error *flight_recorder_save(const struct flight_recorder *recorder, int fd,
					      const char *path, const char *trigger,
					      struct archive_totals *totals);

void flight_recorder_deinit(struct flight_recorder *recorder);
