/**
 * @file
 * Opens files as a living process sees them. The process may be hostile, so no path leaves its
 * root, and only regular files are opened. Descriptors are the caller's, or -1 with errno set.
 */
#pragma once

#include "kernel/record.h"

/** An O_PATH descriptor for the process's root folder. */
int process_open_root(int32_t pid);

/** Whether paths in that root lead where ours do. */
bool root_is_ours(int root);

enum links {
	LINKS_FOLLOWED, // as if the root were that of the whole machine
	LINKS_REFUSED,
};

/** An O_PATH descriptor for a path in another's root. */
int root_find(int root, const char *path, enum links links);

/** The same, but open for reading. `root` may be AT_FDCWD for ours. */
int root_open_regular(int root, const char *path, enum links links);

/** What is at the mapping's addresses now. It needs CAP_SYS_ADMIN, but survives deletion. */
int process_open_mapped(const struct mmap_record *mmap);

int process_open_executable(int32_t pid);

struct process_status {
	int32_t inner_pid;	 // as the process sees it
	uid_t user;		 // who owns the files that it makes
	uint64_t started_ns;	 // since the epoch, never late and at most a clock tick early
	int64_t clock_offset_ns; // of its time namespace's CLOCK_MONOTONIC
};

/** Returns false if the process is gone. */
bool process_read_status(int32_t pid, struct process_status *status);

/** Refuses another user's process, which could make the read wait for ever on a page fault. */
bool process_read_memory(int32_t pid, const struct process_status *status, uint64_t address,
			 void *bytes, size_t size);

/** The same, up to the first page that cannot be read. Returns the number of bytes. */
size_t process_read_available(int32_t pid, const struct process_status *status, uint64_t address,
			      void *bytes, size_t size);

/** The path without the mark that the kernel puts on a deleted file's. The caller frees it. */
char *path_before_deletion(const char *path);
