#include "resolve/symbols/dwarf/shared_file.h"

#include "base/cursor.h"
#include "resolve/symbols/elf_section.h"

struct link {
	const char *path;
	struct build_id id; // of size 0 if there is no link
};

static struct cursor section_cursor(Elf *elf, const char *name)
{
	struct elf_section section;
	struct span bytes = elf_section_find(elf, name, &section) ? elf_section_bytes(&section)
								  : (struct span){ 0 };
	return cursor_of(bytes.data, bytes.size, false);
}

static struct link read_gnu_link(Elf *elf)
{
	struct cursor c = section_cursor(elf, ".gnu_debugaltlink");
	const char *path = cursor_string(&c);
	return (struct link){ path, build_id_of(c.at, c.left) };
}

/* In DWARF 5 both files have this section, with the same checksum in place of a build id. */
static struct link read_standard_link(Elf *elf)
{
	struct cursor c = section_cursor(elf, ".debug_sup");
	cursor_bytes(&c, 3); // the version, and which of the two files this is
	const char *path = cursor_string(&c);
	struct span checksum = cursor_span(&c, cursor_varint(&c), 1);
	return (struct link){ path, build_id_of(checksum.data, checksum.size) };
}

static const struct elf_image *follow(struct binary *binary, const struct elf_image *from,
				      const char *path, const struct build_id *build_id_or_null)
{
	const char *slash = strrchr(from->path, '/');
	int folder_size = *path != '/' && slash ? slash + 1 - from->path : 0;
	AUTO_FREE char *whole = mem_printf("%.*s%s", folder_size, from->path, path);
	return binary_related_image(binary, whole, build_id_or_null);
}

static bool has_checksum(const struct elf_image *file, const struct build_id *checksum)
{
	CLEANUP(elf_end_at) Elf *elf = elf_image_open(file);
	struct link back = read_standard_link(elf);
	return build_id_equal(checksum, &back.id);
}

struct error *shared_file_open(struct binary *binary, const struct dwarf_sections *from,
			       struct dwarf_sections *shared)
{
	struct link gnu = read_gnu_link(from->elf);
	struct link link = gnu.id.size ? gnu : read_standard_link(from->elf);
	if (!link.id.size)
		return NULL;
	const struct elf_image *file =
		follow(binary, from->file, link.path, gnu.id.size ? &gnu.id : NULL);
	if (!file || (!gnu.id.size && !has_checksum(file, &link.id)))
		return error_new(ERR_SYSTEM, "its dwz file %s is missing or of another build",
				 link.path);
	struct error *err = dwarf_sections_init(shared, file, DWARF_SHARED);
	if (err)
		dwarf_sections_deinit(shared);
	return error_prefix(err, "%s", file->path);
}
