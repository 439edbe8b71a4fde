#include "resolve/archive/hit_names.h"

#include <sys/stat.h>

#include "base/file.h"
#include "resolve/binaries/binary_file.h"

/** Keeps a group far below the size of a block. */
enum {
	GROUP_ENTRIES = 2048
};

struct hit_binary {
	struct binary *binary;
	VECTOR(struct code_location *) locations; // in order of first hit
	size_t functions_done, sources_done;
	uint64_t jit_bytes; // the size of its JIT files when they were last read
};

struct hit_names {
	struct symbolizer *symbolizer;
	struct xtr_writer *writer;
	struct namer *namer;
	struct arena arena;
	struct hash_map binary_ids, locations, written;
	VECTOR(struct hit_binary) binaries; // in order of first hit

	// What the next groups will hold.
	VECTOR(const struct function *) functions;
	VECTOR(struct located_source) sources;
};

struct hit_names *hit_names_create(struct symbolizer *symbolizer, struct xtr_writer *writer)
{
	struct hit_names *names = NEW(struct hit_names);
	names->symbolizer = symbolizer;
	names->writer = writer;
	names->namer = namer_create(symbolizer);
	return names;
}

void hit_names_destroy(struct hit_names *names)
{
	if (!names)
		return;
	namer_destroy(names->namer);
	vector_for_each(hit, &names->binaries)
		vector_deinit(&hit->locations);
	vector_deinit(&names->binaries);
	vector_deinit(&names->functions);
	vector_deinit(&names->sources);
	hash_map_deinit(&names->binary_ids);
	hash_map_deinit(&names->locations);
	hash_map_deinit(&names->written);
	arena_deinit(&names->arena);
	free(names);
}

static bool is_new(struct hash_map *set, struct hash_key key)
{
	uint32_t *present = hash_map_slot(set, key.wide, key.narrow);
	bool was_absent = !*present;
	*present = true;
	return was_absent;
}

void hit_names_add(struct hit_names *names, struct binary *binary, uint64_t address)
{
	if (!is_new(&names->locations, (struct hash_key){ address, binary->id }))
		return;
	uint32_t *id = hash_map_slot(&names->binary_ids, binary->id, 0);
	if (!*id) {
		vector_push(&names->binaries, (struct hit_binary){ .binary = binary });
		*id = names->binaries.count;
	}
	struct code_location *location =
		ARENA_NEW(&names->arena, struct code_location, binary, address);
	vector_push(&names->binaries.items[*id - 1].locations, location);
	if (binary->kind != BINARY_JIT)
		namer_submit(names->namer, location, NAME_SOURCE);
}

void hit_names_add_inherited(struct hit_names *names, const struct binary *heir, uint64_t address)
{
	for (unsigned depth = 0; heir->forked_from && depth < MAX_JIT_ANCESTORS; depth++) {
		hit_names_add(names, heir->forked_from, address);
		heir = heir->forked_from;
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = *(const struct function *const *)left;
	const struct function *b = *(const struct function *const *)right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->time, b->time);
}

static int compare_sources(const void *left, const void *right)
{
	const struct located_source *a = left, *b = right;
	return COMPARE(a->address, b->address) ?: COMPARE(a->time, b->time);
}

/** Writes what was gathered, in one group at least. */
static void write_groups(struct hit_names *names, struct binary *binary, enum name_quality best)
{
	struct binary_report report = symbolizer_report(names->symbolizer, binary);
	vector_sort(&names->functions, compare_functions);
	vector_sort(&names->sources, compare_sources);
	struct name_group group = { &binary->file, report.build_id, MIN(report.quality, best),
				    .functions = names->functions.items,
				    .sources = names->sources.items };
	if (best == NAMES_LINES)
		group.debug_error = report.debug_error;
	for (;;) {
		group.function_count = MIN(names->functions.count, GROUP_ENTRIES);
		group.source_count = MIN(names->sources.count, GROUP_ENTRIES);
		xtr_writer_add_names(names->writer, &group);
		names->functions.count -= group.function_count;
		names->sources.count -= group.source_count;
		if (names->functions.count)
			group.functions += group.function_count;
		if (names->sources.count)
			group.sources += group.source_count;
		if (!names->functions.count && !names->sources.count)
			return;
	}
}

static void gather_function(struct hit_names *names, const struct function *function)
{
	if (function && is_new(&names->written, (struct hash_key){ (uintptr_t)function }))
		vector_push(&names->functions, function);
}

struct jit_visit {
	struct hit_names *names;
	const struct code_location *location;
	VECTOR(const struct function *) found;
};

static void visit_jit_function(void *context, const struct function *function)
{
	struct jit_visit *visit = context;
	struct hash_key key =
		hash_key_with((struct hash_key){ (uintptr_t)function }, visit->location->address);
	if (is_new(&visit->names->written, key))
		vector_push(&visit->found, function);
}

static uint64_t jit_file_size(struct binary *binary, enum jit_file which)
{
	struct stat status;
	const char *refusal; // the symbolizer reports it
	AUTO_CLOSE int fd = binary_open_jit_file(binary, which, &refusal);
	return fd < 0 || fstat(fd, &status) ? 0 : status.st_size;
}

/**
 * A runtime may announce code long after running it, so the samples' times cannot pick among the
 * functions at an address yet. All are stored, and the reader picks.
 */
static void gather_jit_names(struct hit_names *names, struct hit_binary *hit)
{
	uint64_t bytes = 0;
	for (enum jit_file which = 0; which < JIT_FILE_KINDS; which++)
		bytes += jit_file_size(hit->binary, which);
	if (bytes != hit->jit_bytes) {
		symbolizer_jit_refresh(names->symbolizer, hit->binary);
		hit->jit_bytes = bytes;
		hit->functions_done = 0;
	}
	struct jit_visit visit = { names };
	for (size_t i = hit->functions_done; i < hit->locations.count; i++) {
		visit.location = hit->locations.items[i];
		visit.found.count = 0;
		uint64_t address = visit.location->address;
		symbolizer_jit_history(names->symbolizer, hit->binary, address, visit_jit_function,
				       &visit);
		vector_for_each(function, &visit.found) {
			uint64_t time = (*function)->time;
			const struct source *source =
				symbolizer_source(names->symbolizer, hit->binary, address, time);
			gather_function(names, *function);
			if (source)
				vector_push(&names->sources,
					    (struct located_source){ address, time, source });
		}
	}
	vector_deinit(&visit.found);
	hit->sources_done = hit->locations.count;
}

void hit_names_write_functions(struct hit_names *names)
{
	namer_kick(names->namer);
	vector_for_each(hit, &names->binaries) {
		if (hit->binary->kind == BINARY_JIT)
			gather_jit_names(names, hit);
		else
			for (size_t i = hit->functions_done; i < hit->locations.count; i++)
				gather_function(names, symbolizer_function(
							       names->symbolizer, hit->binary,
							       hit->locations.items[i]->address));
		hit->functions_done = hit->locations.count;
		// Whether the binary has lines is for now a matter of timing.
		if (names->functions.count || names->sources.count)
			write_groups(names, hit->binary, NAMES_FUNCTIONS);
	}
}

static void write_sources(struct hit_names *names, bool even_none)
{
	vector_for_each(hit, &names->binaries) {
		for (; hit->sources_done < hit->locations.count; hit->sources_done++) {
			const struct code_location *location =
				hit->locations.items[hit->sources_done];
			if (!location->source_is_known)
				break;
			if (location->source)
				vector_push(&names->sources,
					    (struct located_source){ location->address, NO_TIME,
								     location->source });
		}
		if (names->sources.count || even_none)
			write_groups(names, hit->binary, NAMES_LINES);
	}
}

void hit_names_write_ready_sources(struct hit_names *names)
{
	write_sources(names, false);
}

void hit_names_note_errors(struct hit_names *names, note_fn *note)
{
	vector_for_each(hit, &names->binaries) {
		const char *error = symbolizer_report(names->symbolizer, hit->binary).debug_error;
		if (!error)
			continue;
		AUTO_FREE char *text = debug_error_describe(hit->binary->file.path, error);
		note("%s", text);
	}
}

bool hit_names_finish(struct hit_names *names, progress_fn *progress,
		      struct cancellation cancellation)
{
	bool finished = namer_finish(names->namer, progress, cancellation);
	write_sources(names, finished);
	return finished;
}
