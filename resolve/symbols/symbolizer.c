#include "resolve/symbols/symbolizer.h"

#include <pthread.h>

#include "base/id_table.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/symbols/demangle.h"
#include "resolve/symbols/jit_symbols.h"
#include "resolve/symbols/local_symbols.h"
#include "resolve/symbols/runtime_names.h"
#include "resolve/symbols/stored_symbols.h"

/* Where one binary's names come from. */
struct binary_names {
	struct binary *binary;
	struct function whole;	     // of a BINARY_KSYMBOL
	struct local_symbols *local; // NULL if this machine is not asked
	bool reads_jit_files;
	struct runtime_names *runtime; // or NULL

	pthread_mutex_t lock; // for the rest
	struct stored_symbols stored;
	struct jit_symbols jit;
};

struct symbolizer {
	const struct trace_info *info;
	const struct name_store *store;
	bool seeks_better_names;
	enum source_detail detail;
	struct kernel_symbols *kernel;
	struct runtime_names *runtime_names;

	pthread_mutex_t lock;	  // for the rest
	struct id_table binaries; // of struct binary_names
	struct arena arena;
};

struct symbolizer *symbolizer_create(const struct trace_info *info, const struct name_store *stored,
				     const struct binary_search *search, enum source_detail detail)
{
	struct symbolizer *symbolizer = NEW(struct symbolizer);
	symbolizer->info = info;
	symbolizer->store = stored;
	symbolizer->detail = detail;
	symbolizer->seeks_better_names =
		search->symfs || search->debug_dirs.count || search->debuginfod;
	symbolizer->kernel = kernel_symbols_create(info, "");
	symbolizer->runtime_names = runtime_names_create();
	pthread_mutex_init(&symbolizer->lock, NULL);
	return symbolizer;
}

static void binary_names_destroy(struct binary_names *names)
{
	if (!names)
		return;
	local_symbols_destroy(names->local);
	stored_symbols_deinit(&names->stored);
	jit_symbols_deinit(&names->jit);
	pthread_mutex_destroy(&names->lock);
	free(names);
}

void symbolizer_forget(struct symbolizer *symbolizer, const struct binary *binary)
{
	pthread_mutex_lock(&symbolizer->lock);
	struct binary_names *names = id_table_remove(&symbolizer->binaries, binary->id);
	pthread_mutex_unlock(&symbolizer->lock);
	binary_names_destroy(names);
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vector_for_each(entry, &symbolizer->binaries.entries)
		binary_names_destroy(entry->item);
	id_table_deinit(&symbolizer->binaries);
	arena_deinit(&symbolizer->arena);
	kernel_symbols_destroy(symbolizer->kernel);
	runtime_names_destroy(symbolizer->runtime_names);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer);
}

struct runtime_names *symbolizer_runtime_names(struct symbolizer *symbolizer)
{
	return symbolizer->runtime_names;
}

static bool found_something(const struct stored_names *stored)
{
	return stored && (stored->quality >= NAMES_EXPORTS_ONLY || stored->functions.count);
}

static struct binary_names *choose_sources(struct symbolizer *symbolizer, struct binary *binary)
{
	struct binary_names *names = NEW(struct binary_names);
	names->binary = binary;
	pthread_mutex_init(&names->lock, NULL);
	if (binary->kind == BINARY_ANONYMOUS)
		return names;
	if (binary->kind == BINARY_KSYMBOL) {
		names->whole = (struct function){ binary->start, binary->size };
		names->whole.name = name_copy(&symbolizer->arena, binary->file.path, SIZE_MAX);
		return names;
	}

	if (symbolizer->store)
		names->stored.names = name_store_find(symbolizer->store, &binary->file);
	if (names->stored.names)
		binary_note_build_id(binary, &names->stored.names->build_id);
	bool is_stored = found_something(names->stored.names);
	if (binary->kind == BINARY_JIT)
		names->reads_jit_files = !is_stored;
	else if (binary->kind == BINARY_RUNTIME)
		names->runtime = symbolizer->store ? NULL : symbolizer->runtime_names;
	else if (!is_stored || symbolizer->seeks_better_names)
		names->local = local_symbols_create(binary, symbolizer->kernel, symbolizer->detail);
	return names;
}

static struct binary_names *names_of(struct symbolizer *symbolizer, struct binary *binary)
{
	pthread_mutex_lock(&symbolizer->lock);
	struct binary_names *names = id_table_get(&symbolizer->binaries, binary->id)
					     ?: id_table_add(&symbolizer->binaries, binary->id,
							     choose_sources(symbolizer, binary));
	pthread_mutex_unlock(&symbolizer->lock);
	return names;
}

const struct function *symbolizer_function(struct symbolizer *symbolizer, struct binary *binary,
					   uint64_t address)
{
	struct binary_names *names = names_of(symbolizer, binary);
	if (binary->kind == BINARY_KSYMBOL)
		return &names->whole;
	if (names->runtime)
		return runtime_names_function(names->runtime, address);

	const struct function *local = NULL;
	if (names->local) {
		local = local_symbols_function(names->local, address);
		struct build_id unused;
		if (local && local_symbols_quality(names->local, &unused) >= NAMES_FUNCTIONS)
			return local;
	}
	pthread_mutex_lock(&names->lock);
	const struct function *stored = stored_symbols_find(&names->stored, address);
	pthread_mutex_unlock(&names->lock);
	return stored ?: local;
}

/* Call it with the binary's lock. */
static struct jit_table *jit_table_of(const struct symbolizer *symbolizer,
				      struct binary_names *names)
{
	if (!names->reads_jit_files)
		return stored_symbols_jit(&names->stored);
	if (names->jit.quality == NAMES_NOT_SOUGHT ||
	    names->jit.knew_of_dump != binary_has_jit_dump(names->binary))
		jit_symbols_refresh(&names->jit, names->binary, symbolizer->info, NULL);
	return &names->jit.table;
}

static const struct jit_code *find_jit_code(const struct symbolizer *symbolizer,
					    struct binary_names *names, uint64_t address,
					    uint64_t time, uint64_t *until)
{
	pthread_mutex_lock(&names->lock);
	const struct jit_code *code =
		jit_table_find(jit_table_of(symbolizer, names), address, time, until);
	pthread_mutex_unlock(&names->lock);
	return code;
}

const struct source *symbolizer_source(struct symbolizer *symbolizer, struct binary *binary,
				       uint64_t address, uint64_t jit_time)
{
	struct binary_names *names = names_of(symbolizer, binary);
	if (names->runtime)
		return runtime_names_source(names->runtime, address);
	if (names->reads_jit_files) {
		uint64_t until;
		const struct jit_code *code =
			find_jit_code(symbolizer, names, address, jit_time, &until);
		return code && code->function.time == jit_time ? jit_code_source(code, address)
							       : NULL;
	}
	const struct source *source =
		names->local ? local_symbols_source(names->local, address) : NULL;
	if (!source && names->stored.names)
		source = stored_names_find_source(names->stored.names, address, jit_time);
	return source;
}

unsigned symbolizer_source_shard(struct symbolizer *symbolizer, struct binary *binary,
				 uint64_t address)
{
	struct local_symbols *local = names_of(symbolizer, binary)->local;
	return local ? local_symbols_source_shard(local, address) : 0;
}

const struct function *symbolizer_jit_function(struct symbolizer *symbolizer, struct binary *binary,
					       uint64_t address, uint64_t time, uint64_t *until)
{
	const struct jit_code *code =
		find_jit_code(symbolizer, names_of(symbolizer, binary), address, time, until);
	return code ? &code->function : NULL;
}

static void note_untimed(void *context, const struct function *function)
{
	*(bool *)context |= function->time == NO_TIME;
}

const struct function *symbolizer_inherited_function(struct symbolizer *symbolizer,
						     struct binary **binary, uint64_t address)
{
	struct binary *heir = *binary;
	for (unsigned depth = 0; heir->forked_from && depth < MAX_JIT_ANCESTORS; depth++) {
		bool is_ambiguous = false;
		symbolizer_jit_history(symbolizer, heir, address, note_untimed, &is_ambiguous);
		if (is_ambiguous)
			break;
		uint64_t until, fork_time = heir->file.generation;
		heir = heir->forked_from;
		const struct function *function =
			symbolizer_jit_function(symbolizer, heir, address, fork_time, &until);
		if (function) {
			*binary = heir;
			return function;
		}
	}
	return NULL;
}

void symbolizer_jit_refresh(struct symbolizer *symbolizer, struct binary *binary,
			    const struct wanted_code *wanted)
{
	struct binary_names *names = names_of(symbolizer, binary);
	pthread_mutex_lock(&names->lock);
	if (names->reads_jit_files)
		jit_symbols_refresh(&names->jit, binary, symbolizer->info, wanted);
	pthread_mutex_unlock(&names->lock);
}

void symbolizer_jit_history(struct symbolizer *symbolizer, struct binary *binary, uint64_t address,
			    void (*visit)(void *context, const struct function *function),
			    void *context)
{
	// The visitor runs without the lock, so that it may ask for sources.
	struct binary_names *names = names_of(symbolizer, binary);
	struct jit_history history = { 0 };
	pthread_mutex_lock(&names->lock);
	jit_table_history(jit_table_of(symbolizer, names), address, &history);
	pthread_mutex_unlock(&names->lock);
	vector_for_each(function, &history.functions)
		visit(context, *function);
	vector_deinit(&history.functions);
}

struct binary_report symbolizer_report(struct symbolizer *symbolizer, struct binary *binary)
{
	struct binary_names *names = names_of(symbolizer, binary);
	pthread_mutex_lock(&names->lock);
	struct binary_report report = { names->jit.quality,
					.debug_error =
						names->jit.dump.error ?: names->jit.file_error };
	pthread_mutex_unlock(&names->lock);
	if (binary->kind == BINARY_KSYMBOL)
		report.quality = NAMES_FUNCTIONS;
	if (names->runtime)
		report.quality = NAMES_LINES;
	if (binary_perf_map_was_reused(binary))
		report = (struct binary_report){ NAMES_WRONG_FILE,
						 .debug_error = PERF_MAP_OF_SUCCESSOR };
	if (names->local) {
		report.quality = local_symbols_quality(names->local, &report.build_id);
		report.debug_error = local_symbols_debug_error(names->local);
	}

	// Why the recorder found nothing says more than why this machine did.
	const struct stored_names *stored = names->stored.names;
	if (stored && !report.debug_error && report.quality < NAMES_LINES)
		report.debug_error = stored->debug_error;
	if (stored && stored->quality != NAMES_NOT_SOUGHT &&
	    (stored->quality > report.quality || report.quality < NAMES_EXPORTS_ONLY))
		report.quality = stored->quality;
	if (stored && stored->build_id.size)
		report.build_id = stored->build_id;
	if (binary->file.build_id.size)
		report.build_id = binary->file.build_id;
	return report;
}
