/**
 * @file
 * Builds perf.data files by hand, apart from our writer, for kinds that no perf here can record.
 */
#pragma once

#include <zstd.h>

#include "format/perf_data/layout.h"
#include "format/trace.h"

/** Samples have an id, an ip, a tid and a time, and whatever else their event's attr adds. */
#define PERF_FILE_SAMPLE_TYPE \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/** A zeroed one is empty. Set the byte order first. */
struct perf_file {
	struct event_list events;
	struct buffer records;
	struct buffer features[FEATURE_COUNT];
	bool narrow_bitmap; // as a machine with a 32-bit `long` has it
	ZSTD_CCtx *zstd;
	struct buffer bytes; // of the finished file
};

void perf_file_deinit(struct perf_file *file);

#define AUTO_PERF_FILE CLEANUP(perf_file_deinit) struct perf_file

/** Adds an event whose attr has `size` bytes. Its one id is its position, counted from 1. */
void perf_file_add_event(struct perf_file *file, struct attr attr, size_t size);

/** Adds a CPU clock with the usual sample type and sample_id_all. */
void perf_file_add_clock(struct perf_file *file);

/** Adds a record whose body is the given words, and nothing else. */
#define PERF_FILE_ADD(file, type, ...)                                     \
	perf_file_add_words(file, type, (const uint64_t[]){ __VA_ARGS__ }, \
			    ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ })))
void perf_file_add_words(struct perf_file *file, uint32_t type, const uint64_t *words,
			 size_t count);

/** The body is not padded. A simpleperf type may be larger than 64 KiB. */
void perf_file_add_record(struct perf_file *file, uint32_t type, struct span body);

void perf_file_add_sample(struct perf_file *file, uint64_t id, uint64_t ip, uint64_t time);
void perf_file_add_mmap(struct perf_file *file, struct mmap_record mmap, uint64_t time);
void perf_file_add_round(struct perf_file *file);

/** Replaces the records from `start` on by pieces of the file's zstd stream, of the given type. */
void perf_file_compress(struct perf_file *file, size_t start, uint32_t type, size_t piece_size);

/** Appends a feature's length and padded text. */
void perf_file_add_text(struct perf_file *file, unsigned bit, const char *text);

/** These lay out `bytes`. A pipe has nothing but its header and the records. */
struct span perf_file_finish(struct perf_file *file);
struct span perf_file_finish_pipe(struct perf_file *file);

MUST_CHECK struct error *trace_open_bytes(struct span bytes, struct trace **trace);

#define AUTO_TRACE CLEANUP(trace_destroy_at) struct trace *
