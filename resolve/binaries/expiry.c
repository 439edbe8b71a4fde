#include "resolve/binaries/expiry.h"

#include "base/clock.h"
#include "resolve/binaries/jit_processes.h"
#include "resolve/binaries/leases.h"

enum {
	MOST_SPARED = 256,
	SPARED_SECONDS = 60,
};

typedef VECTOR(struct binary *) binary_list;

void binary_hold(struct binary *binary)
{
	binary->files->holds++;
}

void binary_release(struct binary *binary)
{
	binary->files->holds--;
}

void binary_mark_mapped(struct binary *binary, uint64_t time)
{
	binary->files->marked_time = time;
}

bool binary_has_expired(const struct binary *binary)
{
	return binary->files->has_expired;
}

bool binary_set_ran_short(const struct binary_set *set)
{
	return set->ran_short;
}

static uint64_t last_use(const struct binary *binary)
{
	return MAX(binary->files->marked_time, binary->files->sought_time);
}

static int compare_latest_first(const void *left, const void *right)
{
	return COMPARE(last_use(*(struct binary *const *)right),
		       last_use(*(struct binary *const *)left));
}

/** One without a build id is spared for longer, since it would come back as another version. */
static bool is_worth_sparing(const struct binary *binary, uint64_t time)
{
	const struct elf_image *image = binary->files->pinned;
	return image && elf_image_is_on_disk(image) &&
	       (!binary->file.build_id.size || time - last_use(binary) < SPARED_SECONDS * NS_PER_S);
}

static void keep_if_any(struct binary *binary_or_null)
{
	if (binary_or_null)
		binary_or_null->files->has_expired = false;
}

static void keep_referents(const struct binary *binary)
{
	keep_if_any(binary->forked_from);
	keep_if_any(binary->files->dump);
}

static void lock_set(struct binary_set *set)
{
	pthread_mutex_lock(&set->pin_lock);
	pthread_mutex_lock(&set->lock);
}

static void unlock_set(struct binary_set *set)
{
	pthread_mutex_unlock(&set->lock);
	pthread_mutex_unlock(&set->pin_lock);
}

void binary_set_expire(struct binary_set *set, uint64_t time)
{
	AUTO_FREE binary_list spared = { 0 };
	lock_set(set);
	vector_for_each(entry, &set->binaries.entries) {
		struct binary *binary = entry->item;
		bool is_unused = (binary->kind == BINARY_FILE || binary->kind == BINARY_JIT) &&
				 last_use(binary) < time;
		binary->files->has_expired = is_unused;
		if (is_unused && is_worth_sparing(binary, time))
			vector_push(&spared, binary);
	}
	vector_sort(&spared, compare_latest_first);
	for (size_t i = 0; i < MIN(spared.count, MOST_SPARED); i++)
		spared.items[i]->files->has_expired = false;
	vector_for_each(entry, &set->binaries.entries)
		keep_referents(entry->item);
	unlock_set(set);
}

static bool is_free_to_go(const struct binary *binary)
{
	return binary_has_expired(binary) && !binary->files->holds;
}

/** Takes what is free to go out of the set. A file's first and last versions go together. */
static void take_expired(struct binary_set *set, binary_list *gone)
{
	vector_for_each(entry, &set->binaries.entries) {
		struct binary *first = entry->item, *last = first->files->last_version;
		if (last && is_free_to_go(first) != is_free_to_go(last))
			first->files->has_expired = last->files->has_expired = false;
	}
	vector_for_each(entry, &set->binaries.entries)
		if (is_free_to_go(entry->item))
			vector_push(gone, entry->item);
	vector_for_each(each, gone) {
		const struct binary *binary = *each;
		struct hash_key key = binary_key(binary);
		hash_map_remove(&set->ids, key.wide, key.narrow);
		id_table_remove(&set->binaries, binary->id);
		set->pinned_count -= !!binary->files->pinned + !!binary->files->pinned_debug;
		const struct binary *last = binary->files->last_version ?: binary;
		if (binary->files->is_first_version)
			hash_map_set(&set->used_versions, key.wide, key.narrow,
				     last->file.generation / NEXT_VERSION + 1);
	}
}

void binary_set_forget_expired(struct binary_set *set, uint64_t time,
			       void (*forget)(void *context, const struct binary *binary),
			       void *context)
{
	AUTO_FREE binary_list gone = { 0 };
	lock_set(set);
	take_expired(set, &gone);
	jit_processes_forget_ended(set, time);
	struct leases *leases = set->leases;
	unlock_set(set);

	vector_for_each(each, &gone) {
		struct binary *binary = *each;
		forget(context, binary);
		if (binary->files->pinned)
			leases_remove(leases, binary->files->pinned);
		if (binary->files->pinned_debug)
			leases_remove(leases, binary->files->pinned_debug);
		binary_destroy(binary);
	}
}
