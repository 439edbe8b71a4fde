/**
 * @file
 * Builds .xtr files in memory, from random records or from a script of tasks and samples.
 */
#pragma once

#include "format/xtr/writer.h"
#include "kernel/record_builder.h"
#include "tests/support/perf_file.h"

struct xtr_file {
	struct trace_info info;
	struct xtr_writer *writer;
	int fd;
	struct buffer bytes;	    // once it is finished
	struct buffer transcript;   // of the records that were added
	struct buffer record;	    // being built
	struct record_builder made; // builds into `record`; its time goes up by one with each
};

/**
 * Starts a file of the events in `info`. With none, it has one that samples ip, tid, time and
 * chain.
 */
void xtr_file_start(struct xtr_file *file, uint32_t segment_samples);

/** Adds the record that was built. */
void xtr_file_add(struct xtr_file *file);

/**
 * A user-mode sample of the default event. The addresses run from the ip outwards, and end in 0.
 */
void xtr_file_add_sample(struct xtr_file *file, int32_t pid, int32_t tid,
			 const uint64_t *addresses);

/** Maps `size` bytes of a file, and stores `function` as the name of them all. */
void xtr_file_add_code(struct xtr_file *file, int32_t pid, uint64_t start, uint64_t size,
		       const char *path, const char *function);

void xtr_file_add_comm(struct xtr_file *file, struct comm_record comm);
void xtr_file_add_task(struct xtr_file *file, uint32_t type, struct task_record task);

/** Starts a file of random events, of either byte order, and adds random records of every type. */
void xtr_file_randomise(struct xtr_file *file, uint64_t seed, size_t records,
			uint32_t segment_samples);

struct span xtr_file_finish(struct xtr_file *file);
void xtr_file_deinit(struct xtr_file *file);

#define AUTO_XTR_FILE CLEANUP(xtr_file_deinit) struct xtr_file

/** Appends all that a reader must give back of a record. */
void transcript_add(struct buffer *transcript, const struct record *record);
