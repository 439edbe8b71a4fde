/**
 * @file
 * The bytes of a binary and of its separate debug file.
 *
 * Each is sought once, on first use, and stays mapped as long as its binary lasts. All functions
 * are thread-safe. An Elf handle is not, so each user makes its own with elf_image_open().
 */
#pragma once

#include "resolve/binaries/binary.h"
#include "resolve/binaries/elf_image.h"

/** The file that was mapped, or NULL. */
const struct elf_image *binary_image(struct binary *binary);

/** Why binary_image() gave NULL: NAMES_NO_FILE, NAMES_WRONG_FILE or NAMES_UNREADABLE. */
enum name_quality binary_image_fault(struct binary *binary);

/** The separate debug file, by build id or debug link, or NULL. It may exist without the image. */
const struct elf_image *binary_debug_image(struct binary *binary);

/** A binary or debug file that was found so far and could not be used, and why; or NULL. */
const char *binary_file_error(const struct binary *binary);

/** Another file that debug information refers to (dwz, split DWARF), or NULL. */
const struct elf_image *binary_related_image(struct binary *binary, const char *path,
					     const struct build_id *build_id_or_null);

/** Gives a binary that was recorded without a build id the one that its stored names have. */
void binary_note_build_id(struct binary *binary, const struct build_id *build_id);

/** Between file offsets and the addresses that symbols and DWARF use, by the loadable segments. */
bool binary_offset_to_vaddr(struct binary *binary, uint64_t file_offset, uint64_t *elf_vaddr);
bool binary_vaddr_to_offset(struct binary *binary, uint64_t elf_vaddr, uint64_t *file_offset);

/**
 * Whether a process's memory now holds a copy of the file's bytes, and is not a mapping of a file.
 * It works only while recording a process of ours.
 */
bool binary_has_copy_at(struct binary *binary, uint64_t file_offset, int32_t pid, uint64_t address,
			uint64_t size);

/** Whether a mapping is of memory, with or without a descriptor, rather than of a stored file. */
bool mmap_is_memory(const struct mmap_record *mmap);

/** A way to ask the running kernel about a binary of its own, or NULL. Only a recorder has one. */
struct symbol_query *binary_create_symbol_query(const struct binary *binary);

/** The files in which a BINARY_JIT's process names its code. */
enum jit_file {
	JIT_PERF_MAP,
	JIT_DUMP,
	JIT_INHERITED_DUMP, // an ancestor's, to which a forked process may go on writing
	JIT_FILE_KINDS,
};

#define PERF_MAP_OF_SUCCESSOR "its perf map was rewritten by a later process"

/**
 * A descriptor for pread() or mmap(), which the caller closes, or -1. It is positioned after any
 * lines of an earlier process. If a file is there and cannot be used, `*refusal` becomes a constant
 * string that says why.
 */
int binary_open_jit_file(struct binary *binary, enum jit_file which, const char **refusal);

/** Reads a BINARY_JIT's memory as last seen. It works only while recording a process of ours. */
bool binary_read_jit_code(struct binary *binary, uint64_t address, void *bytes, size_t size);

/** Tells a BINARY_JIT that its process mapped `file`, which is named like a jitdump. */
void binary_note_jit_dump(struct binary *binary, const struct file_identity *file);
bool binary_has_jit_dump(const struct binary *binary);

/** Tells a BINARY_JIT that nothing of its own writes to its perf map after that time. */
void binary_note_jit_end(struct binary *binary, uint64_t time);

/** Whether that end has shown the perf map that was read earlier to be a later process's. */
bool binary_perf_map_was_reused(const struct binary *binary);

/** A BINARY_JIT's pid as its process sees it. */
int32_t binary_inner_pid(const struct binary *binary);

/** By how much a BINARY_JIT's process's clock is ahead of the trace's. Only a recorder knows. */
int64_t binary_clock_offset_ns(const struct binary *binary);

/**
 * For a recorder: shows the set each side-band record soon after it leaves the ring, so that
 * it can pin files before they, their process or its container are gone. Only one
 * thread may call it.
 *
 * A file that has no build id keeps its identity when it is overwritten. So a mapping of its new
 * contents gets another `generation`, in bytes that last until the next call.
 */
void binary_set_pin(struct binary_set *set, struct record *record);
