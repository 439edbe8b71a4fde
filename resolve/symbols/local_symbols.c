#include "resolve/symbols/local_symbols.h"

#include <pthread.h>
#include <stdatomic.h>

#include "resolve/symbols/dwarf/debug_info.h"
#include "resolve/symbols/elf_symbols.h"

struct local_symbols {
	struct binary *binary;
	struct kernel_symbols *kernel;
	enum source_detail detail;

	pthread_mutex_t function_lock;
	enum name_quality quality; // of the functions
	struct build_id build_id;
	struct kernel_match match;
	struct elf_symbols *elf;
	uint64_t vmlinux_shift; // from the file's addresses to the recorded ones

	pthread_mutex_t source_lock;
	bool sought_sources;
	struct debug_info *_Atomic debug_infos[2]; // the separate file's and the binary's, or NULL
	atomic_bool has_sources; // for an address that was hit, and not just for some start-up code
};

struct local_symbols *local_symbols_create(struct binary *binary, struct kernel_symbols *kernel,
					   enum source_detail detail)
{
	struct local_symbols *local = NEW(struct local_symbols);
	local->binary = binary;
	local->kernel = kernel;
	local->detail = detail;
	pthread_mutex_init(&local->function_lock, NULL);
	pthread_mutex_init(&local->source_lock, NULL);
	return local;
}

void local_symbols_destroy(struct local_symbols *local)
{
	if (!local)
		return;
	elf_symbols_destroy(local->elf);
	for (size_t i = 0; i < ARRAY_SIZE(local->debug_infos); i++)
		debug_info_destroy(local->debug_infos[i]);
	pthread_mutex_destroy(&local->function_lock);
	pthread_mutex_destroy(&local->source_lock);
	free(local);
}

static bool read_elf(struct local_symbols *local)
{
	const struct elf_image *image = binary_image(local->binary);
	const struct elf_image *debug_image = binary_debug_image(local->binary);
	if (!image && !debug_image)
		return false;
	local->elf = elf_symbols_create(image, debug_image);
	local->build_id = (image ?: debug_image)->build_id;
	return true;
}

/* The kernel moves itself at boot, so its file is of use only with a reference symbol. */
static void read_vmlinux(struct local_symbols *local)
{
	const struct binary *binary = local->binary;
	if (!binary->reference_symbol || !binary->reference_address || !read_elf(local))
		return;
	uint64_t linked_at = elf_symbols_address_of(local->elf, binary->reference_symbol);
	local->vmlinux_shift = binary->reference_address - linked_at;
	if (linked_at)
		local->quality = NAMES_FUNCTIONS;
	else
		elf_symbols_destroy(TAKE(local->elf));
}

/* Call it with the function lock. What it sets never changes afterwards. */
static void read_functions(struct local_symbols *local)
{
	struct binary *binary = local->binary;
	if (local->quality != NAMES_NOT_SOUGHT)
		return;
	if (binary_has_offsets(binary)) {
		local->quality = read_elf(local) ? elf_symbols_quality(local->elf)
						 : binary_image_fault(binary);
		return;
	}
	local->match = kernel_symbols_match(local->kernel, binary);
	local->quality = local->match.quality;
	if (binary->kind == BINARY_KERNEL && !binary->in_guest)
		read_vmlinux(local);
}

static bool is_intact(const struct elf_image *image)
{
	return !image || elf_image_is_intact(image);
}

/* Files are read as they are needed, so one that has since been overwritten answers no more. */
static bool files_are_intact(const struct local_symbols *local)
{
	return is_intact(binary_image(local->binary)) &&
	       is_intact(binary_debug_image(local->binary));
}

static bool to_elf_vaddr(const struct local_symbols *local, uint64_t address, uint64_t *elf_vaddr)
{
	if (binary_has_offsets(local->binary))
		return binary_offset_to_vaddr(local->binary, address, elf_vaddr);
	*elf_vaddr = address - local->vmlinux_shift;
	return true;
}

const struct function *local_symbols_function(struct local_symbols *local, uint64_t address)
{
	pthread_mutex_lock(&local->function_lock);
	read_functions(local);
	const struct function *function =
		kernel_symbols_find(local->kernel, &local->match, address);
	uint64_t elf_vaddr;
	if (!function && local->elf && files_are_intact(local) &&
	    to_elf_vaddr(local, address, &elf_vaddr)) {
		function = elf_symbols_find(local->elf, elf_vaddr, address);
		function = files_are_intact(local) ? function : NULL;
	}
	pthread_mutex_unlock(&local->function_lock);
	return function;
}

static void open_sources(struct local_symbols *local)
{
	pthread_mutex_lock(&local->source_lock);
	if (!local->sought_sources) {
		pthread_mutex_lock(&local->function_lock);
		read_functions(local);
		pthread_mutex_unlock(&local->function_lock);
		struct binary *binary = local->binary;
		for (size_t i = 0; local->elf && i < ARRAY_SIZE(local->debug_infos); i++)
			local->debug_infos[i] = debug_info_create(
				binary, i ? binary_image(binary) : binary_debug_image(binary),
				local->detail == DETAIL_LINES);
	}
	local->sought_sources = true;
	pthread_mutex_unlock(&local->source_lock);
}

static struct unit_place place_of(struct local_symbols *local, struct debug_info *info_or_null,
				  uint64_t address, uint64_t *elf_vaddr)
{
	if (!info_or_null || !files_are_intact(local) || !to_elf_vaddr(local, address, elf_vaddr))
		return (struct unit_place){ 0 };
	return debug_info_place(info_or_null, *elf_vaddr);
}

unsigned local_symbols_source_shard(struct local_symbols *local, uint64_t address)
{
	open_sources(local);
	uint64_t elf_vaddr;
	return place_of(local, local->debug_infos[!local->debug_infos[0]], address, &elf_vaddr)
		.shard;
}

const struct source *local_symbols_source(struct local_symbols *local, uint64_t address)
{
	open_sources(local);
	const struct source *source = NULL;
	// The binary's own DWARF stands in for what cannot be read of the separate file's.
	bool is_whole = false;
	for (size_t i = 0; !is_whole && i < ARRAY_SIZE(local->debug_infos); i++) {
		struct debug_info *info = local->debug_infos[i];
		uint64_t elf_vaddr;
		struct unit_place place = place_of(local, info, address, &elf_vaddr);
		if (!place.exists)
			continue;
		bool has_symbol = local_symbols_function(local, address);
		is_whole = true;
		if (!has_symbol || local->detail != DETAIL_FUNCTIONS)
			source = debug_info_find(info, place, elf_vaddr, !has_symbol, &is_whole)
					 ?: source;
		// Where lines are not wanted, they are taken on trust.
		if (source || (local->detail != DETAIL_LINES && place.may_have_lines && is_whole))
			local->has_sources = true;
	}
	return source && files_are_intact(local) ? source : NULL;
}

const char *local_symbols_debug_error(struct local_symbols *local)
{
	pthread_mutex_lock(&local->function_lock);
	const char *error = local->elf ? elf_symbols_error(local->elf) : NULL;
	pthread_mutex_unlock(&local->function_lock);
	for (size_t i = 0; !error && i < ARRAY_SIZE(local->debug_infos); i++)
		if (local->debug_infos[i])
			error = debug_info_error(local->debug_infos[i]);
	return error ?: binary_file_error(local->binary);
}

enum name_quality local_symbols_quality(struct local_symbols *local, struct build_id *build_id)
{
	pthread_mutex_lock(&local->function_lock);
	enum name_quality quality = local->quality;
	if (quality == NAMES_FUNCTIONS && local->has_sources)
		quality = NAMES_LINES;
	*build_id = local->build_id;
	pthread_mutex_unlock(&local->function_lock);
	return quality;
}
