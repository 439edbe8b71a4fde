#include "profile/select/pruning.h"

/** Runs a statement for the `id` of each row that the input added. */
#define for_each_own(id, uses, table, vector) \
	for (size_t id = (uses)->first_ids[table]; id < (vector).count; id++)

void uses_init(struct uses *uses, const struct profile *profile)
{
	const struct task_history *tasks = &profile->tasks;
	*uses = (struct uses){ {
		[TABLE_TRACES] = profile->traces.count,
		[TABLE_PROCESSES] = tasks->processes.count,
		[TABLE_THREADS] = tasks->threads.count,
		[TABLE_COMMS] = tasks->comms.count,
		[TABLE_MAPS] = tasks->maps.count,
		[TABLE_DSOS] = profile->dsos.count,
		[TABLE_SYMBOLS] = profile->symbols.count,
		[TABLE_FRAMES] = profile->frames.count,
		[TABLE_STACKS] = profile->stacks.count,
		[TABLE_STACK_TOTALS] = profile->stack_totals.count,
	} };
}

void uses_deinit(struct uses *uses)
{
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		vector_deinit(&uses->rows[id]);
	vector_deinit(&uses->processes);
}

void uses_add_task(struct uses *uses, const struct profile *profile, uint32_t thread_id,
		   uint32_t comm_id, uint64_t time)
{
	id_set_add(&uses->rows[TABLE_THREADS], thread_id);
	id_set_add(&uses->rows[TABLE_COMMS], comm_id);
	struct process_use *use =
		vector_at(&uses->processes, profile->tasks.threads.items[thread_id].process_id);
	*use = (struct process_use){ true, use->is_used ? MIN(use->first_time, time) : time };
}

void uses_add_row(struct uses *uses, const struct table *table, const struct value *row)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (table->columns[i].references && row[i].kind == VALUE_INTEGER)
			id_set_add(&uses->rows[table_id_of(table->columns[i].references)],
				   row[i].integer);
}

static void leave_out_unused(struct profile *profile, const struct uses *uses, enum table_id table,
			     size_t count)
{
	for (size_t id = uses->first_ids[table]; id < count; id++)
		if (!id_set_has(&uses->rows[table], id))
			id_set_add(&profile->left_out[table], id);
}

struct pruner {
	struct profile *profile;
	struct task_history *tasks;
	struct uses *uses;
	const struct selection *selection;
};

static bool is_used(const struct pruner *p, enum table_id table, size_t id)
{
	return id_set_has(&p->uses->rows[table], id);
}

static void use(struct pruner *p, enum table_id table, size_t id)
{
	id_set_add(&p->uses->rows[table], id);
}

static struct time_window window_of(const struct pruner *p, uint32_t process_id)
{
	uint32_t trace_id = p->tasks->processes.items[process_id].trace_id;
	return selection_window(p->selection, &p->profile->traces.items[trace_id]);
}

/** The times of a process's execs around the programs in which something selected happened. */
struct programs {
	uint64_t last_exec;
	uint64_t from, until;
	bool is_used;
};

static void find_programs(const struct pruner *p, struct programs *by_process)
{
	for_each_own(id, p->uses, TABLE_COMMS, p->tasks->comms) {
		const struct comm_row *comm = &p->tasks->comms.items[id];
		struct programs *programs =
			&by_process[p->tasks->threads.items[comm->thread_id].process_id];
		if (comm->exec && comm->time) {
			programs->last_exec = comm->time;
			programs->until = MIN(programs->until, comm->time);
		}
		if (is_used(p, TABLE_COMMS, id))
			*programs = (struct programs){ programs->last_exec,
						       programs->is_used ? programs->from
									 : programs->last_exec,
						       UINT64_MAX, true };
	}
}

static void use_maps(struct pruner *p)
{
	AUTO_FREE struct programs *by_process =
		NEW_ARRAY(struct programs, p->tasks->processes.count);
	find_programs(p, by_process);
	AUTO_HASH_MAP latest = { 0 }; // by start and process
	for_each_own(id, p->uses, TABLE_MAPS, p->tasks->maps) {
		const struct map_row *map = &p->tasks->maps.items[id];
		const struct programs *programs = &by_process[map->process_id];
		struct time_window window = window_of(p, map->process_id);
		uint64_t time = map->mapping.time;
		if (map->process_id && (!programs->is_used || time < programs->from ||
					time >= programs->until || time > window.to))
			continue;
		use(p, TABLE_MAPS, id);

		// One that was replaced before anything selected happened is of no use.
		uint64_t first_use = MIN(
			window.from, vector_at(&p->uses->processes, map->process_id)->first_time);
		uint32_t *earlier_id = hash_map_slot(&latest, map->mapping.start, map->process_id);
		const struct mapping *earlier = &p->tasks->maps.items[*earlier_id].mapping;
		if (map->process_id && earlier->end <= map->mapping.end &&
		    (time < first_use || time == earlier->time))
			id_set_remove(&p->uses->rows[TABLE_MAPS], *earlier_id);
		*earlier_id = id;
	}
}

/** A name that is only assumed, as that of the idle task is, would not be in a saved selection. */
static void use_matching_comms(struct pruner *p)
{
	AUTO_FREE uint32_t *next_ids = NEW_ARRAY(uint32_t, p->tasks->threads.count);
	for (size_t id = p->tasks->comms.count; id-- > p->uses->first_ids[TABLE_COMMS];) {
		const struct comm_row *comm = &p->tasks->comms.items[id];
		const struct thread_row *thread = &p->tasks->threads.items[comm->thread_id];
		uint32_t next_id = next_ids[comm->thread_id];
		next_ids[comm->thread_id] = id;
		uint64_t until = next_id ? p->tasks->comms.items[next_id].time : thread->end_time ?: UINT64_MAX;
		struct time_window window = window_of(p, thread->process_id);
		if (comm->time <= window.to && until > MAX(comm->time, window.from) &&
		    thread->tid && !comm_is_unknown(p->tasks, comm) &&
		    selection_takes_task(p->selection, thread->pid, thread->tid, comm))
			use(p, TABLE_COMMS, id);
	}
}

/**
 * A process is known by its main thread, which keeps its name from the end of the selected times.
 * An exec by another thread makes a second main thread. Both stay, since that exec ends its caller.
 */
static void use_main_threads(struct pruner *p)
{
	struct main_name {
		uint32_t comm_id;
		bool is_used;
	};
	AUTO_FREE struct main_name *names = NEW_ARRAY(struct main_name, p->tasks->processes.count);
	for_each_own(id, p->uses, TABLE_COMMS, p->tasks->comms) {
		const struct comm_row *comm = &p->tasks->comms.items[id];
		const struct thread_row *thread = &p->tasks->threads.items[comm->thread_id];
		struct main_name *name = &names[thread->process_id];
		if (thread->tid != thread->pid || name->is_used)
			continue;
		if (is_used(p, TABLE_COMMS, id) ||
		    (!comm->cgroup && comm->time <= window_of(p, thread->process_id).to &&
		     !comm_is_unknown(p->tasks, comm)))
			*name = (struct main_name){ id, is_used(p, TABLE_COMMS, id) };
	}
	for_each_own(id, p->uses, TABLE_THREADS, p->tasks->threads) {
		const struct thread_row *thread = &p->tasks->threads.items[id];
		if (thread->tid != thread->pid || !is_used(p, TABLE_PROCESSES, thread->process_id))
			continue;
		use(p, TABLE_THREADS, id);
		use(p, TABLE_COMMS, names[thread->process_id].comm_id);
	}
}

/** A row that places a thread in a cgroup needs the one that gave the thread its name. */
static void use_naming_comms(struct pruner *p)
{
	AUTO_FREE bool *needs_name = NEW_ARRAY(bool, p->tasks->threads.count);
	for (size_t id = p->tasks->comms.count; id-- > p->uses->first_ids[TABLE_COMMS];) {
		const struct comm_row *comm = &p->tasks->comms.items[id];
		bool *needs = &needs_name[comm->thread_id];
		if (*needs && !comm->cgroup)
			use(p, TABLE_COMMS, id);
		*needs = comm->cgroup && (*needs || is_used(p, TABLE_COMMS, id));
	}
}

/** What a task's row says of its names, its parent and its end must hold of the rows that stay. */
static void restate_tasks(struct pruner *p)
{
	struct task_history *tasks = p->tasks;
	for_each_own(id, p->uses, TABLE_PROCESSES, tasks->processes) {
		struct process_row *process = &tasks->processes.items[id];
		process->parent_id =
			is_used(p, TABLE_PROCESSES, process->parent_id) ? process->parent_id : 0;
		process->name = NULL;
		process->end_time = 1;
	}
	for_each_own(id, p->uses, TABLE_THREADS, tasks->threads) {
		struct thread_row *thread = &tasks->threads.items[id];
		uint64_t *end = &tasks->processes.items[thread->process_id].end_time;
		thread->name = NULL;
		if (is_used(p, TABLE_THREADS, id))
			*end = *end && thread->end_time ? MAX(*end, thread->end_time) : NO_TIME;
	}
	for_each_own(id, p->uses, TABLE_COMMS, tasks->comms)
		if (is_used(p, TABLE_COMMS, id))
			task_history_name_by(tasks, &tasks->comms.items[id]);
}

void prune_tasks(struct profile *profile, struct uses *uses, const struct selection *selection)
{
	struct task_history *tasks = &profile->tasks;
	struct pruner p = { profile, tasks, uses, selection };
	use_maps(&p);
	if (!selection_has_cpus(selection))
		use_matching_comms(&p);
	for_each_own(id, uses, TABLE_COMMS, tasks->comms)
		if (is_used(&p, TABLE_COMMS, id))
			use(&p, TABLE_THREADS, tasks->comms.items[id].thread_id);
	for_each_own(id, uses, TABLE_THREADS, tasks->threads)
		if (is_used(&p, TABLE_THREADS, id))
			use(&p, TABLE_PROCESSES, tasks->threads.items[id].process_id);
	use_main_threads(&p);
	use_naming_comms(&p);
	restate_tasks(&p);
	leave_out_unused(profile, uses, TABLE_PROCESSES, tasks->processes.count);
	leave_out_unused(profile, uses, TABLE_THREADS, tasks->threads.count);
	leave_out_unused(profile, uses, TABLE_COMMS, tasks->comms.count);
	leave_out_unused(profile, uses, TABLE_MAPS, tasks->maps.count);
}

static void use_frames(const struct profile *profile, struct uses *uses)
{
	id_set *stacks = &uses->rows[TABLE_STACKS];
	for_each_own(id, uses, TABLE_STACK_TOTALS, profile->stack_totals)
		id_set_add(stacks, profile->stack_totals.items[id].stack_id);
	AUTO_FREE id_set passed = { 0 };
	for_each_own(leaf, uses, TABLE_STACKS, profile->stacks) {
		for (uint32_t id = id_set_has(stacks, leaf) ? leaf : 0;
		     id && !id_set_has(&passed, id); id = profile->stacks.items[id].parent_id) {
			id_set_add(&passed, id);
			id_set_add(stacks, id);
			id_set_add(&uses->rows[TABLE_FRAMES], profile->stacks.items[id].frame_id);
		}
	}
}

static void bring_back_used(struct profile *profile, const struct uses *uses, enum table_id table)
{
	id_set *left_out = &profile->left_out[table];
	for (size_t i = 0; i < MIN(left_out->count, uses->rows[table].count); i++)
		left_out->items[i] &= ~uses->rows[table].items[i];
}

void prune_code(struct profile *profile, struct uses *uses, bool prunes)
{
	if (!prunes && !profile->left_out[TABLE_DSOS].count &&
	    !profile->left_out[TABLE_SYMBOLS].count)
		return;
	if (prunes) {
		use_frames(profile, uses);
		leave_out_unused(profile, uses, TABLE_STACKS, profile->stacks.count);
		leave_out_unused(profile, uses, TABLE_FRAMES, profile->frames.count);
	}
	id_set *dsos = &uses->rows[TABLE_DSOS], *symbols = &uses->rows[TABLE_SYMBOLS];
	for_each_own(id, uses, TABLE_FRAMES, profile->frames) {
		if (!profile_has_row(profile, TABLE_FRAMES, id))
			continue;
		id_set_add(symbols, profile->frames.items[id].symbol_id);
		id_set_add(dsos, profile->frames.items[id].dso_id);
	}
	for_each_own(id, uses, TABLE_SYMBOLS, profile->symbols)
		if (id_set_has(symbols, id))
			id_set_add(dsos, profile->symbols.items[id].dso_id);
	for_each_own(id, uses, TABLE_DSOS, profile->dsos) {
		if (!prunes || id_set_has(dsos, id))
			continue;
		profile->dsos.items[id].quality = NAMES_NOT_SOUGHT;
		profile->dsos.items[id].debug_error = NULL;
	}
	for_each_own(id, uses, TABLE_MAPS, profile->tasks.maps)
		if (profile_has_row(profile, TABLE_MAPS, id))
			id_set_add(dsos, profile->tasks.maps.items[id].dso_id);
	if (prunes) {
		leave_out_unused(profile, uses, TABLE_SYMBOLS, profile->symbols.count);
		leave_out_unused(profile, uses, TABLE_DSOS, profile->dsos.count);
	}
	bring_back_used(profile, uses, TABLE_SYMBOLS);
	bring_back_used(profile, uses, TABLE_DSOS);
}
