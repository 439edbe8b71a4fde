/**
 * @file
 * Binaries: whatever code is mapped from. Each exists once, however many processes map it.
 *
 * A binary starts as the identity that a record gave. Its file is sought when it is first needed,
 * and accepted only if it matches. Binaries never move, and all functions are thread-safe.
 * They last as long as their set, except in a recorder: see expiry.h.
 */
#pragma once

#include "base/cli.h"
#include "format/names.h"
#include "format/trace_info.h"

enum binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_MODULE,
	BINARY_KSYMBOL,	  // a BPF program or other kernel code; its path is its name
	BINARY_JIT,	  // all anonymous code of one process; its `inode` is the pid
	BINARY_ANONYMOUS, // memory that has no file and no names
	BINARY_RUNTIME,	  // all frames of one language: see runtime_addresses.h
};

struct binary {
	// From 1, in order of arrival. That depends on threads when recording, so no output uses
	// it.
	uint32_t id;
	enum binary_kind kind;
	struct file_identity file;
	bool in_guest; // never named from this machine's files

	// KERNEL, MODULE and KSYMBOL: where the code was. Set before the binary is used.
	uint64_t start, size;
	// KERNEL: a symbol and its address in the recorded boot, or NULL and 0.
	const char *reference_symbol;
	uint64_t reference_address;

	// JIT: that of the process it was forked from, or NULL. Only the tasks' thread sets it.
	struct binary *forked_from;

	struct binary_files *files; // private to this folder
};

/** No more than these are followed through `forked_from`. */
enum {
	MAX_JIT_ANCESTORS = 16
};

/** Addresses in these binaries are file offsets, and in the others they are run-time addresses. */
static inline bool binary_has_offsets(const struct binary *binary)
{
	return binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO;
}

/** Where to look for binaries and debug files, beyond the usual places. */
struct binary_search {
	const char *symfs;
	cli_words debug_dirs;
	bool debuginfod;

	// These start a process and load a BPF program, so they are NULL except in a recorder.
	int (*copy_compat_vdso)(void);
	struct symbol_query *(*create_symbol_query)(void);
};

extern const struct cli_option binary_search_options[];

/** The binaries of one trace. Both arguments must outlive the set. */
struct binary_set *binary_set_create(const struct trace_info *info,
				     const struct binary_search *search);
void binary_set_destroy(struct binary_set *set);

/**
 * Finds or makes a binary. One without a build id takes that which the trace lists for its path.
 * Only `kind`, `file` and `in_guest` of the pattern tell binaries apart.
 */
struct binary *binary_set_add(struct binary_set *set, const struct binary *pattern);

/** Notes a time at which the binary was mapped. A file that is newer is not that binary. */
void binary_note_mapping(struct binary *binary, uint64_t time);

/**
 * If a mapping of `container` is of the code of an ELF file inside it, as in an Android app, gives
 * that file's binary and the mapping's offset in it. Else NULL. Only one thread may call it.
 */
struct binary *binary_mapped_member(struct binary *container, const struct mmap_record *mmap,
				    uint64_t *file_offset);

/** The binary of a mapping record. Anonymous code gives NULL: its binary is its process's. */
struct binary *binary_set_add_mapped(struct binary_set *set, const struct mmap_record *mmap,
				     unsigned cpumode);
