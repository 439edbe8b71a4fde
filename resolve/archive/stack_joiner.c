#include "resolve/archive/stack_joiner.h"

#include "resolve/archive/stack_watcher.h"
#include "resolve/unwind/cut_stack.h"

enum {
	MANY_SIGHTINGS = 8,
	MOST_OVERLAPS = 1 << 18, // then all are forgotten, and must be sighted anew
};

/** Of what lies beyond one overlap. */
struct sightings {
	uint64_t outer; // a hash
	uint32_t count; // of the reads that gave it
	uint64_t first_time, last_time;
	uint64_t differing_time; // of the first read that gave another, or UINT64_MAX
	uint64_t sampled_time;	 // of the last sample with this overlap
};

struct stack_joiner {
	struct unwinder *unwinder;
	int clock;
	struct stack_watcher *watcher; // NULL until a stack is cut
	struct hash_map ids;
	VECTOR(struct sightings) sightings; // by id - 1
	struct cut_stack cut;
	struct buffer chain;
};

struct stack_joiner *stack_joiner_create(struct unwinder *unwinder, int clock)
{
	struct stack_joiner *j = NEW(struct stack_joiner);
	j->unwinder = unwinder;
	j->clock = clock;
	return j;
}

void stack_joiner_destroy(struct stack_joiner *j)
{
	if (!j)
		return;
	stack_watcher_destroy(j->watcher);
	hash_map_deinit(&j->ids);
	vector_deinit(&j->sightings);
	cut_stack_deinit(&j->cut);
	buffer_deinit(&j->chain);
	free(j);
}

static void add_sighting(struct stack_joiner *j, struct hash_key key, uint64_t outer, uint64_t time)
{
	if (j->sightings.count == MOST_OVERLAPS) {
		hash_map_clear(&j->ids);
		j->sightings.count = 0;
	}
	uint32_t *id = hash_map_slot(&j->ids, key.wide, key.narrow);
	if (!*id) {
		vector_push(&j->sightings, (struct sightings){ outer, 1, time, time, UINT64_MAX });
		*id = j->sightings.count;
	}
	struct sightings *seen = &j->sightings.items[*id - 1];
	if (outer != seen->outer) {
		seen->differing_time = MIN(seen->differing_time, time);
		return;
	}
	seen->count += time < seen->first_time || time > seen->last_time;
	seen->first_time = MIN(seen->first_time, time);
	seen->last_time = MAX(seen->last_time, time);
}

static struct sightings *find_sightings(const struct stack_joiner *j, struct hash_key key)
{
	uint32_t id = hash_map_get(&j->ids, key.wide, key.narrow);
	return id ? &j->sightings.items[id - 1] : NULL;
}

static void note_sample(struct stack_joiner *j, struct hash_key key, uint64_t time)
{
	struct sightings *seen = find_sightings(j, key);
	if (seen)
		seen->sampled_time = MAX(seen->sampled_time, time);
}

/** Takes the nearest read that shows the stack. The proposal gets the best chain so far. */
static void sight(struct stack_joiner *j, int32_t tid, const struct read_list *reads,
		  struct join_proposal *proposal)
{
	for (size_t i = 0; i < reads->count; i++) {
		const struct stack_read *read = &reads->items[i];
		struct continuation found;
		if (!cut_stack_continue(&j->cut, j->unwinder, read->start, read->bytes, &found))
			continue;
		stack_watcher_set_root(j->watcher, tid, found.root_sp);
		uint64_t outer = hash_key_of(found.outer.data, found.outer.size).wide;
		proposal->sighted_time = read->time;
		add_sighting(j, proposal->frames, outer, read->time);
		if (j->cut.large_frame)
			add_sighting(j, proposal->large_frame, outer, read->time);
		if (found.is_same_call)
			add_sighting(j, proposal->call, outer, read->time);

		bool is_same_call =
			found.is_same_call && !i && read->time <= proposal->time + NEARBY_NS;
		if (j->chain.size && (proposal->is_same_call || !is_same_call))
			return;
		proposal->outer = outer;
		proposal->is_same_call = is_same_call;
		if (!cut_stack_join(&j->cut, found.outer, &j->chain))
			j->chain.size = 0;
		return;
	}
}

/** Takes what the reads next to the sample both have beyond its large frame. It is no sighting. */
static void leave_large_frame(struct stack_joiner *j, const struct nearby_reads *reads,
			      struct join_proposal *proposal)
{
	const struct read_list *sides[] = { &reads->before, &reads->after };
	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		const struct stack_read *read = sides[i]->items;
		struct continuation found;
		if (!sides[i]->count ||
		    !cut_stack_continue_blindly(&j->cut, j->unwinder, read->start, read->bytes,
						&found))
			continue;
		uint64_t outer = hash_key_of(found.outer.data, found.outer.size).wide;
		if ((j->chain.size && outer != proposal->outer) ||
		    !cut_stack_join(&j->cut, found.outer, &j->chain)) {
			j->chain.size = 0;
			return;
		}
		proposal->outer = outer;
	}
}

struct span stack_joiner_propose(struct stack_joiner *j, const struct thread *thread,
				 struct decoded_record *sample, struct join_proposal *proposal)
{
	const struct process *process = thread->process;
	struct cut_stack *cut = &j->cut;
	if (!cut_stack_find(cut, j->unwinder, &process->space, &sample->fields, &sample->record))
		return (struct span){ 0 };
	if (!j->watcher)
		j->watcher = stack_watcher_create(j->clock);
	// Reads reach well into the copy, since the next samples may be deeper.
	uint64_t low = MIN(cut_stack_overlap_start(cut),
			   cut->copy_end - sample->fields.extras.stack.size / 2);
	struct nearby_reads reads;
	stack_watcher_ask(j->watcher, thread->tid, cut->first.stack.start, low, sample->record.time,
			  &reads);

	// Another thread or program may use the same addresses.
	struct hash_key stack = hash_key_with((struct hash_key){ process->program_time },
					      (uint64_t)thread->id << 32 | (uint32_t)thread->tid);
	struct hash_key frames =
		hash_key_with(stack, cut->has_overlap ? cut->overlap.frames.wide : 0);
	*proposal = (struct join_proposal){
		.time = sample->record.time,
		.frames = frames,
		.call = hash_key_with(frames, cut->overlap.saved_registers),
		.large_frame = hash_key_with(stack, cut->large_frame),
	};
	const struct stack_read *next = reads.after.items;
	proposal->stands_still = !reads.before.count && reads.after.count &&
				 cut_stack_is_all_shown(cut, j->unwinder, next->start, next->bytes);
	j->chain.size = 0;
	sight(j, thread->tid, &reads.before, proposal);
	sight(j, thread->tid, &reads.after, proposal);
	if (!proposal->sighted_time && cut->large_frame)
		leave_large_frame(j, &reads, proposal);
	note_sample(j, proposal->large_frame, proposal->time);
	note_sample(j, proposal->frames, proposal->time);
	note_sample(j, proposal->call, proposal->time);
	return buffer_span(&j->chain);
}

/** The sightings, if there are any and they agree with the proposal. Otherwise NULL. */
static const struct sightings *agreeing(const struct stack_joiner *j, struct hash_key key,
					const struct join_proposal *proposal)
{
	const struct sightings *seen = find_sightings(j, key);
	if (!seen || seen->outer != proposal->outer ||
	    seen->differing_time <= MAX(seen->sampled_time, proposal->sighted_time))
		return NULL;
	return seen;
}

static bool is_steady(const struct sightings *seen, const struct join_proposal *proposal)
{
	uint64_t time = proposal->time;
	if (!seen || seen->count < MANY_SIGHTINGS)
		return false;
	if (seen->first_time < time)
		return seen->last_time >= time;
	return proposal->stands_still &&
	       seen->last_time - seen->first_time > seen->first_time - time;
}

bool stack_joiner_believes(const struct stack_joiner *j, const struct join_proposal *proposal)
{
	const struct sightings *call = agreeing(j, proposal->call, proposal);
	// One read after the sample may be of a call that has returned, under another's frames.
	if (proposal->is_same_call && call &&
	    (call->first_time < proposal->time || call->count > 1))
		return true;
	return is_steady(agreeing(j, proposal->frames, proposal), proposal) ||
	       is_steady(agreeing(j, proposal->large_frame, proposal), proposal);
}

void stack_joiner_advance(struct stack_joiner *j, uint64_t time)
{
	if (j->watcher)
		stack_watcher_advance(j->watcher, time);
}
