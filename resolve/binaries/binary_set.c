/* The table of binaries, and which binary a mapping is of. */
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "kernel/live/record_clock.h"
#include "resolve/binaries/debuginfod.h"
#include "resolve/binaries/folder_index.h"
#include "resolve/binaries/leases.h"
#include "resolve/binaries/set_state.h"

enum {
	MAX_DESCRIPTORS = 8192
};

static struct error *check_folder(const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return error_errno("cannot read %s", path);
	return S_ISDIR(status.st_mode) ? NULL : error_new(ERR_USAGE, "%s is not a folder", path);
}

static struct error *parse_folder(const char *text, void *field)
{
	TRY(check_folder(text));
	return cli_parse_text(text, field);
}

static struct error *parse_folders(const char *text, void *field)
{
	TRY(check_folder(text));
	return cli_parse_texts(text, field);
}

static struct error *parse_debuginfod(const char *text, void *field)
{
	TRY(debuginfod_check());
	return cli_parse_flag(text, field);
}

const struct cli_option binary_search_options[] = {
	{ .name = "symfs",
	  .value = "DIR",
	  .parse = parse_folder,
	  .offset = offsetof(struct binary_search, symfs),
	  .help = "look for binaries under DIR, a copy of the recorded machine's root" },
	{ .name = "debug-dir",
	  .value = "DIR",
	  .parse = parse_folders,
	  .offset = offsetof(struct binary_search, debug_dirs),
	  .help = "look for debug files and unstripped binaries in DIR; may be repeated" },
	{ .name = "debuginfod",
	  .parse = parse_debuginfod,
	  .offset = offsetof(struct binary_search, debuginfod),
	  .help = "fetch missing files from the servers in DEBUGINFOD_URLS" },
	{ 0 },
};

static bool is_guest(unsigned cpumode)
{
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

static struct hash_key listing_key(const char *path, bool in_guest)
{
	return hash_key_with(hash_key_of(path, strlen(path)), in_guest);
}

struct binary_set *binary_set_create(const struct trace_info *info,
				     const struct binary_search *search)
{
	struct binary_set *set = NEW(struct binary_set);
	set->info = info;
	set->search = search;
	set->origin = origin_of(info);
	set->debug_dirs = folder_index_create(&search->debug_dirs);
	set->descriptors_left = MIN(getdtablesize() / 2, MAX_DESCRIPTORS);
	pthread_mutex_init(&set->lock, NULL);
	pthread_mutex_init(&set->pin_lock, NULL);
	for (size_t i = 0; i < info->build_ids.count; i++) {
		const struct listed_build_id *listed = &info->build_ids.items[i];
		struct hash_key key = listing_key(listed->path, is_guest(listed->cpumode));
		uint32_t *number = hash_map_slot(&set->listed_ids, key.wide, key.narrow);
		// Of two builds at one path, nothing says which a mapping is of.
		bool ambiguous =
			*number == UINT32_MAX ||
			(*number && !build_id_equal(&info->build_ids.items[*number - 1].build_id,
						    &listed->build_id));
		*number = ambiguous ? UINT32_MAX : i + 1;
	}
	return set;
}

void binary_destroy(struct binary *binary)
{
	struct binary_files *files = binary->files;
	if (files->code.image != files->pinned)
		elf_image_destroy(files->code.image);
	if (files->debug.image != files->pinned_debug)
		elf_image_destroy(files->debug.image);
	elf_image_destroy(files->pinned);
	elf_image_destroy(files->pinned_debug);
	vector_for_each(image, &files->related)
		elf_image_destroy(*image);
	vector_deinit(&files->related);
	free(files->code_rejection);
	free(files->debug_rejection);
	binary_set_close_descriptor(files->set, files->pinned_dump);
	for (size_t i = 0; i < ARRAY_SIZE(files->jit_files); i++)
		binary_set_close_descriptor(files->set, files->jit_files[i]);
	string_pool_deinit(&files->code_read);
	hash_map_deinit(&files->code_read_ids);
	pthread_mutex_destroy(&files->lock);
	free(files);
	free((char *)binary->file.path);
	free((char *)binary->reference_symbol);
	free(binary);
}

void binary_set_destroy(struct binary_set *set)
{
	if (!set)
		return;
	leases_destroy(set->leases);
	buffer_deinit(&set->rewritten);
	vector_for_each(image, &set->spare_images)
		elf_image_destroy(*image);
	vector_deinit(&set->spare_images);
	vector_for_each(entry, &set->binaries.entries)
		binary_destroy(entry->item);
	id_table_deinit(&set->binaries);
	hash_map_deinit(&set->used_versions);
	vector_for_each(process, &set->jit_processes) {
		if (process->owns_tmp)
			file_close_at(&process->tmp);
		file_close_at(&process->last_map);
	}
	vector_deinit(&set->jit_processes);
	vector_deinit(&set->left_maps);
	hash_map_deinit(&set->left_map_ids);
	hash_map_deinit(&set->jit_process_ids);
	hash_map_deinit(&set->ids);
	hash_map_deinit(&set->member_ids);
	vector_deinit(&set->members);
	hash_map_deinit(&set->parents);
	hash_map_deinit(&set->older_parents);
	hash_map_deinit(&set->listed_ids);
	folder_index_destroy(set->debug_dirs);
	pthread_mutex_destroy(&set->pin_lock);
	pthread_mutex_destroy(&set->lock);
	free(set);
}

static void take_listed_build_id(const struct binary_set *set, struct binary *binary)
{
	bool compat = binary->kind == BINARY_VDSO && binary->file.generation == COMPAT_VDSO;
	struct hash_key key =
		listing_key(compat ? "[vdso32]" : binary->file.path, binary->in_guest);
	uint32_t number = hash_map_get(&set->listed_ids, key.wide, key.narrow);
	if (number && number != UINT32_MAX)
		binary->file.build_id = set->info->build_ids.items[number - 1].build_id;
}

static struct binary *new_binary(struct binary_set *set, const struct binary *pattern)
{
	struct binary *binary = mem_copy(pattern, sizeof(*pattern));
	binary->id = ++set->last_id;
	binary->file.path = mem_strdup(pattern->file.path);
	if (pattern->reference_symbol)
		binary->reference_symbol = mem_strdup(pattern->reference_symbol);
	binary->files = NEW(struct binary_files);
	*binary->files = (struct binary_files){ .set = set,
						.code_offset = NO_CODE_OFFSET,
						.pinned_dump = -1,
						.lock = PTHREAD_MUTEX_INITIALIZER,
						.build_id = binary->file.build_id,
						.jit_files = { -1, -1, -1 } };
	return id_table_add(&set->binaries, binary->id, binary);
}

static uint64_t recorder_now(const struct binary_set *set)
{
	return record_clock_now_ns(set->info->events.all.items[0]->attr.clockid);
}

struct binary *binary_set_add(struct binary_set *set, const struct binary *pattern)
{
	struct binary wanted = *pattern;
	if (!wanted.file.build_id.size && set->listed_ids.count)
		take_listed_build_id(set, &wanted);
	struct hash_key key = binary_key(&wanted);

	pthread_mutex_lock(&set->lock);
	uint32_t *id = hash_map_slot(&set->ids, key.wide, key.narrow);
	if (!*id) {
		struct binary *added = new_binary(set, &wanted);
		added->files->has_listed_id =
			wanted.file.build_id.size != pattern->file.build_id.size;
		*id = added->id;
	}
	struct binary *binary = id_table_get(&set->binaries, *id);
	if (set->recording) {
		binary->files->sought_time = recorder_now(set);
		binary->files->has_expired = false;
	}
	pthread_mutex_unlock(&set->lock);
	return binary;
}

uint64_t binary_set_wall_ns(const struct binary_set *set, uint64_t time)
{
	if (time == NO_TIME)
		return 0;
	if (!set->recording)
		return set->origin.clock_zero_ns ? set->origin.clock_zero_ns + time : 0;
	// The clocks may have moved apart since the start, as they do while the machine sleeps.
	uint64_t age_ns = recorder_now(set) - time;
	return clock_now_ns(CLOCK_REALTIME) - age_ns;
}

void binary_note_mapping(struct binary *binary, uint64_t time)
{
	struct binary_files *files = binary->files;
	if (!files->mapped_ns)
		files->mapped_ns = binary_set_wall_ns(files->set, time);
}

bool jit_process_may_be(const struct binary *binary, const struct process_status *status)
{
	const struct binary_set *set = binary->files->set;
	uint64_t program_ns = binary_set_wall_ns(set, binary->file.generation);
	// A millisecond allows for the clocks being read one after another.
	return status->started_ns <= (program_ns ? program_ns + NS_PER_MS : set->origin.written_ns);
}

bool jit_process_find(const struct binary *binary, struct jit_process *process)
{
	struct binary_set *set = binary->files->set;
	const struct jit_process *found = NULL;
	pthread_mutex_lock(&set->lock);
	for (uint32_t id = hash_map_get(&set->jit_process_ids, binary->file.inode, 0); id;
	     id = found->earlier_id) {
		const struct jit_process *next = &set->jit_processes.items[id - 1];
		if (next->replaced_time && next->replaced_time <= binary->file.generation)
			break;
		found = next;
	}
	if (found)
		*process = *found;
	pthread_mutex_unlock(&set->lock);
	return found && jit_process_may_be(binary, &process->status);
}

static struct binary *add_kernel_mapping(struct binary_set *set, const struct mmap_record *mmap,
					 struct binary *pattern)
{
	const char *path = mmap->file.path, *bracket = strchr(path, ']');
	pattern->start = mmap->start;
	pattern->size = mmap->size;
	AUTO_FREE char *name = NULL;
	if (bracket && (text_starts_with(path, "[kernel.kallsyms") ||
			text_starts_with(path, "[guest.kernel.kallsyms"))) {
		pattern->kind = BINARY_KERNEL;
		pattern->file.path = name = mem_strndup(path, bracket + 1 - path);
		if (bracket[1] && mmap->file_offset) {
			pattern->reference_symbol = bracket + 1;
			pattern->reference_address = mmap->file_offset;
		}
	} else {
		pattern->kind = *path == '/' || *path == '[' ? BINARY_MODULE : BINARY_ANONYMOUS;
	}
	return binary_set_add(set, pattern);
}

/** The record alone decides, so that every reader of a trace agrees with its recorder. */
static bool is_plain_memory(const struct mmap_record *mmap)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero",	 "/anon_hugepage",
						"/SYSV",  "/dev/ashmem", "[heap]",
						"[stack", "[anon" };
	const char *path = mmap->file.path;
	if (mmap->file.build_id.size)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_starts_with(path, prefixes[i]))
			return true;
	// A loader maps an ELF file privately. A JIT shares its memory with a writable view.
	return !*path || (mmap->flags & MAP_HUGETLB) ||
	       (text_starts_with(path, "/memfd:") && !(mmap->flags & MAP_PRIVATE));
}

bool mmap_is_memory(const struct mmap_record *mmap)
{
	return is_plain_memory(mmap) || text_starts_with(mmap->file.path, "/memfd:");
}

static bool has_64_bit_kernel(const struct trace_info *info)
{
	return info->arch && (strstr(info->arch, "64") || !strcmp(info->arch, "s390x"));
}

struct binary *binary_set_add_mapped(struct binary_set *set, const struct mmap_record *mmap,
				     unsigned cpumode)
{
	struct binary pattern = { .file = mmap->file, .in_guest = is_guest(cpumode) };
	if (cpumode == PERF_RECORD_MISC_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		return add_kernel_mapping(set, mmap, &pattern);

	const char *path = mmap->file.path;
	bool executable = mmap->prot & PROT_EXEC, plain = is_plain_memory(mmap);
	if (plain && executable)
		return NULL;
	if (!strcmp(path, "[vdso]")) {
		pattern.kind = BINARY_VDSO;
		if (mmap->start <= UINT32_MAX && has_64_bit_kernel(set->info))
			pattern.file.generation = COMPAT_VDSO;
	} else if (plain || *path == '[' || text_starts_with(path, "//")) {
		pattern.kind = BINARY_ANONYMOUS;
		pattern.file = (struct file_identity){ .path = path };
	}
	struct binary *binary = binary_set_add(set, &pattern);
	_Atomic uint64_t *code_offset = &binary->files->code_offset;
	if (executable && (*code_offset == NO_CODE_OFFSET || mmap->file_offset > *code_offset))
		*code_offset = mmap->file_offset;
	return binary;
}
