/**
 * @file
 * An ELF file in memory, with the few facts that identify it and place its code.
 *
 * All functions but elf_image_destroy() are thread-safe.
 */
#pragma once

#include <libelf.h>

#include "base/error.h"
#include "base/vector.h"
#include "kernel/build_id.h"

struct elf_segment {
	uint64_t file_offset, elf_vaddr, size;
	bool executable;
};

struct elf_image {
	struct span bytes;
	const char *path; // at which it was found, as the recorded process would have named it
	struct build_id build_id;
	uint64_t container_offset; // of its bytes, if they are only a part of their file

	bool has_code;	   // a separate debug file has only the headers of its binary's code
	bool is_cut_short; // its section headers lie past its end
	bool has_symtab, has_dwarf;
	bool has_late_frame_index; // .eh_frame_hdr follows a large .eh_frame
	const char *debug_link;	   // a file's name, or NULL
	uint32_t debug_link_crc;
	// Without `has_code`, the offsets are those that a linker would have given the binary.
	VECTOR(struct elf_segment) segments;
};

/** ERR_CORRUPT unless the file is ELF. The image needs no descriptor, and this stays the caller's.
 */
MUST_CHECK struct error *elf_image_create(int fd, const char *path, struct elf_image **image);
MUST_CHECK struct error *elf_image_create_part(int fd, const char *path, uint64_t offset,
					       uint64_t size, struct elf_image **image);
void elf_image_destroy(struct elf_image *image);
DEFINE_CLEANUP(struct elf_image, elf_image_destroy)

/**
 * A read-only handle for one thread, which the caller ends with elf_end(). NULL if the file has
 * since been cut short or overwritten with another build.
 */
Elf *elf_image_open(const struct elf_image *image);

/**
 * The same, but on a copy that libelf may write to, as it does to inflate a section. The copy has
 * all the headers, and only the sections in `names`, which ends in NULL: the rest are SHT_NOBITS.
 */
Elf *elf_image_extract(const struct elf_image *image, const char *const *names);

/** Whether the bytes still are what they were when the image was made. */
bool elf_image_is_intact(const struct elf_image *image);

/** Takes the image's descriptor, to see its file change. While it has a lease, it cannot. */
void elf_image_watch(struct elf_image *image, int fd, bool has_lease);

/** `wall_ns` is when a writer came, or 0 if none has. */
void elf_image_end_lease(struct elf_image *image, uint64_t wall_ns);

/** Copies a watched image's bytes, so that it stays intact. Returns whether that worked in time. */
bool elf_image_detach(struct elf_image *image);

/** Whether a watched image's file held its bytes at a time since the epoch, which may be 0. */
bool elf_image_was_file_at(const struct elf_image *image, uint64_t wall_ns);

/** Whether an image is watched, and its file has been neither deleted nor written. */
bool elf_image_is_on_disk(const struct elf_image *image);

/** The first section of that name that has contents in the file, or NULL. */
Elf_Scn *elf_section_named(Elf *elf, const char *name);

DEFINE_CLEANUP(Elf, elf_end)
