#include "record/cgroup_members.h"

#include "kernel/live/proc.h"
#include "kernel/sample.h"
#include "resolve/tasks/tasks.h"

struct cgroup_members {
	struct archive *archive;
	const struct event_list *events;
	bool with_namespaces;
	struct tasks *machine;
	struct hash_map pids; // each stays until another process gets it
	struct buffer description;
};

struct cgroup_members *cgroup_members_create(const struct archive_config *config,
					     bool with_namespaces, struct archive *archive)
{
	struct cgroup_members *m = NEW(struct cgroup_members);
	*m = (struct cgroup_members){ archive, &config->info->events, with_namespaces,
				      tasks_create(config->binaries, NULL, 0) };
	return m;
}

void cgroup_members_destroy(struct cgroup_members *m)
{
	if (!m)
		return;
	tasks_destroy(m->machine);
	hash_map_deinit(&m->pids);
	buffer_deinit(&m->description);
	free(m);
}

bool cgroup_members_contain(const struct cgroup_members *m, int32_t pid)
{
	return hash_map_get(&m->pids, (uint32_t)pid, 0);
}

static void describe_thread(const struct cgroup_members *m, const struct record_builder *b,
			    const struct thread *thread)
{
	int32_t pid = thread->process->pid;
	if (*thread->comm)
		record_build_comm(b, &(struct comm_record){ pid, thread->tid, thread->comm });
	if (m->with_namespaces)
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
	hash_map_set(&m->pids, pid, 0, true);
	struct buffer *out = &m->description;
	out->size = 0;
	describe_process(m, &(struct record_builder){ out, m->events, time, cpu }, pid);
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
		hash_map_set(&m->pids, task.pid, 0, true);
	else if (is_new_process)
		hash_map_remove(&m->pids, task.pid, 0);
	return cgroup_members_contain(m, task.pid);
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
	tasks_apply(m->machine, record);
	switch (record->type) {
	case RECORD_SWITCH_CPU_WIDE: {
		struct sample_id id = record_sample_id(record);
		admit(m, id.pid, id.cpu, record->time);
		return true;
	}
	case RECORD_FORK:
		return take_fork(m, record);
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return record_cpumode(record) == PERF_RECORD_MISC_KERNEL ||
		       is_about_member(m, record);
	case RECORD_COMM:
	case RECORD_EXIT:
	case RECORD_NAMESPACES:
		return is_about_member(m, record);
	default:
		return true;
	}
}
