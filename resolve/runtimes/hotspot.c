#include "resolve/runtimes/hotspot.h"

#include <errno.h>

#include "kernel/live/proc.h"
#include "kernel/live/record_clock.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/binaries/expiry.h"
#include "resolve/runtimes/elf_exports.h"
#include "resolve/runtimes/hotspot_frames.h"
#include "resolve/runtimes/timed_reader.h"

enum {
	CACHE_BITS = 11,
	MOST_ATTEMPTS = 16, // to read a JVM's layout
	MOST_STRANGERS = 1 << 16,
};

/** A JVM that has had no sample for this long is forgotten, if it has ended. */
#define IDLE_NS (2000 * NS_PER_MS)

struct jvm {
	uint32_t process_id;
	uint64_t program_time;
	int32_t pid;
	int clock;
	struct binary *library; // held
	uint64_t exports[HOTSPOT_EXPORT_COUNT];
	enum hotspot_verdict verdict;
	unsigned attempts;

	struct timed_reader *reader;
	struct remote_memory memory;
	struct hotspot_layout layout;
	struct hotspot_methods methods;
	struct hotspot_code code;
};

struct hotspot {
	struct runtime_services services;
	VECTOR(struct jvm *) jvms;
	struct hash_map strangers; // mappings of code in processes that have no JVM
	struct hash_map noted;	   // libraries about which the user was told
};

static void *create(const struct runtime_services *services)
{
	struct hotspot *hotspot = NEW(struct hotspot);
	hotspot->services = *services;
	return hotspot;
}

static void jvm_destroy(struct jvm *jvm)
{
	hotspot_code_deinit(&jvm->code);
	hotspot_methods_deinit(&jvm->methods);
	remote_memory_deinit(&jvm->memory);
	timed_reader_destroy(jvm->reader);
	binary_release(jvm->library);
	free(jvm);
}

static void destroy(void *state)
{
	struct hotspot *hotspot = state;
	vector_for_each(jvm, &hotspot->jvms)
		jvm_destroy(*jvm);
	vector_deinit(&hotspot->jvms);
	hash_map_deinit(&hotspot->strangers);
	hash_map_deinit(&hotspot->noted);
	free(hotspot);
}

static bool is_library(const char *path)
{
	return strstr(path, "/libjvm.so");
}

static int read_page(void *context, uint64_t address, uint8_t *bytes, uint64_t *time)
{
	struct jvm *jvm = context;
	*time = record_clock_now_ns(jvm->clock);
	return timed_reader_read(jvm->reader, address, bytes, REMOTE_PAGE_SIZE);
}

static void forget_ended(void *state, uint64_t time)
{
	struct hotspot *hotspot = state;
	size_t kept = 0;
	vector_for_each(jvm, &hotspot->jvms)
		if ((*jvm)->memory.time + IDLE_NS < time && !proc_exists((*jvm)->pid))
			jvm_destroy(*jvm);
		else
			hotspot->jvms.items[kept++] = *jvm;
	hotspot->jvms.count = kept;
}

static struct jvm *add_jvm(struct hotspot *hotspot, const struct process *process,
			   const struct mapping *library)
{
	struct jvm *jvm = NEW(struct jvm);
	*jvm = (struct jvm){
		process->id,
		process->program_time,
		process->pid,
		hotspot->services.clock,
		library->binary,
		.reader = timed_reader_create(process->pid),
		.memory = { { read_page, jvm }, CACHE_BITS },
		.methods = { &jvm->layout, &jvm->memory, hotspot->services.names },
		.code.methods = &jvm->methods,
	};
	binary_hold(jvm->library);
	// One that started in the recording had made no collection by its first sample.
	jvm->methods.collections.is_counted = library->time != NO_TIME;
	const struct elf_image *image = binary_image(library->binary);
	uint64_t bias = 0;
	if (image && elf_load_bias(image, library->start, library->file_offset, &bias))
		elf_find_exports(image, hotspot_export_names, HOTSPOT_EXPORT_COUNT, jvm->exports);
	for (size_t i = 0; i < HOTSPOT_EXPORT_COUNT; i++) {
		if (!jvm->exports[i])
			jvm->verdict = HOTSPOT_UNKNOWN;
		jvm->exports[i] += bias;
	}
	vector_push(&hotspot->jvms, jvm);
	return jvm;
}

/** A JVM's library is mapped before its code cache, so one search for each mapping will do. */
static struct jvm *find_jvm(struct hotspot *hotspot, const struct process *process,
			    uint64_t address)
{
	vector_for_each(jvm, &hotspot->jvms)
		if ((*jvm)->process_id == process->id &&
		    (*jvm)->program_time == process->program_time)
			return *jvm;
	const struct mapping *code = address_space_find(&process->space, address);
	if (!code || code->binary->kind != BINARY_JIT)
		return NULL;
	uint64_t key = hash_mix(code->start, process->program_time);
	if (hash_map_get(&hotspot->strangers, key, process->id))
		return NULL;
	for (const struct mapping *m = address_space_above(&process->space, 0); m;
	     m = address_space_above(&process->space, m->start + 1))
		if (m->executable && m->binary->kind == BINARY_FILE &&
		    is_library(m->binary->file.path))
			return add_jvm(hotspot, process, m);
	if (hotspot->strangers.count == MOST_STRANGERS)
		hash_map_clear(&hotspot->strangers);
	hash_map_set(&hotspot->strangers, key, process->id, true);
	return NULL;
}

static void note_failure(struct hotspot *hotspot, const struct jvm *jvm)
{
	int error = jvm->memory.error;
	if ((jvm->verdict != HOTSPOT_UNKNOWN && (!error || error == ESRCH)) ||
	    hash_map_get(&hotspot->noted, error, jvm->library->id))
		return;
	hash_map_set(&hotspot->noted, error, jvm->library->id, true);
	if (jvm->verdict == HOTSPOT_UNKNOWN)
		hotspot->services.note(
			"%s gets native frames only: Java's are read in " HOTSPOT_VERSIONS_TEXT
			" on x86-64 and arm64",
			jvm->library->file.path);
	else
		hotspot->services.note("process %d gets no Java frames: cannot read its memory: %s",
				       jvm->pid, strerror(error));
}

static bool step(void *state, const struct process *process, uint64_t time, struct walk *walk,
		 struct generated_frame *frame)
{
	struct hotspot *hotspot = state;
	struct jvm *jvm = find_jvm(hotspot, process, walk_pc(walk));
	if (!jvm)
		return false;
	jvm->memory.time = time;
	jvm->code.arch = walk->arch;
	if (walk->arch != &x86_64_architecture && walk->arch != &aarch64_architecture)
		jvm->verdict = HOTSPOT_UNKNOWN;
	if (jvm->verdict == HOTSPOT_UNREAD && jvm->attempts < MOST_ATTEMPTS) {
		jvm->attempts++;
		jvm->verdict = hotspot_layout_read(&jvm->layout, &jvm->memory, jvm->exports);
	}
	note_failure(hotspot, jvm);
	if (jvm->verdict != HOTSPOT_KNOWN || !hotspot_code_contains(&jvm->code, walk_pc(walk)))
		return false;
	hotspot_watch_unloading(&jvm->methods, time);
	frame->end = hotspot_step(&jvm->code, walk, &frame->word);
	return true;
}

const struct runtime hotspot_runtime = { create, destroy, forget_ended, .is_read_later = is_library,
					 .step = step };
