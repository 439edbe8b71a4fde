#include "resolve/binaries/folder_index.h"

#include <fcntl.h>
#include <fts.h>
#include <pthread.h>

#include "base/file.h"
#include "base/string_pool.h"
#include "resolve/binaries/elf_image.h"

struct folder_index {
	const cli_words *folders;
	pthread_mutex_t lock;
	bool filled;
	struct hash_map path_ids; // by build id and rank
	struct string_pool paths;
};

struct folder_index *folder_index_create(const cli_words *folders)
{
	struct folder_index *index = NEW(struct folder_index);
	index->folders = folders;
	pthread_mutex_init(&index->lock, NULL);
	return index;
}

void folder_index_destroy(struct folder_index *index)
{
	if (!index)
		return;
	pthread_mutex_destroy(&index->lock);
	hash_map_deinit(&index->path_ids);
	string_pool_deinit(&index->paths);
	free(index);
}

static uint64_t key_of(const struct build_id *build_id)
{
	return hash_key_of(build_id->bytes, sizeof(build_id->bytes)).wide;
}

static void add_file(struct folder_index *index, const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
	CLEANUP(elf_image_destroy_at) struct elf_image *image = NULL;
	// The folders may hold anything, so a file that is not ELF is no fault.
	if (fd >= 0)
		error_destroy(elf_image_create(fd, path, &image));
	if (!image || !image->build_id.size)
		return;
	uint64_t key = key_of(&image->build_id);
	uint32_t rank = 0;
	while (hash_map_get(&index->path_ids, key, rank))
		rank++;
	hash_map_set(&index->path_ids, key, rank, string_pool_add(&index->paths, path));
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void add_folder(struct folder_index *index, char *folder)
{
	FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     compare_names);
	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			add_file(index, entry->fts_path);
	fts_close(walk);
}

const char *folder_index_find(struct folder_index *index, const struct build_id *build_id,
			      uint32_t nth)
{
	pthread_mutex_lock(&index->lock);
	if (!index->filled)
		vector_for_each(folder, index->folders)
			add_folder(index, *folder);
	index->filled = true;
	pthread_mutex_unlock(&index->lock);
	return string_pool_text(&index->paths,
				hash_map_get(&index->path_ids, key_of(build_id), nth));
}
