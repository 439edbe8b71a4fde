/*
 * Pins files while recording, so that they can be read after they are deleted or their container
 * ends. A binary is pinned by mapping it, and a lease keeps it from being overwritten.
 * Most records are of a binary that is pinned already, and cost one lookup.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "resolve/binaries/jit_processes.h"
#include "resolve/binaries/leases.h"
#include "resolve/binaries/search.h"
#include "resolve/binaries/set_state.h"

enum {
	MAX_PINNED = 20000, // well below the 65,530 mappings that a process may have
	MAX_ATTEMPTS = 16,  // for one binary; it may be one that we are not allowed to read
	MAX_ANCESTORS = 16,
	RECENT_FORKS = 8192,
	GENERATION_AT = 56, // in an MMAP2 record
};

/** The root of the process or, if that is gone, of its nearest living ancestor. Updates `pid`. */
static int open_inherited_root(const struct binary_set *set, int32_t *pid)
{
	for (int i = 0; *pid && i < MAX_ANCESTORS; i++) {
		int root = process_open_root(*pid);
		if (root >= 0)
			return root;
		*pid = hash_map_get(&set->parents, *pid, 0)
			       ?: hash_map_get(&set->older_parents, *pid, 0);
	}
	return -1;
}

/** Entries go by age and not on exit, which may leave its ring before a mapping leaves another. */
static void note_parent(struct binary_set *set, int32_t pid, int32_t parent)
{
	if (set->parents.count == RECENT_FORKS) {
		hash_map_deinit(&set->older_parents);
		set->older_parents = set->parents;
		set->parents = (struct hash_map){ 0 };
	}
	hash_map_set(&set->parents, pid, 0, parent);
}

static struct elf_image *keep(struct binary_set *set, const struct search *search)
{
	if (!search->found)
		return NULL;
	set->pinned_count++;
	set->leases = set->leases ?: leases_create();
	if (!leases_add(set->leases, search->found, *search->found_fd))
		set->ran_short = true;
	return search->found;
}

/** `root` is the process's if that is not ours, and else -1. */
static void search_mapped_file(struct search *code, const struct mmap_record *mmap, int root)
{
	const char *path = code->binary->file.path;
	search_descriptor(code, process_open_mapped(mmap));
	if (!code->found)
		search_descriptor(code, process_open_executable(mmap->pid));
	if (!code->found && root >= 0)
		search_descriptor(code, root_open_regular(root, path, LINKS_REFUSED));
	if (!code->found)
		search_descriptor(code, root_open_regular(AT_FDCWD, path, LINKS_REFUSED));
}

/** Pins the mapped file or, given a query, that member of it. */
static void pin_binary(struct binary_set *set, struct binary *mapped,
		       const struct mmap_record *mmap, const struct member_query *query)
{
	int32_t pid = mmap->pid;
	AUTO_CLOSE int root = open_inherited_root(set, &pid);
	bool in_container = root >= 0 && !root_is_ours(root);

	int fd;
	struct search code = { SEARCH_CODE, mapped, mapped->file.build_id, .member = query,
			       .found_fd = &fd };
	search_mapped_file(&code, mmap, in_container ? root : -1);
	struct binary *binary = query ? member_add(mapped, mmap->file_offset, code.found) : mapped;
	if (!binary)
		return;
	struct elf_image *image = keep(set, &code);
	if (query)
		mapped->files->pinned_member = image;
	if (binary->files->pinned) {
		// The same member was mapped before. This image only shows when its container
		// changes.
		vector_push(&set->spare_images, image);
		return;
	}
	binary->files->pinned = image;
	if (in_container)
		binary->files->container_pid = pid;

	// Without a build id, a debug file is checked by reading all of it, which takes too long.
	if (image && !image->has_dwarf && image->build_id.size) {
		struct search debug = { SEARCH_DEBUG, binary, image->build_id, image,
					.found_fd = &fd };
		search_debug_in_root(&debug, in_container ? root : AT_FDCWD);
		binary->files->pinned_debug = keep(set, &debug);
	}
}

static void pin_dump(struct binary_set *set, struct binary *dump, const struct mmap_record *mmap)
{
	int32_t pid = mmap->pid;
	AUTO_CLOSE int root = open_inherited_root(set, &pid);
	int fd = process_open_mapped(mmap);
	if (fd < 0)
		fd = root_open_regular(root < 0 || root_is_ours(root) ? AT_FDCWD : root,
				       dump->file.path, LINKS_REFUSED);
	if (fd >= 0 && file_has_inode(fd, &dump->file) && binary_set_may_keep_descriptor(set))
		dump->files->pinned_dump = fd;
	else
		file_close_at(&fd);
}

/** Which contents of a file without a build id are mapped. The record is made to say so. */
static struct binary *choose_version(struct binary_set *set, struct binary *first,
				     struct record *record, struct mmap_record mmap)
{
	struct binary *version = first->files->last_version ?: first;
	const struct elf_image *image = version->files->pinned ?: version->files->pinned_member;
	uint64_t skipped =
		image ? !elf_image_was_file_at(image, binary_set_wall_ns(set, record->time))
		      : version->files->was_overwritten;
	// The trace may have the names of versions that have since been forgotten.
	struct hash_key key = binary_key(first);
	if (!first->files->is_first_version)
		skipped = MAX(skipped, hash_map_get(&set->used_versions, key.wide, key.narrow));
	first->files->is_first_version = true;
	if (skipped) {
		mmap.file.generation = version->file.generation + skipped * NEXT_VERSION;
		version = binary_set_add_mapped(set, &mmap, PERF_RECORD_MISC_USER);
		first->files->last_version = version;
	} else if (version != first) {
		binary_set_add(set, version); // which counts as a use
	}
	if (version != first) {
		set->rewritten.size = 0;
		buffer_add(&set->rewritten, record->bytes, record->size);
		store_u64(set->rewritten.data + GENERATION_AT, version->file.generation,
			  record->big_endian);
		record->bytes = set->rewritten.data;
	}
	return version;
}

static void pin_mapping(struct binary_set *set, struct record *record,
			const struct mmap_record *mmap)
{
	struct binary *binary = binary_set_add_mapped(set, mmap, PERF_RECORD_MISC_USER);
	if (!binary) {
		jit_processes_note_code(set, mmap->pid, record->time);
		return;
	}
	if (binary->kind != BINARY_FILE)
		return;
	if (binary->file.inode && !binary->file.build_id.size)
		binary = choose_version(set, binary, record, *mmap);
	binary_note_mapping(binary, record->time);
	struct binary_files *files = binary->files;
	if (files->pinned || files->pinned_dump >= 0)
		return;
	if (set->pinned_count >= MAX_PINNED) {
		set->ran_short = true;
		return;
	}
	if (!files->pinned_member && files->pin_attempts < MAX_ATTEMPTS) {
		files->pin_attempts++;
		const char *name = basename(binary->file.path);
		if (text_starts_with(name, "jit-") && text_ends_with(name, ".dump"))
			pin_dump(set, binary, mmap);
		else
			pin_binary(set, binary, mmap, NULL);
	}
	if (member_is_worth_seeking(binary, mmap->file_offset))
		pin_binary(
			set, binary, mmap,
			&(struct member_query){ .start = mmap->file_offset, .size = mmap->size });
}

void binary_set_pin(struct binary_set *set, struct record *record)
{
	struct mmap_record mmap;
	struct task_record task;
	struct comm_record comm;
	set->recording = true;
	pthread_mutex_lock(&set->pin_lock);
	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		if (record_cpumode(record) == PERF_RECORD_MISC_USER &&
		    record_decode_mmap(record, &mmap) && (mmap.prot & PROT_EXEC))
			pin_mapping(set, record, &mmap);
		break;
	case RECORD_FORK:
		if (record_decode_task(record, &task) && task.pid != task.parent_pid &&
		    task.parent_pid > 0) {
			note_parent(set, task.pid, task.parent_pid);
			if (record->time && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
				jit_processes_note_fork(set, &task, record->time);
		}
		break;
	case RECORD_EXIT:
		if (record_decode_task(record, &task))
			jit_processes_note_exit(set, &task, record->time);
		break;
	case RECORD_COMM:
		if (record_decode_comm(record, &comm) && comm.exec)
			jit_processes_note_exec(set, comm.pid, record->time);
		break;
	}
	pthread_mutex_unlock(&set->pin_lock);
}
