/* Each binary's images: sought once, and then remembered. */
#include "resolve/binaries/search.h"
#include "resolve/binaries/set_state.h"

static bool may_have_file(const struct binary *binary)
{
	return !binary->in_guest && (binary_has_offsets(binary) || binary->kind == BINARY_KERNEL ||
				     binary->kind == BINARY_MODULE);
}

static struct elf_image *intact(struct elf_image *image)
{
	return image && elf_image_is_intact(image) ? image : NULL;
}

void binary_note_build_id(struct binary *binary, const struct build_id *build_id)
{
	struct binary_files *files = binary->files;
	pthread_mutex_lock(&files->lock);
	if (!files->build_id.size)
		files->build_id = *build_id;
	pthread_mutex_unlock(&files->lock);
}

static struct elf_image *find_code(struct binary *binary, UNUSED const struct elf_image *code)
{
	struct binary_files *files = binary->files;
	struct search search = { SEARCH_CODE,
				 binary,
				 files->build_id,
				 .found = intact(files->pinned),
				 .fault = NAMES_NO_FILE,
				 .rejection = &files->code_rejection };
	if (files->pinned && !search.found && !files->build_id.size)
		files->was_overwritten = true;
	if (!search.found)
		search_code(&search);
	files->fault = files->was_overwritten ? NAMES_WRONG_FILE : search.fault;
	return search.found;
}

static struct elf_image *find_debug(struct binary *binary, const struct elf_image *code)
{
	struct binary_files *files = binary->files;
	struct search search = { SEARCH_DEBUG,
				 binary,
				 code ? code->build_id : files->build_id,
				 code,
				 .found = intact(files->pinned_debug),
				 .rejection = &files->debug_rejection };
	if (!search.found && !(code && code->has_dwarf && code->has_symtab))
		search_debug(&search);
	return search.found;
}

static const struct elf_image *
seek_once(struct binary *binary, struct sought_image *result, const struct elf_image *code,
	  struct elf_image *(*find)(struct binary *binary, const struct elf_image *code))
{
	if (!result->sought && may_have_file(binary)) {
		pthread_mutex_lock(&binary->files->lock);
		if (!result->sought)
			result->image = find(binary, code);
		result->sought = true;
		pthread_mutex_unlock(&binary->files->lock);
	}
	return result->image;
}

const struct elf_image *binary_image(struct binary *binary)
{
	return seek_once(binary, &binary->files->code, NULL, find_code);
}

enum name_quality binary_image_fault(struct binary *binary)
{
	binary_image(binary);
	return binary->files->fault ?: NAMES_NO_FILE;
}

const struct elf_image *binary_debug_image(struct binary *binary)
{
	return seek_once(binary, &binary->files->debug, binary_image(binary), find_debug);
}

const char *binary_file_error(const struct binary *binary)
{
	const struct binary_files *files = binary->files;
	if (files->was_overwritten ||
	    (files->code.sought && files->code.image && !intact(files->code.image)))
		return "it was overwritten before it could be read";
	if (files->debug.sought && files->debug.image && !intact(files->debug.image))
		return "its debug file was overwritten before it could be read";
	if (files->debug.sought && files->debug.image)
		return NULL;
	// The other faults say it all.
	if (files->code.sought && !files->code.image && files->fault == NAMES_UNREADABLE)
		return files->code_rejection;
	return files->debug.sought ? files->debug_rejection : NULL;
}

const struct elf_image *binary_related_image(struct binary *binary, const char *path,
					     const struct build_id *build_id_or_null)
{
	struct search search = { SEARCH_RELATED, binary };
	if (build_id_or_null)
		search.build_id = *build_id_or_null;
	search_related(&search, path);
	if (search.found) {
		pthread_mutex_lock(&binary->files->lock);
		vector_push(&binary->files->related, search.found);
		pthread_mutex_unlock(&binary->files->lock);
	}
	return search.found;
}

struct symbol_query *binary_create_symbol_query(const struct binary *binary)
{
	const struct binary_search *search = binary->files->set->search;
	return search->create_symbol_query ? search->create_symbol_query() : NULL;
}

/** Whether the offsets worked out for a debug file agree with how its binary was mapped. */
static bool layout_is_confirmed(const struct elf_image *debug, uint64_t code_offset)
{
	static const uint64_t page_sizes[] = { 4096, 16384, 65536 };
	vector_for_each(segment, &debug->segments)
		for (size_t i = 0; segment->executable && i < ARRAY_SIZE(page_sizes); i++)
			if ((segment->file_offset & -page_sizes[i]) == code_offset)
				return true;
	return debug->has_code || code_offset == NO_CODE_OFFSET;
}

/** The image whose segments say where the binary's bytes are loaded, or NULL. */
static const struct elf_image *layout_of(struct binary *binary)
{
	const struct elf_image *image = binary_image(binary);
	if (image)
		return image;
	image = binary_debug_image(binary);
	return image && layout_is_confirmed(image, binary->files->code_offset) ? image : NULL;
}

bool binary_offset_to_vaddr(struct binary *binary, uint64_t file_offset, uint64_t *elf_vaddr)
{
	const struct elf_image *layout = layout_of(binary);
	if (!layout)
		return false;
	vector_for_each(segment, &layout->segments)
		if (file_offset - segment->file_offset < segment->size) {
			*elf_vaddr = file_offset - segment->file_offset + segment->elf_vaddr;
			return true;
		}
	return false;
}

bool binary_vaddr_to_offset(struct binary *binary, uint64_t elf_vaddr, uint64_t *file_offset)
{
	const struct elf_image *layout = layout_of(binary);
	if (!layout)
		return false;
	vector_for_each(segment, &layout->segments)
		if (elf_vaddr - segment->elf_vaddr < segment->size) {
			*file_offset = elf_vaddr - segment->elf_vaddr + segment->file_offset;
			return true;
		}
	return false;
}
