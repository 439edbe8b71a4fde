#include "resolve/symbols/dwarf/debug_info.h"

#include "base/queue.h"
#include "resolve/symbols/dwarf/shared_file.h"
#include "resolve/symbols/dwarf/unit_directory.h"
#include "resolve/symbols/dwarf/unit_sources.h"

/*
 * A shard must list all units and demangle common names for itself, which a small file would feel.
 */
enum {
	BYTES_FOR_A_SHARD = 8 << 20
};

struct shard {
	pthread_mutex_t lock;
	struct unit_sources *sources; // once it is needed
};

struct debug_info {
	struct binary *binary;
	const struct elf_image *image;
	bool with_lines;
	unsigned shard_count;
	struct shard shards[MAX_SOURCE_SHARDS];

	pthread_mutex_t lock; // for the rest
	struct dwarf_sections sections, shared_sections;
	bool sought_shared;
	struct unit_directory directory;
};

static bool open_file(struct debug_info *info, const struct elf_image *image)
{
	info->image = image;
	if (dwarf_sections_init(&info->sections, image, 0) &&
	    info->sections.stored[DEBUG_INFO].size)
		return true;
	dwarf_sections_deinit(&info->sections);
	return false;
}

struct debug_info *debug_info_create(struct binary *binary, bool with_lines)
{
	AUTO_FREE struct debug_info *info = NEW(struct debug_info);
	if (!open_file(info, binary_debug_image(binary)) && !open_file(info, binary_image(binary)))
		return NULL;
	info->binary = binary;
	info->with_lines = with_lines;
	uint64_t worthwhile = 1 + info->sections.stored[DEBUG_INFO].size / BYTES_FOR_A_SHARD;
	unsigned cpus = thread_cpu_count();
	// With more shards than cores, none waits long for the last.
	info->shard_count = MIN(worthwhile, cpus > 1 ? MIN(2 * cpus, MAX_SOURCE_SHARDS) : 1);
	for (unsigned i = 0; i < info->shard_count; i++)
		pthread_mutex_init(&info->shards[i].lock, NULL);
	pthread_mutex_init(&info->lock, NULL);
	unit_directory_init(&info->directory, &info->sections);
	return TAKE(info);
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	for (unsigned i = 0; i < info->shard_count; i++) {
		unit_sources_destroy(info->shards[i].sources);
		pthread_mutex_destroy(&info->shards[i].lock);
	}
	unit_directory_deinit(&info->directory);
	dwarf_sections_deinit(&info->sections);
	dwarf_sections_deinit(&info->shared_sections);
	pthread_mutex_destroy(&info->lock);
	free(info);
}

struct unit_place debug_info_place(struct debug_info *info, uint64_t elf_vaddr)
{
	struct unit_place place = { 0 };
	pthread_mutex_lock(&info->lock);
	uint32_t number = unit_directory_find(&info->directory, elf_vaddr);
	if (number)
		place = (struct unit_place){ true, info->sections.stored[DEBUG_LINE].size,
					     (number - 1) % info->shard_count,
					     info->directory.offsets.items[number - 1] };
	pthread_mutex_unlock(&info->lock);
	return place;
}

static struct unit_sources *open_shard(struct debug_info *info)
{
	pthread_mutex_lock(&info->lock);
	dwarf_sections_load(&info->sections,
			    DEBUG_ENTRY_SECTIONS | (info->with_lines ? BIT(DEBUG_LINE) : 0));
	if (!info->sought_shared)
		dwarf_sections_init(&info->shared_sections,
				    shared_file_find(info->binary, info->image, info->sections.elf),
				    DEBUG_ENTRY_SECTIONS);
	info->sought_shared = true;
	struct unit_sources *sources = unit_sources_create(&(struct unit_sources_config){
		info->binary, &info->sections, &info->shared_sections, info->directory.code_start,
		info->with_lines });
	pthread_mutex_unlock(&info->lock);
	return sources;
}

const struct source *debug_info_find(struct debug_info *info, struct unit_place place,
				     uint64_t elf_vaddr, bool name_real_function)
{
	struct shard *shard = &info->shards[place.shard];
	pthread_mutex_lock(&shard->lock);
	if (!shard->sources)
		shard->sources = open_shard(info);
	const struct source *source =
		unit_sources_find(shard->sources, place.offset, elf_vaddr, name_real_function);
	pthread_mutex_unlock(&shard->lock);
	return source;
}
