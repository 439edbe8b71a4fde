#include "resolve/archive/hit_names.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/id_table.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/binaries/expiry.h"
#include "resolve/symbols/jit_table.h"

/** Keeps a group far below the size of a block. */
enum {
	GROUP_ENTRIES = 2048
};

struct hit_binary {
	struct binary *binary; // held
	struct arena arena;
	struct hash_map addresses, written;
	VECTOR(struct code_location *) locations; // in order of first hit
	size_t functions_done, sources_done;
	struct wanted_code wanted; // for a BINARY_JIT
	uint64_t jit_bytes;	   // the size of its JIT files when they were last read
};

struct hit_names {
	struct symbolizer *symbolizer;
	struct xtr_writer *writer;
	uint64_t since;
	struct namer *namer;
	struct id_table by_id;
	VECTOR(struct hit_binary *) binaries; // in order of first hit
	VECTOR(char *) errors;		      // of binaries that were released
	struct hash_map known_errors;

	// What the next groups will hold.
	VECTOR(const struct function *) functions;
	VECTOR(struct located_source) sources;
};

struct hit_names *hit_names_create(struct symbolizer *symbolizer, struct xtr_writer *writer,
				   uint64_t since)
{
	struct hit_names *names = NEW(struct hit_names);
	names->symbolizer = symbolizer;
	names->writer = writer;
	names->since = since;
	names->namer = namer_create(symbolizer);
	return names;
}

static void hit_binary_destroy(struct hit_binary *hit)
{
	binary_release(hit->binary);
	arena_deinit(&hit->arena);
	hash_map_deinit(&hit->addresses);
	hash_map_deinit(&hit->written);
	vector_deinit(&hit->locations);
	vector_deinit(&hit->wanted.all);
	vector_deinit(&hit->wanted.fresh);
	free(hit);
}

void hit_names_destroy(struct hit_names *names)
{
	if (!names)
		return;
	namer_destroy(names->namer);
	vector_for_each(hit, &names->binaries)
		hit_binary_destroy(*hit);
	vector_deinit(&names->binaries);
	vector_deinit(&names->functions);
	vector_deinit(&names->sources);
	id_table_deinit(&names->by_id);
	vector_for_each(error, &names->errors)
		free(*error);
	vector_deinit(&names->errors);
	hash_map_deinit(&names->known_errors);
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
	struct hit_binary *hit = id_table_get(&names->by_id, binary->id);
	if (!hit) {
		hit = id_table_add(&names->by_id, binary->id, NEW(struct hit_binary));
		hit->binary = binary;
		hit->wanted.since = names->since;
		binary_hold(binary);
		vector_push(&names->binaries, hit);
	}
	if (!is_new(&hit->addresses, (struct hash_key){ address }))
		return;
	struct code_location *location =
		ARENA_NEW(&hit->arena, struct code_location, binary, address);
	vector_push(&hit->locations, location);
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

/** JIT code is told apart by what it says, since it may be read more than once. */
static struct hash_key function_key(const struct hit_binary *hit, const struct function *function)
{
	if (hit->binary->kind != BINARY_JIT)
		return (struct hash_key){ (uintptr_t)function };
	return jit_function_key(function);
}

static void gather_function(struct hit_names *names, struct hit_binary *hit,
			    const struct function *function)
{
	if (function && is_new(&hit->written, function_key(hit, function)))
		vector_push(&names->functions, function);
}

struct jit_visit {
	struct hit_binary *hit;
	const struct code_location *location;
	VECTOR(const struct function *) found;
};

static void visit_jit_function(void *context, const struct function *function)
{
	struct jit_visit *visit = context;
	struct hash_key key = hash_key_with(jit_function_key(function), visit->location->address);
	if (is_new(&visit->hit->written, key))
		vector_push(&visit->found, function);
}

static uint64_t size_of_jit_files(struct binary *binary)
{
	uint64_t bytes = 0;
	for (enum jit_file which = 0; which < JIT_FILE_KINDS; which++) {
		struct stat status;
		const char *refusal; // the symbolizer reports it
		AUTO_CLOSE int fd = binary_open_jit_file(binary, which, &refusal);
		bytes += fd < 0 || fstat(fd, &status) ? 0 : status.st_size;
	}
	return bytes;
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/** Returns whether any address is fresh. */
static bool update_wanted(struct hit_binary *hit)
{
	struct wanted_code *wanted = &hit->wanted;
	size_t old = wanted->all.count;
	wanted->fresh.count = 0;
	for (size_t i = old; i < hit->locations.count; i++) {
		vector_push(&wanted->fresh, hit->locations.items[i]->address);
		vector_push(&wanted->all, 0);
	}
	vector_sort(&wanted->fresh, compare_addresses);
	uint64_t *all = wanted->all.items;
	for (size_t fresh = wanted->fresh.count; fresh;) {
		uint64_t *last = &all[old + fresh - 1];
		bool is_old = old && all[old - 1] > wanted->fresh.items[fresh - 1];
		*last = is_old ? all[--old] : wanted->fresh.items[--fresh];
	}
	return wanted->fresh.count;
}

/**
 * A runtime may announce code long after running it, so the samples' times cannot pick among the
 * functions at an address yet. All are stored, and the reader picks.
 */
static void gather_jit_names(struct hit_names *names, struct hit_binary *hit)
{
	uint64_t bytes = size_of_jit_files(hit->binary);
	bool has_grown = bytes != hit->jit_bytes;
	hit->jit_bytes = bytes;
	if (update_wanted(hit) || has_grown) {
		symbolizer_jit_refresh(names->symbolizer, hit->binary, &hit->wanted);
		if (has_grown || size_of_jit_files(hit->binary) != bytes)
			hit->functions_done = 0;
	}
	struct jit_visit visit = { hit };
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
			gather_function(names, hit, *function);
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
	vector_for_each(each, &names->binaries) {
		struct hit_binary *hit = *each;
		if (hit->binary->kind == BINARY_JIT)
			gather_jit_names(names, hit);
		else
			for (size_t i = hit->functions_done; i < hit->locations.count; i++)
				gather_function(
					names, hit,
					symbolizer_function(names->symbolizer, hit->binary,
							    hit->locations.items[i]->address));
		hit->functions_done = hit->locations.count;
		// Whether the binary has lines is for now a matter of timing.
		if (names->functions.count || names->sources.count)
			write_groups(names, hit->binary, NAMES_FUNCTIONS);
	}
}

static void write_sources(struct hit_names *names, struct hit_binary *hit, bool even_none)
{
	for (; hit->sources_done < hit->locations.count; hit->sources_done++) {
		const struct code_location *location = hit->locations.items[hit->sources_done];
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

void hit_names_write_ready_sources(struct hit_names *names)
{
	vector_for_each(hit, &names->binaries)
		write_sources(names, *hit, false);
}

static void gather_error(struct hit_names *names, struct binary *binary)
{
	const char *error = symbolizer_report(names->symbolizer, binary).debug_error;
	if (!error)
		return;
	char *text = debug_error_describe(binary->file.path, error);
	if (is_new(&names->known_errors, hash_key_of(text, strlen(text))))
		vector_push(&names->errors, text);
	else
		free(text);
}

void hit_names_release_expired(struct hit_names *names)
{
	size_t kept = 0;
	vector_for_each(each, &names->binaries) {
		struct hit_binary *hit = *each;
		if (!binary_has_expired(hit->binary) || !namer_forget(names->namer, hit->binary)) {
			names->binaries.items[kept++] = hit;
			continue;
		}
		write_sources(names, hit, true);
		gather_error(names, hit->binary);
		hit_binary_destroy(id_table_remove(&names->by_id, hit->binary->id));
	}
	names->binaries.count = kept;
}

void hit_names_note_errors(struct hit_names *names, note_fn *note)
{
	vector_for_each(hit, &names->binaries)
		gather_error(names, (*hit)->binary);
	vector_for_each(error, &names->errors)
		note("%s", *error);
}

bool hit_names_finish(struct hit_names *names, progress_fn *progress,
		      struct cancellation cancellation)
{
	bool finished = namer_finish(names->namer, progress, cancellation);
	vector_for_each(hit, &names->binaries)
		write_sources(names, *hit, finished);
	return finished;
}
