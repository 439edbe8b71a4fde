/**
 * @file
 * Writes a .xtr file, by appending only.
 *
 * Nothing reaches the file before a flush, so the caller can add the names that the samples need
 * ahead of them. After a failure the writer drops what it is given. One thread per writer.
 */
#pragma once

#include "format/trace_info.h"
#include "format/xtr/name_blocks.h"
#include "kernel/decoded_record.h"

/** Takes the bytes of a file, in order. */
struct xtr_sink {
	struct error *(*write)(void *context, struct span bytes);
	void *context;
};

struct xtr_writer_config {
	int fd; // stays the caller's
	const char *name;
	const struct trace_info *info;
	uint32_t segment_samples; // 0 for the default
	struct xtr_sink sink;	  // in place of `fd`, unless it is zeroed
};

/** Writes the header and the descriptors. */
struct xtr_writer *xtr_writer_create(const struct xtr_writer_config *config);
void xtr_writer_destroy(struct xtr_writer *w);

/** Takes a record of the configured events. Returns true when it is time to flush. */
bool xtr_writer_add(struct xtr_writer *w, const struct decoded_record *decoded);

void xtr_writer_add_names(struct xtr_writer *w, const struct name_group *group);

/** Has the next flush pad the file, if need be, to the size that so many stack nodes call for. */
void xtr_writer_cover_nodes(struct xtr_writer *w, uint64_t stack_nodes);

void xtr_writer_flush(struct xtr_writer *w);

uint64_t xtr_writer_size(const struct xtr_writer *w);

/** The failure so far, or NULL. */
const struct error *xtr_writer_error(const struct xtr_writer *w);

/** Flushes and ends the file. `damage` says what its source lacked, or is NULL. */
MUST_CHECK struct error *xtr_writer_finish(struct xtr_writer *w, const char *damage);
