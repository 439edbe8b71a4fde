#include "profile/model/stacks.h"

#include "resolve/binaries/binary_file.h"

/** The cache's keys go stale as maps change, so it starts afresh before it passes 16 MiB. */
enum {
	MAX_CACHED = 600000
};

enum {
	LIKELY_NEW_NODES = 6,
	RECENT_SITE_BITS = 12,
};

struct path_entry {
	struct hash_key key; // of the sites from the root to here
	uint32_t site_id;
};

struct site {
	struct code_location location;
	const char *syscall; // whose number is then the location's address
	bool in_kernel, is_return, is_truncated, is_entry;
	struct frame_range frames;
};

struct stacks {
	struct profile *profile;
	struct frame_maker *frames;
	struct tasks *tasks;
	const struct address_space *kernel;
	struct namer *namer; // only when names come at the end
	enum naming naming;

	struct arena arena;
	VECTOR(struct site *) sites; // by id - 1
	struct hash_map site_ids;
	struct hash_map node_ids;   // by the key of the path
	struct hash_map nested_ids; // by the parent's id and a site's
	size_t named_sites;
	size_t named_nodes; // in later rows of the profile's stacks, frame_id is still a site's id

	struct hash_map cache; // from a place to its node
	uint64_t jit_epoch, jit_epoch_end;
	uint64_t maps; // the versions of the last place's maps and the kernel's

	// A new stack is made of addresses that were nearly all met a moment ago.
	struct recent_site {
		uint64_t address, maps;
		uint32_t mode, site_id;
	} recent_sites[1 << RECENT_SITE_BITS];

	chain_steps steps;		// scratch
	VECTOR(struct path_entry) path; // scratch
};

struct stacks *stacks_create(struct frame_maker *frames, struct tasks *tasks, enum naming naming)
{
	struct stacks *s = NEW(struct stacks);
	s->profile = frames->profile;
	s->frames = frames;
	s->tasks = tasks;
	s->kernel = tasks_kernel(tasks);
	s->namer = naming == NAME_AT_END ? namer_create(frames->symbolizer) : NULL;
	s->naming = naming;
	s->named_nodes = frames->profile->stacks.count;
	s->jit_epoch_end = UINT64_MAX;
	return s;
}

void stacks_destroy(struct stacks *s)
{
	if (!s)
		return;
	namer_destroy(s->namer);
	arena_deinit(&s->arena);
	vector_deinit(&s->sites);
	hash_map_deinit(&s->site_ids);
	hash_map_deinit(&s->node_ids);
	hash_map_deinit(&s->nested_ids);
	hash_map_deinit(&s->cache);
	vector_deinit(&s->steps);
	vector_deinit(&s->path);
	free(s);
}

static uint32_t intern_site(struct stacks *s, struct hash_key key, const struct site *pattern)
{
	uint32_t *id = hash_map_slot(&s->site_ids, key.wide, key.narrow);
	if (*id)
		return *id;
	struct site *site = memcpy(arena_alloc(&s->arena, sizeof(*site)), pattern, sizeof(*site));
	vector_push(&s->sites, site);
	*id = s->sites.count;
	for (enum name_part part = 0; site->location.binary && part < NAME_PARTS; part++) {
		if (s->naming == NAME_AT_END)
			namer_submit(s->namer, &site->location, part);
		else if (s->naming == NAME_AT_ONCE)
			code_location_name(&site->location, s->frames->symbolizer, part);
	}
	return *id;
}

static uint32_t find_site(struct stacks *s, const struct process *process,
			  const struct chain_step *step, uint64_t time, bool is_entry)
{
	struct code_address code = chain_step_locate(s->tasks, process, step);
	const struct function *function = NULL;
	// Which JIT code is at an address depends on the time, so that cannot wait for the namer.
	if (code.binary && code.binary->kind == BINARY_JIT) {
		uint64_t until;
		function = symbolizer_jit_function(s->frames->symbolizer, code.binary, code.address,
						   time, &until);
		s->jit_epoch_end = MIN(s->jit_epoch_end, until);
		if (!function && code.is_inherited)
			function = symbolizer_inherited_function(s->frames->symbolizer,
								 &code.binary, code.address);
	}
	struct hash_key key = { code.address,
				(code.binary ? code.binary->id << 1 : 0) | code.in_kernel };
	if (is_entry)
		key = hash_key_with(key, is_entry);
	if (function)
		key = hash_key_with(key, (uintptr_t)function);
	return hash_map_get(&s->site_ids, key.wide, key.narrow)
		       ?: intern_site(s, key,
				      &(struct site){ { code.binary, code.address, function },
						      .in_kernel = code.in_kernel,
						      .is_return = step->is_return,
						      .is_entry = is_entry });
}

/** The same words mean the same only while the maps and the JIT code stay as they are. */
static inline struct hash_key in_context(const struct stacks *s, struct hash_key key,
					 uint8_t cpumode, bool without_ip)
{
	key.wide ^= s->maps;
	key.narrow ^= s->jit_epoch << 5 | cpumode << 2 | without_ip;
	return key;
}

static inline uint32_t site_of(struct stacks *s, const struct process *process,
			       const struct chain_step *step, uint64_t time)
{
	struct hash_key context = in_context(s, (struct hash_key){ 0 }, step->cpumode, 0);
	struct recent_site *recent =
		&s->recent_sites[hash_top_bits(step->address, RECENT_SITE_BITS)];
	if (unlikely(recent->address != step->address || recent->maps != context.wide ||
		     recent->mode != context.narrow || !recent->site_id))
		*recent = (struct recent_site){ step->address, context.wide, context.narrow,
						find_site(s, process, step, time, false) };
	return recent->site_id;
}

static inline void extend_path(struct stacks *s, uint32_t site_id)
{
	struct hash_key key = s->path.count ? vector_last(&s->path)->key : (struct hash_key){ 0 };
	key = hash_key_with(key, site_id);
	vector_push(&s->path, (struct path_entry){ key, site_id });
}

static void find_path(struct stacks *s, const struct sample_place *place, uint64_t time,
		      enum chain_end end, enum stack_part part)
{
	chain_steps_read(&s->steps, place);
	const struct chain_step *steps = s->steps.items;
	size_t leaf = 0;
	while (part == STACK_USER_PART && leaf < s->steps.count &&
	       steps[leaf].cpumode != PERF_RECORD_MISC_USER)
		leaf++;
	s->path.count = 0;
	// Each reason has a root of its own, so that a stack tells why it is truncated.
	if (chain_is_truncated(end) && leaf < s->steps.count)
		extend_path(s, intern_site(s, (struct hash_key){ end, UINT32_MAX },
					   &(struct site){ .is_truncated = true }));
	for (size_t i = s->steps.count; i-- > leaf;)
		extend_path(s, part == STACK_OF_ENTRY && !i
				       ? find_site(s, place->process, steps, time, true)
				       : site_of(s, place->process, &steps[i], time));
}

/** Most new stacks differ from a known one only near the leaf, so the search starts there. */
static __attribute__((noinline)) uint32_t add_new(struct stacks *s,
						  const struct sample_place *place, uint64_t time,
						  enum chain_end end, enum stack_part part)
{
	find_path(s, place, time, end, part);
	const struct path_entry *path = s->path.items;
	size_t count = s->path.count, known = count;
	for (size_t i = count - MIN(count, LIKELY_NEW_NODES); i < count; i++)
		hash_map_prefetch(&s->node_ids, path[i].key.wide, path[i].key.narrow);
	uint32_t node = 0;
	while (known && !(node = hash_map_get(&s->node_ids, path[known - 1].key.wide,
					      path[known - 1].key.narrow)))
		known--;
	for (; known < count; known++) {
		vector_push(&s->profile->stacks, (struct stack_row){ node, path[known].site_id });
		node = s->profile->stacks.count - 1;
		hash_map_set(&s->node_ids, path[known].key.wide, path[known].key.narrow, node);
	}
	return node;
}

static inline void note_maps(struct stacks *s, const struct process *process)
{
	s->maps = (process ? process->space.version : 0) ^ s->kernel->version << 32;
}

void stacks_prefetch(struct stacks *s, const struct decoded_record *sample)
{
	note_maps(s, tasks_likely_process(s->tasks, sample->fields.tid));
	struct hash_key key = in_context(s, sample->stack_key, record_cpumode(&sample->record), 0);
	hash_map_prefetch(&s->cache, key.wide, key.narrow);
}

static inline uint32_t add(struct stacks *s, const struct sample_place *place, struct hash_key key,
			   uint64_t time, enum chain_end end, enum stack_part part)
{
	if (unlikely(time >= s->jit_epoch_end)) {
		s->jit_epoch++;
		s->jit_epoch_end = UINT64_MAX;
	}
	note_maps(s, place->process);
	if (unlikely(chain_is_truncated(end) || part != STACK_WHOLE))
		key = hash_key_with(key, (uint64_t)end << 8 | part);
	key = in_context(s, key, place->cpumode, !place->has_ip);
	uint32_t id = hash_map_get(&s->cache, key.wide, key.narrow);
	if (likely(id))
		return id;

	if (s->cache.count >= MAX_CACHED)
		hash_map_clear(&s->cache);
	id = add_new(s, place, time, end, part);
	if (id)
		hash_map_set(&s->cache, key.wide, key.narrow, id);
	if (s->naming == NAME_AT_ONCE)
		stacks_name(s, NULL);
	return id;
}

uint32_t stacks_add(struct stacks *s, const struct sample_place *place, struct hash_key key,
		    uint64_t time, enum chain_end end)
{
	return add(s, place, key, time, end, STACK_WHOLE);
}

uint32_t stacks_add_part(struct stacks *s, const struct sample_place *place, struct hash_key key,
			 uint64_t time, enum chain_end end, enum stack_part part)
{
	return add(s, place, key, time, end, part);
}

uint32_t stacks_find_entry(struct stacks *s, const struct sample_place *place, uint64_t time)
{
	return find_site(s, place->process, &(struct chain_step){ place->ip, place->cpumode }, time,
			 true);
}

uint32_t stacks_nest(struct stacks *s, uint32_t parent_id, uint32_t site_id)
{
	uint32_t *id = hash_map_slot(&s->nested_ids, parent_id, site_id);
	if (likely(*id))
		return *id;
	*id = s->profile->stacks.count;
	vector_push(&s->profile->stacks, (struct stack_row){ parent_id, site_id });
	if (s->naming == NAME_AT_ONCE)
		stacks_name(s, NULL);
	return *id;
}

uint32_t stacks_add_syscall(struct stacks *s, uint32_t caller_id, const char *name, uint64_t number)
{
	struct hash_key key =
		hash_key_with((struct hash_key){ (uintptr_t)name, UINT32_MAX }, number);
	return stacks_nest(
		s, caller_id,
		intern_site(s, key, &(struct site){ .location.address = number, .syscall = name }));
}

size_t stacks_node_count(const struct stacks *s)
{
	return s->node_ids.count + s->nested_ids.count;
}

static struct frame_range make_frames(struct stacks *s, const struct site *site)
{
	if (site->is_truncated)
		return frame_maker_add_truncated(s->frames);
	if (site->syscall)
		return frame_maker_add_syscall(s->frames, site->syscall, site->location.address);
	struct code_location location = site->location;
	if (location.function && location.function->time == NO_TIME &&
	    binary_perf_map_was_reused(location.binary))
		location = (struct code_location){ location.binary, location.address };
	struct frame_row pattern = { .in_kernel = site->in_kernel, .is_return = site->is_return };
	return frame_maker_add(s->frames, &location, pattern, site->is_entry);
}

void stacks_name(struct stacks *s, progress_fn *progress)
{
	if (s->namer)
		namer_finish(s->namer, progress, (struct cancellation){ 0 });
	for (; s->named_sites < s->sites.count; s->named_sites++) {
		struct site *site = s->sites.items[s->named_sites];
		site->frames = make_frames(s, site);
	}

	__auto_type rows = &s->profile->stacks;
	for (size_t id = s->named_nodes, end = rows->count; id < end; id++) {
		struct stack_row row = rows->items[id];
		struct frame_range frames = s->sites.items[row.frame_id - 1]->frames;
		row.depth = row.parent_id ? rows->items[row.parent_id].depth + 1 : 0;
		for (row.frame_id = frames.first + frames.count - 1; row.frame_id > frames.first;) {
			vector_push(rows, row);
			row = (struct stack_row){ rows->count - 1, row.frame_id - 1,
						  row.depth + 1 };
		}
		rows->items[id] = row;
	}
	s->named_nodes = rows->count;
}
