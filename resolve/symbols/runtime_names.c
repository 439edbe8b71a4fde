#include "resolve/symbols/runtime_names.h"

#include <pthread.h>

#define FUNCTION_NUMBERS BIT(RUNTIME_PREFIX_SHIFT - RUNTIME_FUNCTION_SHIFT)
#define MOST_SITES BIT(RUNTIME_FUNCTION_SHIFT - RUNTIME_SITE_SHIFT)

struct runtime_function {
	struct function function;
	const char *file;
	VECTOR(const struct source *) sites; // the first has no line, and serves when they run out
};

struct runtime_names {
	pthread_mutex_t lock;
	struct string_pool strings;
	struct arena arena;
	VECTOR(struct runtime_function *) functions; // by id - 1
	struct hash_map function_ids;		     // by start
	struct hash_map site_numbers;		     // by the key of a source
};

struct runtime_names *runtime_names_create(void)
{
	struct runtime_names *names = NEW(struct runtime_names);
	pthread_mutex_init(&names->lock, NULL);
	return names;
}

void runtime_names_destroy(struct runtime_names *names)
{
	if (!names)
		return;
	vector_for_each(function, &names->functions)
		vector_deinit(&(*function)->sites);
	vector_deinit(&names->functions);
	hash_map_deinit(&names->function_ids);
	hash_map_deinit(&names->site_numbers);
	string_pool_deinit(&names->strings);
	arena_deinit(&names->arena);
	pthread_mutex_destroy(&names->lock);
	free(names);
}

static uint64_t start_of(enum runtime_id runtime, uint64_t number)
{
	return (uint64_t)(FIRST_RUNTIME_PREFIX + runtime) << RUNTIME_PREFIX_SHIFT |
	       number % FUNCTION_NUMBERS << RUNTIME_FUNCTION_SHIFT;
}

static struct runtime_function *find_function(const struct runtime_names *names, uint64_t address)
{
	uint32_t id = hash_map_get(&names->function_ids, address >> RUNTIME_FUNCTION_SHIFT, 0);
	return id ? names->functions.items[id - 1] : NULL;
}

static struct hash_key key_of_function(const struct source *source)
{
	const char *file = source->file ?: "";
	return hash_key_with(hash_key_of(source->name, strlen(source->name)),
			     hash_key_of(file, strlen(file)).wide);
}

static struct runtime_function *add_function(struct runtime_names *names, enum runtime_id runtime,
					     const struct source *outermost)
{
	const char *name = string_pool_intern(&names->strings, outermost->name);
	const char *file = string_pool_intern(&names->strings, outermost->file);
	uint64_t start;
	// Number 0 is for frames without a name.
	for (uint64_t number = key_of_function(outermost).wide;; number++) {
		start = start_of(runtime, number);
		struct runtime_function *known = find_function(names, start);
		if (known && known->function.name == name && known->file == file)
			return known;
		if (!known && number % FUNCTION_NUMBERS)
			break;
	}
	struct runtime_function *function =
		ARENA_NEW(&names->arena, struct runtime_function,
			  { start, BIT(RUNTIME_FUNCTION_SHIFT), .name = name }, file);
	vector_push(&function->sites, source_copy(&(struct source){ name, .file = file },
						  &names->arena, &names->strings));
	vector_push(&names->functions, function);
	hash_map_set(&names->function_ids, start >> RUNTIME_FUNCTION_SHIFT, 0,
		     names->functions.count);
	return function;
}

uint64_t runtime_names_add(struct runtime_names *names, enum runtime_id runtime,
			   const struct source *source)
{
	if (!source)
		return start_of(runtime, 0) + 1;
	struct hash_key key = { runtime };
	const struct source *outermost = source;
	for (const struct source *each = source; each; each = each->caller) {
		key = hash_key_with(hash_key_with(key, key_of_function(each).wide), each->line);
		outermost = each;
	}
	pthread_mutex_lock(&names->lock);
	struct runtime_function *function = add_function(names, runtime, outermost);
	uint32_t *site = hash_map_slot(&names->site_numbers, key.wide, key.narrow);
	if (!*site && function->sites.count < MOST_SITES) {
		*site = function->sites.count;
		vector_push(&function->sites, source_copy(source, &names->arena, &names->strings));
	}
	uint64_t word = function->function.start + ((uint64_t)*site << RUNTIME_SITE_SHIFT) + 1;
	pthread_mutex_unlock(&names->lock);
	return word;
}

const struct function *runtime_names_function(struct runtime_names *names, uint64_t address)
{
	pthread_mutex_lock(&names->lock);
	const struct runtime_function *function = find_function(names, address);
	pthread_mutex_unlock(&names->lock);
	return function ? &function->function : NULL;
}

const struct source *runtime_names_source(struct runtime_names *names, uint64_t address)
{
	size_t site = (address >> RUNTIME_SITE_SHIFT) % MOST_SITES;
	pthread_mutex_lock(&names->lock);
	const struct runtime_function *function = find_function(names, address);
	const struct source *source =
		function && site < function->sites.count ? function->sites.items[site] : NULL;
	pthread_mutex_unlock(&names->lock);
	return source;
}
