#include "record/cgroup_members.h"

#include "kernel/live/proc.h"
#include "kernel/sample.h"
#include "resolve/archive/live_maps.h"

enum {
	FEW_TASKS = 4096
};

enum membership {
	STRANGER,
	MEMBER,
	LEFT,
	LEFT_AND_EXECED, // so what the trace has of it is of another program
};

struct cgroup_members {
	const struct plan *plan;
	struct archive *archive;
	const struct event_list *events;
	struct tasks *machine;
	struct live_maps live_maps;
	struct hash_map pids;		// to a membership; each outlasts its process for a while
	struct hash_map stored_tids;	// the threads that live in the trace
	struct hash_map witnessed_tids; // whose next record is from within the cgroups
	struct buffer description;
};

struct cgroup_members *cgroup_members_create(const struct plan *plan,
					     const struct archive_config *config,
					     struct archive *archive)
{
	struct cgroup_members *m = NEW(struct cgroup_members);
	*m = (struct cgroup_members){ plan, archive, &config->info->events,
				      tasks_create(config->binaries, NULL, 0) };
	m->live_maps = (struct live_maps){ m->machine, plan->options->clock };
	return m;
}

void cgroup_members_destroy(struct cgroup_members *m)
{
	if (!m)
		return;
	live_maps_deinit(&m->live_maps);
	tasks_destroy(m->machine);
	hash_map_deinit(&m->pids);
	hash_map_deinit(&m->stored_tids);
	hash_map_deinit(&m->witnessed_tids);
	buffer_deinit(&m->description);
	free(m);
}

static bool is_remembered(void *machine, uint64_t tid)
{
	return tasks_find_thread(machine, tid);
}

void cgroup_members_prune(const struct cgroup_members *m, struct hash_map *by_tid)
{
	// The machine's tasks include those that ended last.
	if (by_tid->count > FEW_TASKS && !tasks_nth_thread(m->machine, by_tid->count / 2))
		hash_map_filter(by_tid, is_remembered, m->machine);
}

void cgroup_members_sweep(struct cgroup_members *m, uint64_t time)
{
	cgroup_members_prune(m, &m->pids);
	live_maps_sweep(&m->live_maps, time);
}

static enum membership membership_of(const struct cgroup_members *m, int32_t pid)
{
	return hash_map_get(&m->pids, (uint32_t)pid, 0);
}

bool cgroup_members_contain(const struct cgroup_members *m, int32_t pid)
{
	return membership_of(m, pid) == MEMBER;
}

/** Returns whether the set had it. */
static bool remove_tid(struct hash_map *set, int32_t tid)
{
	bool had = hash_map_get(set, (uint32_t)tid, 0);
	hash_map_remove(set, (uint32_t)tid, 0);
	return had;
}

static void describe_thread(struct cgroup_members *m, const struct record_builder *b,
			    const struct thread *thread)
{
	int32_t pid = thread->process->pid;
	bool exec = thread->tid == pid && membership_of(m, pid) == LEFT_AND_EXECED;
	hash_map_set(&m->stored_tids, (uint32_t)thread->tid, 0, true);
	if (*thread->comm)
		record_build_comm(b, &(struct comm_record){ pid, thread->tid, thread->comm, exec });
	if (m->plan->options->namespaces)
		proc_build_namespaces(b, pid, thread->tid);
}

static void describe_process(struct cgroup_members *m, const struct record_builder *b, int32_t pid)
{
	const struct thread *leader = tasks_find_thread(m->machine, pid);
	if (!leader)
		return;
	const struct process *process = leader->process;
	// Ends any earlier member that had the pid.
	record_build_task(b, RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC,
			  &(struct task_record){ pid, NO_ID, pid, NO_ID, b->time });
	describe_thread(m, b, leader);
	const struct thread *thread;
	LIST_FOREACH(thread, &process->live_threads, live_link)
	if (thread != leader)
		describe_thread(m, b, tasks_find_thread(m->machine, thread->tid));
	for (const struct mapping *mapping = address_space_above(&process->space, 0); mapping;
	     mapping = address_space_above(&process->space, mapping->end))
		mapping_build_record(b, pid, mapping);
}

static void admit(struct cgroup_members *m, int32_t pid, int32_t cpu, uint64_t time)
{
	if (pid <= 0 || likely(cgroup_members_contain(m, pid)))
		return;
	struct buffer *out = &m->description;
	out->size = 0;
	describe_process(m, &(struct record_builder){ out, m->events, time, cpu }, pid);
	hash_map_set(&m->pids, pid, 0, MEMBER);
	struct record record;
	for (size_t at = 0; at < out->size; at += record.size) {
		const uint8_t *bytes = out->data + at;
		record_parse(m->events, bytes, load_u16(bytes + 6, HOST_BIG_ENDIAN), &record);
		archive_add(m->archive, &record);
	}
}

static bool take_fork(struct cgroup_members *m, const struct record *record)
{
	struct task_record task;
	if (!record_decode_task(record, &task))
		return false;
	bool is_new_process = task.pid == task.tid && !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
	if (is_new_process && cgroup_members_contain(m, task.parent_pid))
		hash_map_set(&m->pids, task.pid, 0, MEMBER);
	else if (is_new_process)
		hash_map_remove(&m->pids, task.pid, 0);
	if (!cgroup_members_contain(m, task.pid))
		return false;
	hash_map_set(&m->stored_tids, (uint32_t)task.tid, 0, true);
	return true;
}

/** A thread that has left still ends, or else its waits would not, and its id stay taken. */
static bool take_exit(struct cgroup_members *m, const struct record *record)
{
	struct task_record task;
	return record_decode_task(record, &task) &&
	       (remove_tid(&m->stored_tids, task.tid) || cgroup_members_contain(m, task.pid));
}

/** For a record of the machine's event that the witness writes too. */
static void notice_leaving(struct cgroup_members *m, const struct record *record)
{
	struct sample_id writer = record_sample_id(record);
	enum membership was = membership_of(m, writer.pid);
	if (remove_tid(&m->witnessed_tids, writer.tid) && was == MEMBER)
		return;
	bool is_exec = record->type == RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
	if (was == MEMBER || was == LEFT)
		hash_map_set(&m->pids, writer.pid, 0, is_exec ? LEFT_AND_EXECED : LEFT);
}

/** For the records whose body starts with a pid. */
static bool is_about_member(const struct cgroup_members *m, const struct record *record)
{
	struct cursor body = record_body(record);
	return cgroup_members_contain(m, cursor_u32(&body));
}

bool cgroup_members_take(struct cgroup_members *m, const struct record *record)
{
	struct sample_fields fields;
	if (likely(record->type == RECORD_SAMPLE)) {
		if (sample_decode(record, &fields))
			admit(m, fields.pid, fields.cpu, record->time);
		return true;
	}
	if (plan_is_from_witness(m->plan, record)) {
		hash_map_set(&m->witnessed_tids, (uint32_t)record_sample_id(record).tid, 0, true);
		return false;
	}
	tasks_apply(m->machine, record);
	switch (record->type) {
	case RECORD_SWITCH_CPU_WIDE: {
		struct sample_id id = record_sample_id(record);
		admit(m, id.pid, id.cpu, record->time);
		return true;
	}
	case RECORD_FORK:
		notice_leaving(m, record);
		return take_fork(m, record);
	case RECORD_EXIT:
		notice_leaving(m, record);
		return take_exit(m, record);
	case RECORD_MMAP:
	case RECORD_MMAP2:
		if (record_cpumode(record) == PERF_RECORD_MISC_KERNEL)
			return true;
		live_maps_take(&m->live_maps, record);
		notice_leaving(m, record);
		return is_about_member(m, record);
	case RECORD_COMM:
	case RECORD_NAMESPACES:
		notice_leaving(m, record);
		return is_about_member(m, record);
	case RECORD_GAP:
		hash_map_clear(&m->witnessed_tids);
		return true;
	default:
		return true;
	}
}
