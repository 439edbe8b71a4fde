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

const struct elf_image *shared_file_find(struct binary *binary, const struct elf_image *image,
					 Elf *elf)
{
	struct link link = read_gnu_link(elf);
	if (link.id.size)
		return follow(binary, image, link.path, &link.id);

	link = read_standard_link(elf);
	const struct elf_image *shared =
		link.id.size ? follow(binary, image, link.path, NULL) : NULL;
	CLEANUP(elf_end_at) Elf *shared_elf = shared ? elf_image_open(shared) : NULL;
	struct link back = read_standard_link(shared_elf);
	return build_id_equal(&link.id, &back.id) ? shared : NULL;
}
