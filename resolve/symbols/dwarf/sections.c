#include "resolve/symbols/dwarf/sections.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/text.h"
#include "resolve/symbols/elf_section.h"

enum {
	COMPRESSED_BY_ZSTD = 2, // ELFCOMPRESS_ZSTD, which older headers lack
	// Debug information shrinks some five times. Far beyond that, a small file is a trap.
	MAX_RATIO = 100,
	MAX_SIZE_AT_ANY_RATIO = 16 << 20,
};

/* DEBUG_SECTION_COUNT for a section of no use. */
static enum dwarf_section kind_of(const char *name, enum dwarf_role role)
{
	name += text_starts_with(name, ".zdebug") ? 2 : *name == '.';
	enum dwarf_section kind = 0;
	for (; kind < DEBUG_SECTION_COUNT; kind++) {
		const char *stem = dwarf_section_name(kind) + 1;
		const char *suffix = role == DWARF_SPLIT && kind != DEBUG_CU_INDEX ? ".dwo" : "";
		if (text_starts_with(name, stem) && !strcmp(name + strlen(stem), suffix))
			break;
	}
	return kind;
}

static bool is_compressed(const struct elf_section *section)
{
	return section->header.sh_flags & SHF_COMPRESSED ||
	       text_starts_with(section->name, ".zdebug");
}

static struct error *check_growth(const char *name, size_t from, uint64_t to)
{
	if (to <= MAX_SIZE_AT_ANY_RATIO || to / MAX_RATIO <= from)
		return NULL;
	return error_new(ERR_CORRUPT, "%s claims to inflate from %zu to %" PRIu64 " bytes", name,
			 from, to);
}

static struct error *read_compression_header(const struct dwarf_sections *sections,
					     const char *name, struct stored_section *stored)
{
	struct cursor c = cursor_of(stored->bytes.data, stored->bytes.size, sections->big_endian);
	if (text_starts_with(name, ".zdebug")) {
		c.big_endian = true;
		cursor_bytes(&c, strlen("ZLIB"));
		stored->method = ELFCOMPRESS_ZLIB;
		stored->size = cursor_u64(&c);
	} else {
		bool is_wide = gelf_getclass(sections->elf) == ELFCLASS64;
		stored->method = cursor_u32(&c);
		cursor_bytes(&c, is_wide ? 4 : 0);
		stored->size = cursor_word(&c, is_wide);
		cursor_bytes(&c, is_wide ? 8 : 4); // alignment
	}
	if (c.overrun)
		return error_new(ERR_CORRUPT, "%s is cut short", name);
	if (stored->method != ELFCOMPRESS_ZLIB && stored->method != COMPRESSED_BY_ZSTD)
		return error_new(ERR_UNSUPPORTED, "%s is compressed by unknown method %" PRIu32,
				 name, stored->method);
	stored->bytes = (struct span){ c.at, c.left };
	return check_growth(name, c.left, stored->size);
}

static bool holds_strings(enum dwarf_section kind)
{
	return kind == DEBUG_STR || kind == DEBUG_LINE_STR;
}

static struct error *add_section(struct dwarf_sections *sections, enum dwarf_section kind,
				 const struct elf_section *section)
{
	struct span raw = elf_section_bytes(section);
	if (!raw.size)
		return error_new(ERR_CORRUPT, "%s lies past the end of the file", section->name);
	struct stored_section stored = { kind, raw, is_compressed(section), .size = raw.size };
	if (stored.is_compressed)
		TRY(read_compression_header(sections, section->name, &stored));
	// Before 0.189, libdw runs off the end of a last string that has no NUL.
	sections->needs_image |= holds_strings(kind) && raw.data[raw.size - 1];
	vector_push(&sections->stored, stored);
	sections->sizes[kind] += stored.size;
	// Thousands of sections may be joined, and they may all be the same bytes of the file.
	return check_growth(section->name, sections->file->bytes.size, sections->sizes[kind]);
}

struct error *dwarf_sections_init(struct dwarf_sections *sections, const struct elf_image *file,
				  enum dwarf_role role)
{
	*sections = (struct dwarf_sections){ file, elf_image_open(file) };
	const char *identity = elf_getident(sections->elf, NULL);
	if (!identity)
		return error_new(ERR_SYSTEM, "the file changed while it was read");
	sections->big_endian = identity[EI_DATA] == ELFDATA2MSB;
	for (struct elf_section section = { 0 }; elf_section_next(sections->elf, &section);) {
		if (section.header.sh_type == SHT_NOBITS)
			continue;
		sections->needs_image |= is_compressed(&section);
		enum dwarf_section kind = kind_of(section.name, role);
		if (kind == DEBUG_SECTION_COUNT || !section.header.sh_size)
			continue;
		// Units stand alone, so their sections can be joined. Of others the first counts.
		if (!sections->sizes[kind] || (role == DWARF_SPLIT && kind <= DEBUG_TYPES))
			TRY(add_section(sections, kind, &section));
	}
	// A shared file may hold nothing but strings, which libdw does not take for DWARF.
	if (role == DWARF_SHARED && !sections->sizes[DEBUG_INFO]) {
		sections->sizes[DEBUG_INFO] = 1;
		vector_push(&sections->stored, (struct stored_section){ DEBUG_INFO,
									{ (const uint8_t *)"", 1 },
									.size = 1 });
		sections->needs_image = true;
	}
	sections->needs_image &= role != DWARF_SPLIT;
	return NULL;
}

static bool unpack(const struct stored_section *stored, void *out)
{
	struct span in = stored->bytes;
	if (!stored->is_compressed) {
		memcpy(out, in.data, in.size);
		return true;
	}
	if (stored->method == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(out, stored->size, in.data, in.size) == stored->size;
	struct libdeflate_decompressor *inflater = mem_check(libdeflate_alloc_decompressor());
	bool done =
		!libdeflate_zlib_decompress(inflater, in.data, in.size, out, stored->size, NULL);
	libdeflate_free_decompressor(inflater);
	return done;
}

/* A section that needs no unpacking stays in the file, unless it has a place in the image. */
static struct error *load_section(struct dwarf_sections *sections, enum dwarf_section kind)
{
	const char *name = dwarf_section_name(kind);
	uint8_t *out = kind < DEBUG_IMAGE_SECTION_COUNT ? sections->image.sections[kind] : NULL;
	struct span bytes = { out };
	vector_for_each(stored, &sections->stored) {
		if (stored->kind != kind)
			continue;
		if (!out && !stored->is_compressed && stored->size == sections->sizes[kind]) {
			bytes = stored->bytes;
			break;
		}
		if (!out)
			bytes.data = out = sections->inflated[kind] =
				mem_try_alloc_large(sections->sizes[kind]);
		if (!out)
			return error_new(ERR_SYSTEM, "no memory to inflate %s", name);
		if (!unpack(stored, out + bytes.size))
			return error_new(ERR_CORRUPT, "the compressed data of %s is corrupt", name);
		bytes.size += stored->size;
	}
	while (holds_strings(kind) && bytes.size && bytes.data[bytes.size - 1])
		bytes.size--;
	sections->bytes[kind] = bytes;
	return NULL;
}

struct error *dwarf_sections_load(struct dwarf_sections *sections, uint32_t wanted)
{
	wanted &= ~sections->loaded;
	sections->loaded |= wanted;
	if (wanted & DEBUG_ENTRY_SECTIONS && sections->needs_image)
		TRY(dwarf_image_init(&sections->image, sections->big_endian, sections->sizes));
	for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
		if (wanted & BIT(kind))
			TRY(load_section(sections, kind));
	return NULL;
}

struct error *dwarf_sections_view(struct dwarf_sections *sections, struct dwarf_view *view)
{
	*view = (struct dwarf_view){ 0 };
	if (!sections->entry_error)
		sections->entry_error = dwarf_sections_load(sections, DEBUG_ENTRY_SECTIONS);
	if (sections->entry_error)
		return error_new(sections->entry_error->kind, "%s", sections->entry_error->message);
	const struct dwarf_image *image = &sections->image;
	return dwarf_view_init(view, image->bytes ? elf_memory((char *)image->bytes, image->size)
						  : elf_image_open(sections->file));
}

void dwarf_sections_deinit(struct dwarf_sections *sections)
{
	for (size_t kind = 0; kind < DEBUG_SECTION_COUNT; kind++)
		free(sections->inflated[kind]);
	dwarf_image_deinit(&sections->image);
	error_destroy(sections->entry_error);
	vector_deinit(&sections->stored);
	elf_end(sections->elf);
	*sections = (struct dwarf_sections){ 0 };
}
