#include "resolve/stacks.h"

/** The cache's keys go stale as maps change, so it starts afresh at this many. */
enum {
	MAX_CACHED = 1 << 20
};

struct site {
	struct location location;
	bool in_kernel, is_return, is_truncated;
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
	struct hash_map node_ids; // by site and parent
	size_t named_sites;
	size_t named_nodes; // in later rows of the profile's stacks, frame_id is still a site's id

	// From a whole place, or from the outer part of its steps, to a node.
	struct hash_map cache;
	uint64_t jit_epoch, jit_epoch_end;

	chain_steps steps;		  // scratch
	VECTOR(struct hash_key) prefixes; // scratch
};

struct stacks *stacks_create(struct frame_maker *frames, struct tasks *tasks, enum naming naming)
{
	struct stacks *s = NEW(struct stacks);
	*s = (struct stacks){ .profile = frames->profile,
			      .frames = frames,
			      .tasks = tasks,
			      .kernel = tasks_kernel(tasks),
			      .namer = naming == NAME_AT_END ? namer_create(frames->symbolizer)
							     : NULL,
			      .naming = naming,
			      .named_nodes = frames->profile->stacks.count,
			      .jit_epoch_end = UINT64_MAX };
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
	hash_map_deinit(&s->cache);
	vector_deinit(&s->steps);
	vector_deinit(&s->prefixes);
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
			location_name(&site->location, s->frames->symbolizer, part);
	}
	return *id;
}

static uint32_t site_of(struct stacks *s, const struct process *process,
			const struct chain_step *step, uint64_t time)
{
	struct code_address code = chain_step_locate(s->tasks, process, step);
	struct site site = { .location = { code.binary, code.address },
			     .in_kernel = code.in_kernel,
			     .is_return = step->is_return };
	struct hash_key key = { code.address,
				(code.binary ? code.binary->id << 1 : 0) | code.in_kernel };
	// Which JIT code is at an address depends on the time, so that cannot wait for the namer.
	if (code.binary && code.binary->kind == BINARY_JIT) {
		uint64_t until;
		site.location.function = symbolizer_jit_function(s->frames->symbolizer, code.binary,
								 code.address, time, &until);
		s->jit_epoch_end = MIN(s->jit_epoch_end, until);
		key = hash_key_with(key, (uintptr_t)site.location.function);
	}
	return intern_site(s, key, &site);
}

static uint32_t node_of(struct stacks *s, uint32_t parent_id, uint32_t site_id)
{
	uint32_t *id = hash_map_slot(&s->node_ids, site_id, parent_id);
	if (!*id) {
		*id = s->profile->stacks.count;
		vector_push(&s->profile->stacks, (struct stack_row){ parent_id, site_id });
	}
	return *id;
}

static uint32_t truncated_root(struct stacks *s)
{
	struct hash_key key = { 0, UINT32_MAX };
	return node_of(s, 0, intern_site(s, key, &(struct site){ .is_truncated = true }));
}

/** Most new stacks differ from a known one only near the leaf, so the search starts there. */
static uint32_t add_new(struct stacks *s, const struct sample_place *place, uint64_t time,
			uint64_t state)
{
	chain_steps_read(&s->steps, place);
	size_t count = s->steps.count, known = count;
	const struct chain_step *outermost = s->steps.items + count - !!count;
	vector_reserve(&s->prefixes, count + 1);
	struct hash_key *prefixes = s->prefixes.items;
	prefixes[0] = hash_key_with((struct hash_key){ s->kernel->version }, state);
	prefixes[0] =
		hash_key_with(prefixes[0], place->process ? place->process->space.version : 0);
	for (size_t i = 0; i < count; i++) {
		prefixes[i + 1] = hash_key_with(prefixes[i], (outermost - i)->address);
		prefixes[i + 1].narrow ^= (outermost - i)->cpumode;
	}

	uint32_t node = 0;
	// The leaf's own entry is the whole place's, which the caller adds.
	for (known -= !!known; known; known--)
		if ((node = hash_map_get(&s->cache, prefixes[known].wide, prefixes[known].narrow)))
			break;
	if (!known && count && state & 1)
		node = truncated_root(s);
	for (; known < count; known++) {
		node = node_of(s, node, site_of(s, place->process, outermost - known, time));
		if (known + 1 < count)
			hash_map_set(&s->cache, prefixes[known + 1].wide,
				     prefixes[known + 1].narrow, node);
	}
	return node;
}

uint32_t stacks_add(struct stacks *s, const struct sample_place *place, uint64_t time,
		    bool truncated)
{
	if (unlikely(time >= s->jit_epoch_end)) {
		s->jit_epoch++;
		s->jit_epoch_end = UINT64_MAX;
	}
	uint64_t state = s->jit_epoch << 1 | truncated;
	struct hash_key key = sample_place_key(place, s->kernel->version);
	key.narrow ^= state << 4;
	uint32_t id = hash_map_get(&s->cache, key.wide, key.narrow);
	if (likely(id))
		return id;

	if (s->cache.count >= MAX_CACHED)
		hash_map_clear(&s->cache);
	id = add_new(s, place, time, state);
	if (id)
		hash_map_set(&s->cache, key.wide, key.narrow, id);
	if (s->naming == NAME_AT_ONCE)
		stacks_name(s, NULL);
	return id;
}

void stacks_name(struct stacks *s, progress_fn *progress)
{
	if (s->namer)
		namer_finish(s->namer, progress);
	for (; s->named_sites < s->sites.count; s->named_sites++) {
		struct site *site = s->sites.items[s->named_sites];
		struct frame_row pattern = { .in_kernel = site->in_kernel,
					     .is_return = site->is_return };
		site->frames = site->is_truncated
				       ? frame_maker_add_truncated(s->frames)
				       : frame_maker_add(s->frames, &site->location, pattern);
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
