#include "profile/select/snapshot.h"

#include "resolve/tasks/task_snapshot.h"

/** A record, and the row that it made or ended. */
struct task_change {
	uint64_t record_number;
	uint32_t type; // RECORD_MMAP for either kind
	uint32_t id;   // of a map, a comm or a thread
	uint32_t comm_id,
		parent_id;	  // of a FORK: the name that was inherited, and from which thread
	const struct binary *jit; // of a FORK: the new task's process's, or NULL
};

static uint32_t id_of_thread(const struct snapshot *s, int32_t tid)
{
	const struct thread *thread = tasks_find_thread(s->derivation->tasks, tid);
	return thread ? thread->id : 0;
}

bool snapshot_take(struct snapshot *s, const struct record *record)
{
	const struct task_history *tasks = &s->derivation->profile->tasks;
	uint32_t new_thread = tasks->threads.count > s->thread_count ? tasks->threads.count - 1 : 0;
	uint32_t new_comm = tasks->comms.count > s->comm_count ? s->comm_count : 0;
	uint32_t new_map = tasks->maps.count > s->map_count ? s->map_count : 0;
	s->thread_count = tasks->threads.count;
	s->comm_count = tasks->comms.count;
	s->map_count = tasks->maps.count;

	struct task_change change = { s->derivation->record_number, record->type };
	struct task_record task;
	if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) && new_map) {
		change.type = RECORD_MMAP;
		change.id = new_map;
	} else if (record->type == RECORD_COMM) {
		change.id = new_comm ? tasks->comms.count - 1 : 0;
	} else if (record->type == RECORD_SAMPLE && new_comm && s->selects_cgroups) {
		// It told a thread's cgroup. One that has counters cannot be kept unless it is
		// selected.
		bool tells = vector_last(&tasks->comms)->cgroup &&
			     !event_samples(record->event, PERF_SAMPLE_READ);
		change.id = tells ? tasks->comms.count - 1 : 0;
	} else if (record->type == RECORD_EXIT && record_decode_task(record, &task)) {
		change.id = id_of_thread(s, task.tid);
	} else if (record->type == RECORD_FORK && record_decode_task(record, &task)) {
		change.id = new_thread;
		change.comm_id = new_comm;
		change.parent_id = id_of_thread(s, task.parent_tid);
		const struct thread *thread = tasks_find_thread(s->derivation->tasks, task.tid);
		change.jit = thread ? thread->process->jit : NULL;
	} else {
		return false;
	}
	if (change.id)
		vector_push(&s->changes, change);
	return true;
}

/** One pass over the changes, once it is known which rows stay. */
struct planner {
	struct snapshot *snapshot;
	const struct profile *profile;
	const struct task_history *tasks;
	id_set named;		  // the threads that have a name at this point of the copy
	uint32_t *inherited;	  // by process: its first map that stays, and that no record made
	uint32_t *next_inherited; // by map
	struct hash_map recorded; // by start and process: the other maps that stay
	id_set kept_before_exec;  // the processes of which something stays from before any exec
	size_t unlisted_count;	  // of the maps that were appended and have no row
};

static bool stays(const struct planner *p, enum table_id table, uint32_t id)
{
	return id && profile_has_row(p->profile, table, id);
}

static void add_edit(struct planner *p, const struct task_change *change, unsigned kind)
{
	vector_push(&p->snapshot->edits, (struct record_edit){ change->record_number, kind });
}

static struct record_builder append(struct planner *p, const struct task_change *change,
				    uint64_t time)
{
	add_edit(p, change, EDIT_APPEND);
	return (struct record_builder){ &p->snapshot->made_up,
					&p->snapshot->derivation->trace->info.events, time };
}

static void append_map(struct planner *p, const struct task_change *change, int32_t pid,
		       const struct mapping *mapping)
{
	struct record_builder builder = append(p, change, mapping->time);
	mapping_build_record(&builder, pid, mapping);
}

/** The code that it inherited is named by processes that the copy may lack. */
static void append_ancestors(struct planner *p, const struct task_change *change,
			     const struct thread_row *thread)
{
	const struct binary *jit = change->jit;
	for (unsigned depth = 0; jit && (jit = jit->forked_from) && depth < MAX_JIT_ANCESTORS;
	     depth++) {
		struct record_builder builder = append(p, change, thread->start_time);
		task_snapshot_build_ancestor(&builder, thread->pid, depth, jit);
	}
}

static struct hash_key key_of_map(uint32_t process_id, const struct mapping *mapping)
{
	return hash_key_with((struct hash_key){ mapping->start, process_id },
			     (uintptr_t)mapping->binary);
}

/** The copy's reader learns of an inherited map only if it is still there when needed. */
static bool needs_own_record(const struct planner *p, uint32_t process_id,
			     const struct mapping *mapping, const struct hash_map *mapped)
{
	uint32_t parent_id = p->tasks->processes.items[process_id].parent_id;
	struct hash_key parents = key_of_map(parent_id, mapping);
	return !parent_id || !hash_map_get(mapped, parents.wide, parents.narrow) ||
	       hash_map_get(&p->recorded, mapping->start, process_id);
}

static void append_unlisted_maps(struct planner *p, const struct task_change *change,
				 const struct thread_row *thread, const struct hash_map *mapped)
{
	struct snapshot *s = p->snapshot;
	const struct inheritance *unlisted =
		tasks_unlisted_maps(s->derivation->tasks, thread->process_id);
	if (!unlisted || !id_set_has(&p->kept_before_exec, thread->process_id))
		return;
	for (struct mapping mapping = { 0 };
	     !s->is_too_large && inheritance_next(unlisted, &mapping);) {
		if (!needs_own_record(p, thread->process_id, &mapping, mapped))
			continue;
		append_map(p, change, thread->pid, &mapping);
		s->is_too_large = ++p->unlisted_count > MAX_INHERITED_MAP_ROWS;
	}
}

static void plan_fork(struct planner *p, const struct task_change *change, struct hash_map *mapped)
{
	const struct thread_row *thread = &p->tasks->threads.items[change->id];
	if (!stays(p, TABLE_THREADS, change->parent_id))
		add_edit(p, change, EDIT_REPARENT);
	if (!id_set_has(p->snapshot->derivation->needed, change->record_number))
		add_edit(p, change, EDIT_DETACH);

	// Its parent's name in the copy may be another, or none.
	bool is_named = stays(p, TABLE_COMMS, change->comm_id);
	struct record_builder builder = append(p, change, thread->start_time);
	record_build_comm(&builder,
			  &(struct comm_record){
				  thread->pid, thread->tid,
				  is_named ? p->tasks->comms.items[change->comm_id].comm : "" });
	if (is_named)
		id_set_add(&p->named, change->id);

	if (thread->tid != thread->pid)
		return;
	for (uint32_t id = p->inherited[thread->process_id]; id; id = p->next_inherited[id]) {
		const struct mapping *mapping = &p->tasks->maps.items[id].mapping;
		struct hash_key own = key_of_map(thread->process_id, mapping);
		if (needs_own_record(p, thread->process_id, mapping, mapped))
			append_map(p, change, thread->pid, mapping);
		hash_map_set(mapped, own.wide, own.narrow, true);
	}
	append_unlisted_maps(p, change, thread, mapped);
	append_ancestors(p, change, thread);
}

/** Returns whether the record is needed. */
static bool plan_comm(struct planner *p, const struct task_change *change)
{
	const struct comm_row *comm = &p->tasks->comms.items[change->id];
	if (stays(p, TABLE_COMMS, change->id)) {
		id_set_add(&p->named, comm->thread_id);
		return true;
	}
	// An exec ends the maps too, and a span may end with any.
	if (!stays(p, TABLE_THREADS, comm->thread_id) ||
	    !(comm->exec || id_set_has(&p->named, comm->thread_id) ||
	      id_set_has(p->snapshot->derivation->needed, change->record_number)))
		return false;
	id_set_remove(&p->named, comm->thread_id);
	add_edit(p, change, EDIT_BLANK_NAME);
	return true;
}

static void list_inherited_maps(struct planner *p)
{
	AUTO_FREE id_set recorded = { 0 };
	vector_for_each(change, &p->snapshot->changes)
		if (change->type == RECORD_MMAP)
			id_set_add(&recorded, change->id);
	for (uint32_t id = p->tasks->maps.count; --id;) {
		const struct map_row *map = &p->tasks->maps.items[id];
		if (!stays(p, TABLE_MAPS, id))
			continue;
		if (id_set_has(&recorded, id)) {
			hash_map_set(&p->recorded, map->mapping.start, map->process_id, true);
			continue;
		}
		uint32_t *first = &p->inherited[map->process_id];
		p->next_inherited[id] = *first;
		*first = id;
	}
}

static void find_kept_before_exec(struct planner *p)
{
	AUTO_FREE id_set execed = { 0 };
	for (uint32_t id = 1; id < p->tasks->comms.count; id++) {
		const struct comm_row *comm = &p->tasks->comms.items[id];
		uint32_t process_id = p->tasks->threads.items[comm->thread_id].process_id;
		if (comm->exec)
			id_set_add(&execed, process_id);
		if (stays(p, TABLE_COMMS, id) && !id_set_has(&execed, process_id))
			id_set_add(&p->kept_before_exec, process_id);
	}
}

static void plan(struct observer *observer)
{
	struct snapshot *s = (struct snapshot *)observer;
	const struct profile *profile = s->derivation->profile;
	AUTO_FREE uint32_t *inherited = NEW_ARRAY(uint32_t, profile->tasks.processes.count);
	AUTO_FREE uint32_t *next_inherited = NEW_ARRAY(uint32_t, profile->tasks.maps.count);
	struct planner p = { s, profile, &profile->tasks, .inherited = inherited,
			     .next_inherited = next_inherited };
	list_inherited_maps(&p);
	find_kept_before_exec(&p);
	// A selection of events alone leaves all tasks as they are.
	bool is_whole = !profile->left_out[TABLE_THREADS].count &&
			!profile->left_out[TABLE_COMMS].count &&
			!profile->left_out[TABLE_MAPS].count;
	AUTO_HASH_MAP mapped = { 0 }; // at this point of the copy
	vector_for_each(change, &s->changes) {
		enum table_id table = change->type == RECORD_MMAP     ? TABLE_MAPS
				      : change->type == RECORD_SAMPLE ? TABLE_COMMS
								      : TABLE_THREADS;
		bool is_needed = change->type == RECORD_COMM ? plan_comm(&p, change)
							     : stays(&p, table, change->id);
		if (!is_needed)
			continue;
		if (change->type == RECORD_MMAP) {
			const struct map_row *map = &profile->tasks.maps.items[change->id];
			struct hash_key key = key_of_map(map->process_id, &map->mapping);
			hash_map_set(&mapped, key.wide, key.narrow, true);
		} else if (change->type == RECORD_FORK && !is_whole) {
			plan_fork(&p, change, &mapped);
		}
		derivation_need(s->derivation, change->record_number);
	}
	vector_deinit(&p.named);
	vector_deinit(&p.kept_before_exec);
	hash_map_deinit(&p.recorded);
}

static bool begin(struct observer *observer, struct reading *reading,
		  UNUSED const struct trace *trace)
{
	struct snapshot *s = (struct snapshot *)observer;
	s->derivation = reading_derivation(reading);
	s->selects_cgroups = selection_has_cgroups(reading_selector(reading)->selection);
	return true;
}

void snapshot_init(struct snapshot *s)
{
	*s = (struct snapshot){
		{ .begin = begin, .end = plan }, .thread_count = 1, .comm_count = 1, .map_count = 1
	};
}

void snapshot_deinit(struct snapshot *s)
{
	vector_deinit(&s->edits);
	buffer_deinit(&s->made_up);
	vector_deinit(&s->changes);
}
