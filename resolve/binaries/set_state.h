/**
 * @file
 * What the files of this folder share about a set and its binaries. No other folder includes it.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "resolve/binaries/binary_file.h"
#include "resolve/binaries/origin.h"
#include "resolve/binaries/process_files.h"

/** The `generation` of the vDSO that a 64-bit kernel gives to 32-bit programs. */
enum {
	COMPAT_VDSO = 32
};

/** The `code_offset` of a binary of which no executable mapping has been seen. */
#define NO_CODE_OFFSET UINT64_MAX

/** The result of a search that is made once. */
struct sought_image {
	atomic_bool sought;
	struct elf_image *image; // or NULL
};

struct binary_files {
	struct binary_set *set;
	_Atomic uint64_t code_offset; // the highest at which an executable mapping of it starts
	_Atomic uint64_t mapped_ns;   // since the epoch: when it was first mapped, or later. Or 0.
	bool has_listed_id;	      // which perf takes from the file when the recording is over
	atomic_bool was_overwritten;  // before it could be read, so nothing else may stand for it

	// Only binary_set_pin() writes these, and it takes no lock that a slow search may have.
	struct elf_image *_Atomic pinned, *_Atomic pinned_debug;
	atomic_int pinned_dump;	  // a descriptor, if the file is a jitdump; else -1
	atomic_int container_pid; // a process that found the file in a root other than ours, or 0
	unsigned pin_attempts;
	struct binary *last_version; // of a file without a build id that was overwritten, or NULL

	pthread_mutex_t lock; // for the rest
	struct build_id build_id;
	struct sought_image code, debug;
	enum name_quality fault;
	char *code_rejection, *debug_rejection; // see struct search
	VECTOR(struct elf_image *) related;
	struct binary *dump; // the file that a BINARY_JIT's process mapped as its jitdump
	int jit_files[JIT_DUMP + 1];
	struct string_pool code_read;  // pieces of a BINARY_JIT's memory
	struct hash_map code_read_ids; // by address and size
};

/** What a recorder learnt about a process that makes code, while it was alive. */
struct jit_process {
	struct process_status status;
	int tmp;       // an O_PATH descriptor for its /tmp if that is not ours, or -1
	bool outdated; // its pid has since been through fork or exec
};

struct binary_set {
	const struct trace_info *info;
	const struct binary_search *search;
	struct origin origin;
	struct folder_index *debug_dirs;
	struct hash_map listed_ids; // from a path and a machine to the index in `info`, plus 1
	atomic_bool recording;
	atomic_int descriptors_left;

	// Only for the thread that calls binary_set_pin().
	struct hash_map parents, older_parents; // by pid, for recent forks
	unsigned pinned_count;
	struct leases *leases;	 // once anything is pinned
	struct buffer rewritten; // a record

	pthread_mutex_t lock; // for the rest
	struct hash_map ids;
	VECTOR(struct binary *) binaries; // by id - 1
	struct hash_map jit_process_ids;  // by pid
	VECTOR(struct jit_process) jit_processes;
	struct arena arena;
};

/** A record's time as time since the epoch, which is never early, or 0 if that is unknown. */
uint64_t binary_set_wall_ns(const struct binary_set *set, uint64_t time);

/** Takes one from the number of descriptors that may be kept open, if any is left. */
static inline bool binary_set_may_keep_descriptor(struct binary_set *set)
{
	return set->descriptors_left > 0 && set->descriptors_left-- > 0;
}
