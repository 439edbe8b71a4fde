/**
 * @file
 * One .xtr file that an archive writes: its records, and the names of all that they hit. One thread
 * at a time uses it, and it can be finished while the archive goes on in another.
 */
#pragma once

#include "resolve/archive/hit_names.h"
#include "resolve/archive/node_bound.h"

enum {
	RECENT_BITS = 14,
	RECENT_STACK_BITS = 16,
};

struct archive_file {
	struct xtr_writer *writer;
	struct hit_names *names;
	struct node_bound nodes;

	// Run-time addresses that were lately given to `names`, with the state of their maps.
	struct {
		uint64_t address, maps;
	} recent[1 << RECENT_BITS];
	uint64_t recent_stacks[1 << RECENT_STACK_BITS]; // hashes of the same, for whole stacks
};

/**
 * Writes the descriptors. The symbolizer must outlive the file. No sample in it will be older than
 * `since`, which may be NO_TIME.
 */
struct archive_file *archive_file_create(const struct xtr_writer_config *config,
					 struct symbolizer *symbolizer, uint64_t since);
void archive_file_destroy(struct archive_file *file);

/** Makes all that was added readable with its functions' names, and perhaps the lines that are
 * ready. */
void archive_file_flush(struct archive_file *file, bool with_lines);

/**
 * After a last flush: waits for the other lines as hit_names_finish() does, and ends the file.
 * `damage` says what its source lacked, or is NULL.
 */
MUST_CHECK struct error *archive_file_finish(struct archive_file *file, const char *damage,
					     progress_fn *progress,
					     struct cancellation cancellation, bool *cancelled);
