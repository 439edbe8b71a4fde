/**
 * @file
 * Reads from user space the frames of a CPython thread that stands still, as the messages that BPF
 * would send. One thread uses a reader.
 */
#pragma once

#include "record/batch.h"
#include "resolve/runtimes/python_layout.h"

struct python_thread {
	const struct python_process *process;
	int32_t pid, tid;
	uint64_t sp;
	uint64_t pthread; // a reading sets it to an address in its struct pthread
};

struct python_reader *python_reader_create(void);
void python_reader_destroy(struct python_reader *reader);

/**
 * Returns the message for the thread's sample, which lasts until the next call, or is empty. The
 * code objects that it has not met before are described to the batch.
 */
struct span python_reader_read(struct python_reader *reader, struct python_thread *thread,
			       struct batch *batch);

/** For when those descriptions were thrown away. */
void python_reader_forget_codes(struct python_reader *reader);
