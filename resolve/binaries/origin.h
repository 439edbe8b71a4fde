/**
 * @file
 * How a trace relates to the machine that reads it, which decides what local files may stand for.
 */
#pragma once

#include <sys/stat.h>

#include "format/trace_info.h"

struct origin {
	bool this_machine;
	bool this_kernel;	// the same build of it, though perhaps another boot
	uint64_t written_ns;	// since the epoch: what was recorded is no newer. Or UINT64_MAX.
	uint64_t clock_zero_ns; // since the epoch: when the records' clock read 0, or later. Or 0.
};

struct origin origin_of(const struct trace_info *info);

/** Whether the open file has the recorded inode, if any, and has not changed since recording. */
bool origin_had_file(const struct origin *origin, int fd, const struct file_identity *file);

/**
 * Whether the open file was written to between a time since the epoch and the recording's end.
 * With `or_changed`, any change but deletion counts, since `cp -p` sets the time of writing back.
 */
bool origin_saw_writing(const struct origin *origin, int fd, uint64_t since_ns, bool or_changed);

/** Whether the open file is the very inode that was recorded. */
bool file_has_inode(int fd, const struct file_identity *file);

static inline uint64_t file_time_ns(struct statx_timestamp time)
{
	return time.tv_sec < 0 ? 0 : time.tv_sec * NS_PER_S + time.tv_nsec;
}
