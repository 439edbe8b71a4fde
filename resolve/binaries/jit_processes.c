#include "resolve/binaries/jit_processes.h"

#include "base/clock.h"
#include "base/file.h"
#include "kernel/live/proc.h"
#include "resolve/binaries/perf_map_file.h"

#define LOST_AFTER_NS NS_PER_S

enum {
	REMEMBERED_MAPS = 1 << 15 // as many as there are pids on most machines
};

/** The latest with the pid. The table changes only under both locks, so `pin_lock` will do. */
static struct jit_process *find(const struct binary_set *set, int32_t pid)
{
	uint32_t id = hash_map_get(&set->jit_process_ids, pid, 0);
	return id ? &set->jit_processes.items[id - 1] : NULL;
}

static void update(struct binary_set *set, const struct jit_process *process)
{
	pthread_mutex_lock(&set->lock);
	*find(set, process->pid) = *process;
	pthread_mutex_unlock(&set->lock);
}

/** The perf map may not exist yet, so this pins the folder where it will be. */
static void add(struct binary_set *set, int32_t pid, uint64_t time,
		const struct jit_process *parent_or_null)
{
	struct jit_process process = { pid, .was_seen = true, .seen_time = time, .tmp = -1,
				       .last_map = -1 };
	if (!process_read_status(pid, &process.status))
		return;
	if (parent_or_null) {
		process.tmp = parent_or_null->tmp;
	} else {
		AUTO_CLOSE int root = process_open_root(pid);
		if (root >= 0 && !root_is_ours(root))
			process.tmp = root_find(root, "/tmp", LINKS_FOLLOWED);
		if (process.tmp >= 0 && !binary_set_may_keep_descriptor(set)) {
			close(process.tmp);
			process.tmp = -1;
		}
		process.owns_tmp = true;
	}
	struct jit_process *earlier = find(set, pid);
	uint32_t left_id = hash_map_get(&set->left_map_ids, pid, 0);
	if (earlier || left_id)
		process.leftover =
			earlier ? earlier->last_state : set->left_maps.items[left_id - 1].state;
	perf_map_note_leftover(&process);
	process.earlier_id = hash_map_get(&set->jit_process_ids, pid, 0);

	pthread_mutex_lock(&set->lock);
	if (earlier)
		earlier->successor_ns = binary_set_wall_ns(set, earlier->replaced_time);
	vector_push(&set->jit_processes, process);
	hash_map_set(&set->jit_process_ids, pid, 0, set->jit_processes.count);
	pthread_mutex_unlock(&set->lock);
}

void jit_processes_note_code(struct binary_set *set, int32_t pid, uint64_t time)
{
	const struct jit_process *known = find(set, pid);
	if (!known || (known->replaced_time && (time >= known->replaced_time || time == NO_TIME)))
		add(set, pid, time, NULL);
}

/** Also serves for a pid that is reused. Rings are not read in order, so it may be old news. */
void jit_processes_note_exec(struct binary_set *set, int32_t pid, uint64_t time)
{
	const struct jit_process *known = find(set, pid);
	if (!known || known->replaced_time || time <= known->seen_time)
		return;
	struct jit_process process = *known;
	process.replaced_time = process.ended_time = time;
	if (!process.ended_ns) {
		process.ended_ns = binary_set_wall_ns(set, time);
		perf_map_keep(set, &process);
	}
	update(set, &process);
}

void jit_processes_note_fork(struct binary_set *set, const struct task_record *task, uint64_t time)
{
	jit_processes_note_exec(set, task->pid, time);
	const struct jit_process *known = find(set, task->parent_pid),
				 *child = find(set, task->pid);
	if (!known || (known->replaced_time && known->replaced_time < time))
		return;
	struct jit_process parent = *known;
	parent.has_forked = true;
	update(set, &parent);
	// It can compile into the memory that it inherits, and so may never map any.
	if (!child || child->replaced_time)
		add(set, task->pid, time, &parent);
}

void jit_processes_note_exit(struct binary_set *set, const struct task_record *task, uint64_t time)
{
	const struct jit_process *known = find(set, task->pid);
	if (!known || known->replaced_time || time <= known->seen_time ||
	    (task->tid != task->pid && !known->ended_ns))
		return;
	struct jit_process process = *known;
	process.ended_time = MAX(process.ended_time, time);
	process.ended_ns = MAX(process.ended_ns, binary_set_wall_ns(set, time));
	if (!known->ended_ns)
		perf_map_keep(set, &process);
	update(set, &process);
}

/** Children share their parent's descriptor for /tmp, so the last of them closes it. */
static void close_files(struct binary_set *set, struct jit_process *process)
{
	if (process->last_map >= 0)
		set->kept_map_bytes -= process->last_state.size;
	binary_set_close_descriptor(set, process->last_map);
	int tmp = process->owns_tmp ? process->tmp : -1;
	process->last_map = process->tmp = -1;
	if (tmp < 0)
		return;
	vector_for_each(heir, &set->jit_processes)
		if (heir->tmp == tmp) {
			heir->owns_tmp = true;
			return;
		}
	binary_set_close_descriptor(set, tmp);
}

/** The next process with its pid may append to the perf map that it has left. */
static void remember_map(struct binary_set *set, const struct jit_process *process)
{
	if (!process->last_state.size) {
		hash_map_remove(&set->left_map_ids, process->pid, 0);
		return;
	}
	uint32_t id = set->left_map_count++ % REMEMBERED_MAPS + 1;
	struct left_map *oldest = vector_at(&set->left_maps, id - 1);
	if (hash_map_get(&set->left_map_ids, oldest->pid, 0) == id)
		hash_map_remove(&set->left_map_ids, oldest->pid, 0);
	*oldest = (struct left_map){ process->pid, process->last_state };
	hash_map_set(&set->left_map_ids, process->pid, 0, id);
}

void jit_processes_forget_ended(struct binary_set *set, uint64_t time)
{
	AUTO_HASH_MAP with_code = { 0 };
	vector_for_each(entry, &set->binaries.entries) {
		const struct binary *binary = entry->item;
		if (binary->kind == BINARY_JIT)
			hash_map_set(&with_code, binary->file.inode, 0, true);
	}
	AUTO_FREE VECTOR(size_t) kept = { 0 };
	vector_for_each(process, &set->jit_processes) {
		// Its EXIT may have been lost.
		bool is_over = !hash_map_get(&with_code, process->pid, 0) &&
			       (process->ended_time ? process->ended_time < time
						    : process->seen_time + LOST_AFTER_NS < time &&
							      !proc_exists(process->pid));
		if (is_over) {
			close_files(set, process);
			remember_map(set, process);
		} else {
			vector_push(&kept, process - set->jit_processes.items);
		}
	}
	if (kept.count == set->jit_processes.count)
		return;
	hash_map_clear(&set->jit_process_ids);
	for (size_t i = 0; i < kept.count; i++) {
		struct jit_process *process = &set->jit_processes.items[i];
		*process = set->jit_processes.items[kept.items[i]];
		process->earlier_id = hash_map_get(&set->jit_process_ids, process->pid, 0);
		hash_map_set(&set->jit_process_ids, process->pid, 0, i + 1);
	}
	set->jit_processes.count = kept.count;
}
