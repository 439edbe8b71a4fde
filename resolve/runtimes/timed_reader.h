/**
 * @file
 * Reads the memory of a process that may be another user's. Such a process can make a page fault
 * last for ever, so a thread of the reader's own does the reading, and is abandoned if it is stuck.
 */
#pragma once

#include "base/compiler.h"

enum {
	LARGEST_TIMED_READ = 4096
};

struct timed_reader *timed_reader_create(int32_t pid);
void timed_reader_destroy(struct timed_reader *reader);

/** Returns 0 or an errno. After ETIMEDOUT, every read fails in the same way. */
int timed_reader_read(struct timed_reader *reader, uint64_t address, void *bytes, size_t size);
