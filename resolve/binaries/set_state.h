/**
 * @file
 * What the files of this folder share about a set and its binaries. No other folder includes it.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/id_table.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/binaries/origin.h"
#include "resolve/binaries/process_files.h"

/** The `generation` of the vDSO that a 64-bit kernel gives to 32-bit programs. */
enum {
	COMPAT_VDSO = 32
};

/** The `code_offset` of a binary of which no executable mapping has been seen. */
#define NO_CODE_OFFSET UINT64_MAX

/** The kernel's generations have 32 bits, and those above count a file's versions. */
#define NEXT_VERSION BIT(32)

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

	// See expiry.h.
	uint64_t sought_time; // of its last lookup, under the set's lock
	uint64_t marked_time; // of the last sweep that found it mapped
	atomic_uint holds;
	atomic_bool has_expired;

	// For a BINARY_JIT.
	struct binary *_Atomic dump; // the file that its process mapped as its jitdump
	_Atomic uint64_t ended_ns;   // since the epoch: its perf map is no newer. Or 0.

	atomic_uint member_misses; // mappings in which a member was sought in vain

	// While recording only binary_set_pin() writes these, and it takes no lock that a slow
	// search may have.
	struct elf_image *_Atomic pinned, *_Atomic pinned_debug;
	atomic_int pinned_dump;	  // a descriptor, if the file is a jitdump; else -1
	atomic_int container_pid; // a process that found the file in a root other than ours, or 0
	unsigned pin_attempts;
	const struct elf_image
		*pinned_member;	     // of a container file: any one, which it does not own
	struct binary *last_version; // of a file without a build id that was overwritten, or NULL
	bool is_first_version;	     // of such a file, overwritten or not

	pthread_mutex_t lock; // for the rest
	struct build_id build_id;
	struct sought_image code, debug;
	enum name_quality fault;
	char *code_rejection, *debug_rejection; // see struct search
	VECTOR(struct elf_image *) related;
	int jit_files[JIT_FILE_KINDS];
	uint64_t map_written_ns;       // of the perf map, when it was last opened
	struct string_pool code_read;  // pieces of a BINARY_JIT's memory
	struct hash_map code_read_ids; // by address and size
};

/** A perf map as it was at some moment. */
struct map_state {
	uint64_t size, written_ns, hash;
};

/** What a recorder learnt about a process that makes code, from its fork or exec to the next. */
struct jit_process {
	int32_t pid;
	struct process_status status;
	bool was_seen; // else `status` is a guess
	bool has_forked;
	bool owns_tmp;
	int tmp;	     // an O_PATH descriptor for its /tmp if that is not ours, or -1
	uint32_t earlier_id; // of the last with this pid, or 0

	uint64_t seen_time;	// of its first record
	uint64_t replaced_time; // of its pid's next fork or exec, or 0
	uint64_t ended_time;	// of the last record that told of its end, or 0
	uint64_t ended_ns;	// since the epoch: its exit or that replacement, or 0
	uint64_t successor_ns;	// likewise the replacement, if what followed makes code too

	struct map_state leftover;   // its perf map before it started
	struct map_state last_state; // and when it ended
	int last_map;		     // a copy from then, or -1
};

/** A binary inside a container file. */
struct mapped_member {
	struct binary *binary;
	uint64_t offset; // of its first byte
};

struct binary_set {
	const struct trace_info *info;
	const struct binary_search *search;
	struct origin origin;
	struct folder_index *debug_dirs;
	struct hash_map listed_ids; // from a path and a machine to the index in `info`, plus 1
	atomic_bool recording;
	atomic_int descriptors_left;
	atomic_bool ran_short;

	pthread_mutex_t pin_lock; // for these. It is held through binary_set_pin(), before `lock`.
	struct hash_map used_versions; // by the key of a first version that was forgotten
	VECTOR(struct left_map {
		int32_t pid;
		struct map_state state;
	}) left_maps;				// a ring: see jit_processes.c
	struct hash_map left_map_ids;		// by pid
	size_t left_map_count;			// ever
	struct hash_map parents, older_parents; // by pid, for recent forks
	unsigned pinned_count;
	size_t kept_map_bytes;
	struct leases *leases;			 // once anything is pinned
	struct buffer rewritten;		 // a record
	VECTOR(struct elf_image *) spare_images; // of members that were pinned already

	pthread_mutex_t lock; // for the rest
	struct hash_map ids;
	struct id_table binaries;
	uint32_t last_id;
	struct hash_map jit_process_ids; // by pid
	VECTOR(struct jit_process) jit_processes;
	struct hash_map member_ids; // by a mapping's offset and its container's id
	VECTOR(struct mapped_member) members;
};

/** What tells binaries apart. */
static inline struct hash_key binary_key(const struct binary *binary)
{
	return hash_key_with(file_identity_key(&binary->file),
			     binary->kind << 1 | binary->in_guest);
}

/** For one that is in its set no more. */
void binary_destroy(struct binary *binary);

/** A record's time as time since the epoch, which is never early, or 0 if that is unknown. */
uint64_t binary_set_wall_ns(const struct binary_set *set, uint64_t time);

/** Whether a process started early enough to be the BINARY_JIT's. */
bool jit_process_may_be(const struct binary *binary, const struct process_status *status);

/** Copies out what the recorder knows of a BINARY_JIT's process, if anything. */
bool jit_process_find(const struct binary *binary, struct jit_process *process);

/** Whether a mapping at that offset may be of a member that is not known yet. */
bool member_is_worth_seeking(const struct binary *container, uint64_t file_offset);

/** Notes what a search for it found. Returns the member's binary, or NULL if the image is NULL. */
struct binary *member_add(struct binary *container, uint64_t file_offset,
			  const struct elf_image *image);

/** Takes one from the number of descriptors that may be kept open, if any is left. */
static inline bool binary_set_may_keep_descriptor(struct binary_set *set)
{
	if (set->descriptors_left-- > 0)
		return true;
	set->descriptors_left++;
	set->ran_short = true;
	return false;
}

/** Closes one that was kept, unless it is -1. */
static inline void binary_set_close_descriptor(struct binary_set *set, int fd)
{
	if (fd < 0)
		return;
	close(fd);
	set->descriptors_left++;
}
