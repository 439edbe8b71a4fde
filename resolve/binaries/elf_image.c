#include "resolve/binaries/elf_image.h"

#include <gelf.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mapped_file.h"

enum {
	MAX_NOTES_SIZE = 4096, // of one section or segment, as far as a build id is sought
	LARGE_FRAMES_SIZE = 256 << 10,
};

struct loaded_image {
	struct elf_image image;
	struct mapped_file file;
	const uint8_t *build_id_in_file;

	struct stat status; // of the file, before it was mapped
	int watched_fd;	    // or -1
	atomic_bool has_lease, is_detached;
	_Atomic uint64_t lease_ended_ns; // or 0

	pthread_mutex_t lock;
	VECTOR(void *) extracts; // anonymous mappings as large as the file
};

static struct loaded_image *loaded_of(const struct elf_image *image)
{
	return CONTAINER_OF(image, struct loaded_image, image);
}

static void read_notes(struct loaded_image *loaded, uint64_t offset, uint64_t size, uint64_t align)
{
	struct span bytes = loaded->image.bytes;
	struct cursor file = cursor_of(bytes.data, bytes.size, bytes.data[EI_DATA] == ELFDATA2MSB);
	cursor_bytes(&file, offset);
	struct span id = build_id_find_note(cursor_slice(&file, MIN(size, MAX_NOTES_SIZE)),
					    align == 8 ? 8 : 4);
	if (id.data && !loaded->build_id_in_file) {
		loaded->build_id_in_file = id.data;
		loaded->image.build_id = build_id_of(id.data, id.size);
	}
}

static void read_debug_link(struct elf_image *image, const Elf_Data *data)
{
	if (!data || !data->d_buf || image->debug_link)
		return;
	struct cursor c =
		cursor_of(data->d_buf, data->d_size, image->bytes.data[EI_DATA] == ELFDATA2MSB);
	const char *name = cursor_string(&c);
	cursor_bytes(&c, -(strlen(name) + 1) % 4);
	image->debug_link_crc = cursor_u32(&c);
	if (!c.overrun && *name && !strchr(name, '/'))
		image->debug_link = mem_strdup(name);
}

static const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;
	if (!gelf_getshdr(section, header) || elf_getshdrstrndx(elf, &names))
		return NULL;
	return elf_strptr(elf, names, header->sh_name);
}

static void read_sections(struct loaded_image *loaded, Elf *elf)
{
	struct elf_image *image = &loaded->image;
	image->has_code = true;
	GElf_Ehdr file;
	image->is_cut_short =
		gelf_getehdr(elf, &file) &&
		file.e_shoff + (uint64_t)file.e_shnum * file.e_shentsize > image->bytes.size;
	bool has_large_frames = false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = section_name(elf, section, &header);
		if (!name)
			continue;
		if (header.sh_type == SHT_NOBITS) {
			image->has_code &= strcmp(name, ".text") != 0;
			continue;
		}
		image->has_symtab |= header.sh_type == SHT_SYMTAB;
		image->has_dwarf |= !strcmp(name, ".debug_info") || !strcmp(name, ".zdebug_info");
		has_large_frames |=
			!strcmp(name, ".eh_frame") && header.sh_size >= LARGE_FRAMES_SIZE;
		image->has_late_frame_index |= has_large_frames && !strcmp(name, ".eh_frame_hdr");
		if (header.sh_type == SHT_NOTE)
			read_notes(loaded, header.sh_offset, header.sh_size, header.sh_addralign);
		if (!strcmp(name, ".gnu_debuglink"))
			read_debug_link(image, elf_rawdata(section, NULL));
	}
}

static void read_segments(struct loaded_image *loaded, Elf *elf)
{
	struct elf_image *image = &loaded->image;
	uint64_t end = 0;
	GElf_Phdr header;
	for (int i = 0; i < PN_XNUM && gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_NOTE && image->has_code)
			read_notes(loaded, header.p_offset, header.p_filesz, header.p_align);
		if (header.p_type != PT_LOAD)
			continue;
		struct elf_segment segment = { header.p_offset, header.p_vaddr, header.p_filesz,
					       header.p_flags & PF_X };
		if (!image->has_code) {
			// objcopy has rewritten the offsets. Linkers put each segment at the first
			// free offset that agrees with its address modulo the alignment.
			segment.file_offset = end + (header.p_vaddr - end) % MAX(header.p_align, 1);
			segment.size = header.p_memsz;
			end = segment.file_offset + segment.size;
		}
		vector_push(&image->segments, segment);
	}
}

/** libelf allocates for each section at once, and the extended count lets a file claim billions. */
static bool has_sane_header(struct span file)
{
	if (file.size < sizeof(Elf64_Ehdr) || memcmp(file.data, ELFMAG, SELFMAG) != 0)
		return false;
	// Zero is zero in either byte order.
	if (file.data[EI_CLASS] == ELFCLASS32)
		return load_u16(file.data + offsetof(Elf32_Ehdr, e_shnum), false) ||
		       !load_u32(file.data + offsetof(Elf32_Ehdr, e_shoff), false);
	return load_u16(file.data + offsetof(Elf64_Ehdr, e_shnum), false) ||
	       !load_u64(file.data + offsetof(Elf64_Ehdr, e_shoff), false);
}

struct error *elf_image_create(int fd, const char *path, struct elf_image **image)
{
	return elf_image_create_part(fd, path, 0, UINT64_MAX, image);
}

struct error *elf_image_create_part(int fd, const char *path, uint64_t offset, uint64_t size,
				    struct elf_image **result)
{
	struct loaded_image *loaded = NEW(struct loaded_image);
	pthread_mutex_init(&loaded->lock, NULL);
	CLEANUP(elf_image_destroy_at) struct elf_image *image = &loaded->image;

	loaded->watched_fd = -1;
	if (fstat(fd, &loaded->status))
		return error_errno("cannot read");
	// Our pages may be larger than those of the machine that mapped the part.
	uint64_t lead = offset % getpagesize();
	TRY(mapped_file_init_part(&loaded->file, fd, offset - lead, lead + MIN(size, INT64_MAX)));
	struct cursor mapped = cursor_of(loaded->file.bytes.data, loaded->file.bytes.size, false);
	cursor_bytes(&mapped, lead);
	image->bytes = cursor_span(&mapped, mapped.left, 1);
	image->container_offset = offset;
	if (!has_sane_header(image->bytes))
		return error_new(ERR_CORRUPT, "it is not an ELF program or library");
	elf_version(EV_CURRENT);
	CLEANUP(elf_end_at) Elf *elf = elf_memory((char *)image->bytes.data, image->bytes.size);
	if (!elf || elf_kind(elf) != ELF_K_ELF)
		return error_new(ERR_CORRUPT, "its ELF header is damaged");

	image->path = mem_strdup(path);
	read_sections(loaded, elf);
	read_segments(loaded, elf);
	*result = TAKE(image);
	return NULL;
}

void elf_image_destroy(struct elf_image *image)
{
	if (!image)
		return;
	struct loaded_image *loaded = loaded_of(image);
	vector_for_each(extract, &loaded->extracts)
		munmap(*extract, image->bytes.size);
	vector_deinit(&loaded->extracts);
	pthread_mutex_destroy(&loaded->lock);
	mapped_file_deinit(&loaded->file);
	file_close_at(&loaded->watched_fd);
	vector_deinit(&image->segments);
	free((char *)image->debug_link);
	free((char *)image->path);
	free(loaded);
}

static bool has_same_size_and_mtime(const struct stat *a, const struct stat *b)
{
	return a->st_size == b->st_size && timespec_ns(a->st_mtim) == timespec_ns(b->st_mtim);
}

/** `cp -p` sets the time of writing back. Deleting the file changes its ctime too, but no byte. */
static bool was_written(const struct loaded_image *loaded)
{
	const struct stat *then = &loaded->status;
	struct stat now;
	if (loaded->watched_fd < 0 || loaded->has_lease || fstat(loaded->watched_fd, &now))
		return false;
	return !has_same_size_and_mtime(&now, then) ||
	       (!loaded->image.build_id.size && now.st_nlink == then->st_nlink &&
		timespec_ns(now.st_ctim) != timespec_ns(then->st_ctim));
}

void elf_image_watch(struct elf_image *image, int fd, bool has_lease)
{
	struct loaded_image *loaded = loaded_of(image);
	loaded->watched_fd = fd;
	loaded->has_lease = has_lease && !was_written(loaded);
}

void elf_image_end_lease(struct elf_image *image, uint64_t wall_ns)
{
	loaded_of(image)->lease_ended_ns = wall_ns;
	loaded_of(image)->has_lease = false;
}

bool elf_image_detach(struct elf_image *image)
{
	struct loaded_image *loaded = loaded_of(image);
	CLEANUP(error_destroy_at) struct error *err = mapped_file_detach(&loaded->file);
	// The kernel takes a lease away from a holder that is stopped for long.
	struct stat now;
	loaded->is_detached = !err && !fstat(loaded->watched_fd, &now) &&
			      has_same_size_and_mtime(&now, &loaded->status);
	return loaded->is_detached;
}

bool elf_image_was_file_at(const struct elf_image *image, uint64_t wall_ns)
{
	const struct loaded_image *loaded = loaded_of(image);
	uint64_t written_ns = timespec_ns(loaded->status.st_mtim);
	if (wall_ns && wall_ns < written_ns && written_ns <= clock_now_ns(CLOCK_REALTIME))
		return false;
	if (loaded->lease_ended_ns)
		return wall_ns && wall_ns < loaded->lease_ended_ns;
	return !was_written(loaded);
}

bool elf_image_is_on_disk(const struct elf_image *image)
{
	const struct loaded_image *loaded = loaded_of(image);
	struct stat now;
	return loaded->watched_fd >= 0 && !fstat(loaded->watched_fd, &now) && now.st_nlink &&
	       has_same_size_and_mtime(&now, &loaded->status);
}

bool elf_image_is_intact(const struct elf_image *image)
{
	const struct loaded_image *loaded = loaded_of(image);
	if (!loaded->is_detached && was_written(loaded))
		return false;
	if (loaded->build_id_in_file &&
	    memcmp(loaded->build_id_in_file, image->build_id.bytes, image->build_id.size) != 0)
		return false;
	return !mapped_file_was_cut(&loaded->file);
}

Elf *elf_image_open(const struct elf_image *image)
{
	if (!elf_image_is_intact(image))
		return NULL;
	return elf_memory((char *)image->bytes.data, image->bytes.size);
}

static void copy_range(uint8_t *copy, struct span file, uint64_t offset, uint64_t size)
{
	if (offset < file.size)
		memcpy(copy + offset, file.data + offset, MIN(size, file.size - offset));
}

static void copy_section(uint8_t *copy, struct span file, Elf_Scn *section)
{
	GElf_Shdr header;
	if (gelf_getshdr(section, &header))
		copy_range(copy, file, header.sh_offset, header.sh_size);
}

static void empty_other_sections(Elf *elf, const char *const *names)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = section_name(elf, section, &header);
		if (!name || header.sh_type == SHT_STRTAB)
			continue;
		const char *const *wanted = names;
		while (*wanted && strcmp(*wanted, name) != 0)
			wanted++;
		if (!*wanted) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
}

Elf *elf_image_extract(const struct elf_image *image, const char *const *names)
{
	CLEANUP(elf_end_at) Elf *whole = elf_image_open(image);
	GElf_Ehdr header;
	size_t section_names;
	if (!gelf_getehdr(whole, &header) || elf_getshdrstrndx(whole, &section_names))
		return NULL;

	// Everything keeps its offset. The pages in between are never touched, and cost nothing.
	struct span file = image->bytes;
	uint8_t *copy = mmap(NULL, file.size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (copy == MAP_FAILED)
		return NULL;
	struct loaded_image *loaded = loaded_of(image);
	pthread_mutex_lock(&loaded->lock);
	vector_push(&loaded->extracts, copy);
	pthread_mutex_unlock(&loaded->lock);

	copy_range(copy, file, 0, sizeof(header));
	copy_range(copy, file, header.e_phoff, header.e_phnum * sizeof(GElf_Phdr));
	copy_range(copy, file, header.e_shoff, header.e_shnum * sizeof(GElf_Shdr));
	copy_section(copy, file, elf_getscn(whole, section_names));
	for (const char *const *name = names; *name; name++)
		copy_section(copy, file, elf_section_named(whole, *name));
	Elf *elf = elf_memory((char *)copy, file.size);
	empty_other_sections(elf, names);
	return elf;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *found = section_name(elf, section, &header);
		if (found && header.sh_type != SHT_NOBITS && !strcmp(found, name))
			return section;
	}
	return NULL;
}
