/*
 * Which member of a container file a mapping is of. A recorder finds that out as it pins files, and
 * a reader when it meets the mapping.
 */
#include <sys/mman.h>

#include "resolve/binaries/search.h"
#include "resolve/binaries/set_state.h"

enum {
	MAX_MISSES = 16, // in one file; it may be a JIT's code cache, which is mapped in many parts
};

static struct mapped_member known_member(const struct binary *container, uint64_t file_offset)
{
	struct binary_set *set = container->files->set;
	pthread_mutex_lock(&set->lock);
	uint32_t id = hash_map_get(&set->member_ids, file_offset, container->id);
	struct mapped_member member = id ? set->members.items[id - 1] : (struct mapped_member){ 0 };
	pthread_mutex_unlock(&set->lock);
	return member;
}

static bool may_be_container(const struct binary *binary)
{
	return binary->kind == BINARY_FILE && !binary->file.build_id.size && !binary->files->pinned;
}

bool member_is_worth_seeking(const struct binary *container, uint64_t file_offset)
{
	return may_be_container(container) && file_offset &&
	       container->files->member_misses < MAX_MISSES &&
	       !known_member(container, file_offset).binary;
}

struct binary *member_add(struct binary *container, uint64_t file_offset,
			  const struct elf_image *image)
{
	struct binary_set *set = container->files->set;
	if (!image) {
		container->files->member_misses++;
		return NULL;
	}
	// As in the kernel's records, a build id takes the place of the inode.
	struct binary pattern = { .file = container->file };
	if (image->build_id.size)
		pattern.file = (struct file_identity){ .build_id = image->build_id };
	pattern.file.path = image->path;
	struct binary *member = binary_set_add(set, &pattern);
	// The table of members is never pruned.
	container->files->holds++;
	member->files->holds++;
	pthread_mutex_lock(&set->lock);
	vector_push(&set->members, (struct mapped_member){ member, image->container_offset });
	hash_map_set(&set->member_ids, file_offset, container->id, set->members.count);
	pthread_mutex_unlock(&set->lock);
	return member;
}

static void seek_member(struct binary *container, const struct mmap_record *mmap)
{
	struct member_query query = { .start = mmap->file_offset, .size = mmap->size };
	struct search search = { SEARCH_CODE, container, .member = &query };
	search_code(&search);
	struct binary *member = member_add(container, mmap->file_offset, search.found);
	if (member && !member->files->pinned)
		member->files->pinned = search.found;
	else
		elf_image_destroy(search.found);
}

struct binary *binary_mapped_member(struct binary *container, const struct mmap_record *mmap,
				    uint64_t *file_offset)
{
	if (!(mmap->prot & PROT_EXEC) || !may_be_container(container))
		return NULL;
	if (!container->files->set->recording &&
	    member_is_worth_seeking(container, mmap->file_offset))
		seek_member(container, mmap);
	struct mapped_member member = known_member(container, mmap->file_offset);
	if (member.binary)
		*file_offset = mmap->file_offset - member.offset;
	return member.binary;
}
