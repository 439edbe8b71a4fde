/**
 * @file
 * Collects the distinct addresses that samples hit, and gives their names to a .xtr writer.
 *
 * Functions are named when they are written, so that they precede the samples that need them.
 * Inlines and lines can take much longer: they are looked up on other threads, and follow.
 */
#pragma once

#include "format/xtr/writer.h"
#include "resolve/symbols/namer.h"

/** Both must outlive the result. */
struct hit_names *hit_names_create(struct symbolizer *symbolizer, struct xtr_writer *writer,
				   uint64_t since);
void hit_names_destroy(struct hit_names *names);

void hit_names_add(struct hit_names *names, struct binary *binary, uint64_t address);

/** The same for the ancestors of a BINARY_JIT, any of which may have made the code. */
void hit_names_add_inherited(struct hit_names *names, const struct binary *heir, uint64_t address);

/** Writes the functions of all that was added. */
void hit_names_write_functions(struct hit_names *names);

/** Gives a sentence for each binary whose debug information could not be read. */
void hit_names_note_errors(struct hit_names *names, note_fn *note);

/** Writes the sources that are ready, which depends on timing. */
void hit_names_write_ready_sources(struct hit_names *names);

/** After the functions: writes the rest for binaries that have expired, and lets go of them. */
void hit_names_release_expired(struct hit_names *names);

/**
 * After the last functions: waits for the other sources as namer_finish() does, and writes them.
 */
bool hit_names_finish(struct hit_names *names, progress_fn *progress,
		      struct cancellation cancellation);
