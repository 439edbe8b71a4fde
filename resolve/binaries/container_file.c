#include "resolve/binaries/container_file.h"

#include <inttypes.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/mapped_file.h"
#include "base/text.h"

enum {
	SMALLEST_PAGE = 4096,
	MAX_SCANNED_BYTES = 64 << 20, // from an unlisted member's code back to its header
	MAX_NAME_SIZE = 1024,
	ZIP_END_SIZE = 22,
	ZIP_STORED = 0,
	TAR_BLOCK = 512,
};

struct member {
	const char *name;
	uint64_t offset, size;
};

struct container {
	int fd;
	const char *path;
	struct mapped_file file;
	VECTOR(struct member) members; // that are listed, and could be mapped
	struct arena names;
};

static void container_deinit(struct container *container)
{
	mapped_file_deinit(&container->file);
	vector_deinit(&container->members);
	arena_deinit(&container->names);
}

static struct cursor cursor_at(struct span file, uint64_t offset)
{
	struct cursor c = cursor_of(file.data, file.size, false);
	cursor_bytes(&c, offset);
	return c;
}

static bool take_magic(struct cursor *c, const char *magic)
{
	const uint8_t *bytes = cursor_bytes(c, strlen(magic));
	return bytes && !memcmp(bytes, magic, strlen(magic));
}

static bool has_magic(struct span file, uint64_t offset, const char *magic)
{
	struct cursor c = cursor_at(file, offset);
	return take_magic(&c, magic);
}

static void add_member(struct container *container, struct span name, uint64_t offset,
		       uint64_t size)
{
	if (offset % SMALLEST_PAGE || !name.size || name.size > MAX_NAME_SIZE)
		return;
	AUTO_FREE char *text = mem_strndup((const char *)name.data, name.size);
	vector_push(&container->members,
		    (struct member){ arena_strdup(&container->names, text), offset, size });
}

/** The record that ends a zip file is followed only by a comment. */
static struct cursor find_zip_directory(struct span file)
{
	for (size_t back = ZIP_END_SIZE; back <= MIN(file.size, ZIP_END_SIZE + UINT16_MAX);
	     back++) {
		struct cursor end = cursor_at(file, file.size - back);
		if (!take_magic(&end, "PK\5\6"))
			continue;
		cursor_bytes(&end, 12); // disks, counts and the directory's size
		uint32_t directory = cursor_u32(&end), comment_size = cursor_u16(&end);
		if (comment_size == end.left)
			return cursor_at(file, directory);
	}
	return (struct cursor){ 0 };
}

static void list_zip(struct container *container)
{
	struct span file = container->file.bytes;
	for (struct cursor c = find_zip_directory(file); take_magic(&c, "PK\1\2");) {
		cursor_bytes(&c, 6); // versions and flags
		uint16_t method = cursor_u16(&c);
		cursor_bytes(&c, 12); // time, checksum and compressed size
		uint32_t size = cursor_u32(&c), name_size = cursor_u16(&c);
		uint32_t extra_size = cursor_u16(&c), comment_size = cursor_u16(&c);
		cursor_bytes(&c, 8); // disk and attributes
		struct cursor local = cursor_at(file, cursor_u32(&c));
		struct span name = cursor_span(&c, name_size, 1);
		cursor_bytes(&c, extra_size + comment_size);
		if (method != ZIP_STORED || !take_magic(&local, "PK\3\4"))
			continue;
		// The padding that aligns a member is in its own header alone.
		cursor_bytes(&local, 22);
		name_size = cursor_u16(&local);
		cursor_bytes(&local, name_size + cursor_u16(&local));
		if (!c.overrun && !local.overrun)
			add_member(container, name, file.size - local.left, size);
	}
}

/** A name that does not fit in its header's first field is left out. */
static void list_tar(struct container *container)
{
	enum {
		NAME_SIZE = 100,
		SIZE_AT = 124,
		SIZE_DIGITS = 12,
		MAGIC_AT = 257,
		PREFIX_AT = 345
	};
	struct span file = container->file.bytes;
	struct cursor c = cursor_at(file, 0);
	for (const char *header; (header = (const char *)cursor_bytes(&c, TAR_BLOCK)) &&
				 !memcmp(header + MAGIC_AT, "ustar", strlen("ustar"));) {
		char digits[SIZE_DIGITS + 1] = "";
		memcpy(digits, header + SIZE_AT, SIZE_DIGITS);
		uint64_t size = strtoull(digits, NULL, 8);
		struct span name = { (const uint8_t *)header, strnlen(header, NAME_SIZE) };
		if (name.size < NAME_SIZE && !header[PREFIX_AT])
			add_member(container, name, file.size - c.left, size);
		cursor_bytes(&c, size);
		cursor_bytes(&c, -size % TAR_BLOCK);
	}
}

static const struct member *first_named(const struct container *container, const char *name)
{
	vector_for_each(member, &container->members)
		if (!strcmp(member->name, name))
			return member;
	return NULL;
}

/** A member without a name of its own is named for its offset. Returns NULL unless it is ELF. */
static struct elf_image *open_member(const struct container *container, struct member member)
{
	if (!has_magic(container->file.bytes, member.offset, ELFMAG))
		return NULL;
	AUTO_FREE char *path =
		member.name && first_named(container, member.name)->offset == member.offset
			? mem_printf("%s" MEMBER_SEPARATOR "%s", container->path, member.name)
			: mem_printf("%s" MEMBER_SEPARATOR "%#" PRIx64, container->path,
				     member.offset);
	struct elf_image *image = NULL;
	error_destroy(
		elf_image_create_part(container->fd, path, member.offset, member.size, &image));
	return image;
}

static struct elf_image *open_named(const struct container *container, const char *name)
{
	const struct member *listed = first_named(container, name);
	if (listed)
		return open_member(container, *listed);
	char *end;
	uint64_t offset = strtoull(name, &end, 16);
	return text_starts_with(name, "0x") && !*end && offset % SMALLEST_PAGE == 0
		       ? open_member(container, (struct member){ NULL, offset, UINT64_MAX })
		       : NULL;
}

static struct elf_image *open_if_mapped(const struct container *container, struct member member,
					const struct member_query *query)
{
	CLEANUP(elf_image_destroy_at) struct elf_image *image = open_member(container, member);
	if (!image)
		return NULL;
	uint64_t start = query->start - member.offset;
	vector_for_each(segment, &image->segments)
		if (segment->executable && (segment->file_offset - start < query->size ||
					    start - segment->file_offset < segment->size))
			return TAKE(image);
	return NULL;
}

static struct elf_image *open_mapped(const struct container *container,
				     const struct member_query *query)
{
	struct elf_image *image = NULL;
	vector_for_each(member, &container->members)
		if (!image && query->start - member->offset < member->size)
			image = open_if_mapped(container, *member, query);
	uint64_t page = query->start - query->start % SMALLEST_PAGE;
	for (uint64_t back = 0; !image && back < MIN(page, MAX_SCANNED_BYTES);
	     back += SMALLEST_PAGE)
		image = open_if_mapped(container, (struct member){ NULL, page - back, UINT64_MAX },
				       query);
	return image;
}

struct error *container_file_open_member(int fd, const char *path, const struct member_query *query,
					 struct elf_image **image)
{
	CLEANUP(container_deinit) struct container container = { fd, path };
	TRY(mapped_file_init(&container.file, fd));
	if (has_magic(container.file.bytes, 0, ELFMAG))
		return error_new(ERR_CORRUPT, "it is not an archive");
	list_tar(&container);
	list_zip(&container);
	*image = query->name ? open_named(&container, query->name) : open_mapped(&container, query);
	return *image ? NULL : error_new(ERR_CORRUPT, "it holds no such ELF file");
}
