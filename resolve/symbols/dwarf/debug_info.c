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
	bool is_whole;		      // all its files opened
	const struct error *noted;    // its units' last
};

struct debug_info {
	struct binary *binary;
	bool with_lines;
	bool is_open;
	unsigned shard_count;
	struct shard shards[MAX_SOURCE_SHARDS];

	pthread_mutex_t lock; // for the rest
	struct dwarf_sections sections, shared_sections;
	bool sought_shared;
	bool is_damaged; // a file or a section that all units need did not open
	struct unit_directory directory;
	const char *_Atomic error; // read without the lock, which is held while sections inflate
	struct string_pool errors;
};

/* Call it with the lock. Of several it keeps the first by its text, which no timing can change. */
static void note_error(struct debug_info *info, const struct error *err)
{
	const char *path = info->sections.file->path;
	AUTO_FREE char *text = strcmp(path, info->binary->file.path) != 0
				       ? mem_printf("%s: %s", path, err->message)
				       : mem_strdup(err->message);
	if (!info->error || strcmp(text, info->error) < 0)
		info->error = string_pool_intern(&info->errors, text);
}

/* Notes and destroys an error. Returns true if there was none. */
static bool succeeded(struct debug_info *info, struct error *err)
{
	if (!err)
		return true;
	note_error(info, err);
	error_destroy(err);
	return false;
}

struct debug_info *debug_info_create(struct binary *binary, const struct elf_image *file,
				     bool with_lines)
{
	if (!file || !file->has_dwarf)
		return NULL;
	struct debug_info *info = NEW(struct debug_info);
	info->binary = binary;
	info->with_lines = with_lines;
	info->is_open = succeeded(info, dwarf_sections_init(&info->sections, file, DWARF_MAIN)) &&
			info->sections.sizes[DEBUG_INFO];
	uint64_t worthwhile = 1 + info->sections.sizes[DEBUG_INFO] / BYTES_FOR_A_SHARD;
	unsigned cpus = thread_cpu_count();
	// With more shards than cores, none waits long for the last.
	info->shard_count = MIN(worthwhile, cpus > 1 ? MIN(2 * cpus, MAX_SOURCE_SHARDS) : 1);
	for (unsigned i = 0; i < info->shard_count; i++)
		pthread_mutex_init(&info->shards[i].lock, NULL);
	pthread_mutex_init(&info->lock, NULL);
	if (info->is_open)
		unit_directory_init(&info->directory, &info->sections);
	return info;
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
	string_pool_deinit(&info->errors);
	pthread_mutex_destroy(&info->lock);
	free(info);
}

struct unit_place debug_info_place(struct debug_info *info, uint64_t elf_vaddr)
{
	struct unit_place place = { 0 };
	if (!info->is_open)
		return place;
	pthread_mutex_lock(&info->lock);
	uint32_t number = unit_directory_find(&info->directory, elf_vaddr);
	succeeded(info, TAKE(info->directory.error));
	if (number)
		place = (struct unit_place){ true, info->sections.sizes[DEBUG_LINE],
					     (number - 1) % info->shard_count,
					     info->directory.offsets.items[number - 1] };
	pthread_mutex_unlock(&info->lock);
	return place;
}

static void open_shard(struct debug_info *info, struct shard *shard)
{
	pthread_mutex_lock(&info->lock);
	if (!info->sought_shared)
		info->is_damaged = !succeeded(info, shared_file_open(info->binary, &info->sections,
								     &info->shared_sections));
	info->sought_shared = true;
	struct unit_sources_config config = { info->binary, &info->sections, &info->shared_sections,
					      info->directory.code_start, info->with_lines };
	info->is_damaged |= !succeeded(info, unit_sources_create(&config, &shard->sources));
	shard->is_whole = !info->is_damaged;
	pthread_mutex_unlock(&info->lock);
}

const struct source *debug_info_find(struct debug_info *info, struct unit_place place,
				     uint64_t elf_vaddr, bool name_real_function, bool *is_whole)
{
	struct shard *shard = &info->shards[place.shard];
	pthread_mutex_lock(&shard->lock);
	if (!shard->sources)
		open_shard(info, shard);
	const struct error *err;
	const struct source *source = unit_sources_find(shard->sources, place.offset, elf_vaddr,
							name_real_function, &err);
	if (err && err != shard->noted) {
		shard->noted = err;
		pthread_mutex_lock(&info->lock);
		note_error(info, err);
		pthread_mutex_unlock(&info->lock);
	}
	*is_whole = shard->is_whole && !err;
	pthread_mutex_unlock(&shard->lock);
	return source;
}

const char *debug_info_error(struct debug_info *info)
{
	return info->error;
}
