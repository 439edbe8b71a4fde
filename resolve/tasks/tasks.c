#include "resolve/tasks/tasks.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>

#include "resolve/binaries/binary_file.h"
#include "resolve/tasks/kernel_space.h"

enum {
	// A thread is forgotten once this many others have exited after it.
	REMEMBERED_EXITS = 1024,
};

struct tasks {
	struct binary_set *binaries;
	struct task_history *history;
	uint32_t trace_id;
	uint32_t process_count, thread_count; // for ids, when there is no history
	uint64_t last_version;
	uint64_t gaps;
	uint64_t time;	   // of the latest record
	uint64_t gap_time; // of the record before the latest gap. What has no time is from then.
	struct inherited_maps inherited_maps;

	struct hash_map slot_of_tid; // plus one
	VECTOR(struct thread *) slots;
	// By the low bits of the tid: one load, where the map takes three.
	struct thread *recent[256];
	struct ended_thread exits[REMEMBERED_EXITS];
	uint64_t exit_count;
	ended_threads just_ended;

	struct kernel_space kernel;
};

struct tasks *tasks_create(struct binary_set *binaries, struct task_history *history,
			   uint32_t trace_id)
{
	struct tasks *tasks = NEW(struct tasks);
	tasks->binaries = binaries;
	tasks->history = history;
	tasks->trace_id = trace_id;
	return tasks;
}

static void drop_maps(struct process *process)
{
	address_space_deinit(&process->space);
	process->maps_inherited = false;
}

void process_forget_code(struct process *process)
{
	drop_maps(process);
	address_space_deinit(&process->inherited);
	process->jit = NULL;
}

void tasks_filter_maps(struct tasks *tasks, struct process *process,
		       bool (*test)(const void *context, const struct mapping *mapping),
		       const void *context)
{
	address_space_filter(&process->space, test, context, ++tasks->last_version);
}

/** Whatever missing records may have changed is no longer known. */
static void forget_across_gaps(struct thread *thread, uint64_t gaps)
{
	if (thread->process->gaps != gaps)
		drop_maps(thread->process);
	if (thread->tid) {
		thread->comm[0] = 0;
		thread->comm_id = 0;
	}
	thread->gaps = thread->process->gaps = gaps;
}

/** A gap takes effect only here, so that its cost does not grow with the number of threads. */
static inline struct thread *find_thread(struct tasks *tasks, int32_t tid)
{
	uint32_t slot = hash_map_get(&tasks->slot_of_tid, (uint32_t)tid, 0);
	struct thread *thread = slot ? tasks->slots.items[slot - 1] : NULL;
	if (thread && unlikely(thread->gaps != tasks->gaps))
		forget_across_gaps(thread, tasks->gaps);
	return thread;
}

static void forget_thread(struct tasks *tasks, struct thread *thread)
{
	uint32_t slot = hash_map_get(&tasks->slot_of_tid, (uint32_t)thread->tid, 0);
	struct thread *last = tasks->slots.items[--tasks->slots.count];
	tasks->slots.items[slot - 1] = last;
	hash_map_set(&tasks->slot_of_tid, (uint32_t)last->tid, 0, slot);
	hash_map_remove(&tasks->slot_of_tid, (uint32_t)thread->tid, 0);

	tasks->recent[(uint8_t)thread->tid] = NULL;

	struct process *process = thread->process;
	if (!thread->exited)
		LIST_REMOVE(thread, live_link);
	if (!--process->references) {
		address_space_deinit(&process->space);
		address_space_deinit(&process->inherited);
		free(process);
	}
	free(thread);
}

void tasks_destroy(struct tasks *tasks)
{
	if (!tasks)
		return;
	while (tasks->slots.count)
		forget_thread(tasks, *vector_last(&tasks->slots));
	vector_deinit(&tasks->slots);
	vector_deinit(&tasks->just_ended);
	hash_map_deinit(&tasks->slot_of_tid);
	inherited_maps_deinit(&tasks->inherited_maps);
	kernel_space_deinit(&tasks->kernel);
	free(tasks);
}

static struct process *add_process(struct tasks *tasks, int32_t pid, const struct process *parent,
				   uint64_t time)
{
	struct process *process = NEW(struct process);
	*process = (struct process){
		.id = ++tasks->process_count, .pid = pid, .program_time = time, .gaps = tasks->gaps
	};
	if (tasks->history) {
		process->id = tasks->history->processes.count;
		vector_push(&tasks->history->processes,
			    (struct process_row){ .trace_id = tasks->trace_id,
						  .parent_id = parent ? parent->id : 0,
						  .pid = pid,
						  .start_time = time });
	}
	return process;
}

/** Replaces any thread that had the tid. */
static struct thread *add_thread(struct tasks *tasks, struct process *process, int32_t tid,
				 uint64_t time)
{
	struct thread *old = find_thread(tasks, tid), *thread = NEW(struct thread);
	*thread = (struct thread){
		.id = ++tasks->thread_count, .tid = tid, .process = process, .gaps = tasks->gaps
	};
	process->references++;
	LIST_INSERT_HEAD(&process->live_threads, thread, live_link);
	if (old)
		forget_thread(tasks, old);
	vector_push(&tasks->slots, thread);
	hash_map_set(&tasks->slot_of_tid, (uint32_t)tid, 0, tasks->slots.count);
	if (tasks->history) {
		thread->id = tasks->history->threads.count;
		vector_push(&tasks->history->threads,
			    (struct thread_row){ .process_id = process->id,
						 .pid = process->pid,
						 .tid = tid,
						 .start_time = time });
		tasks->history->processes.items[process->id].end_time = NO_TIME;
	}
	return thread;
}

static void set_comm(struct tasks *tasks, struct thread *thread, const char *name, uint64_t time,
		     bool exec)
{
	if (thread->comm_id && !exec && !strcmp(thread->comm, name))
		return;
	snprintf(thread->comm, sizeof(thread->comm), "%s", name);
	if (tasks->history)
		thread->comm_id = task_history_add_comm(tasks->history, thread->id, thread->comm,
							time ?: tasks->gap_time, exec);
}

const struct thread *tasks_find_thread(struct tasks *tasks, int32_t tid)
{
	return find_thread(tasks, tid);
}

const struct thread *tasks_nth_thread(struct tasks *tasks, size_t index)
{
	return index < tasks->slots.count ? find_thread(tasks, tasks->slots.items[index]->tid)
					  : NULL;
}

struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid)
{
	if (tid == NO_ID)
		return NULL;
	struct thread *thread = find_thread(tasks, tid);
	if (likely(thread && (thread->process->pid == pid || pid == NO_ID)))
		return thread;

	// It ran before the recording, or the record of its creation was lost.
	bool is_leader = pid == tid || pid == NO_ID;
	struct process *process = is_leader ? add_process(tasks, pid, NULL, NO_TIME)
					    : tasks_thread(tasks, pid, pid)->process;
	thread = add_thread(tasks, process, tid, NO_TIME);
	if (!tid)
		set_comm(tasks, thread, "swapper", NO_TIME, false);
	return thread;
}

/** Most forked processes exec before they are sampled, and those are spared these rows. */
static void note_inherited_maps(struct tasks *tasks, struct process *process)
{
	process->maps_inherited = false;
	inherited_maps_add(&tasks->inherited_maps, tasks->history, process->id,
			   &(struct inheritance){ process->space, process->program_time });
}

const struct inheritance *tasks_unlisted_maps(const struct tasks *tasks, uint32_t process_id)
{
	return inherited_maps_unlisted(&tasks->inherited_maps, process_id);
}

const struct process *tasks_likely_process(const struct tasks *tasks, int32_t tid)
{
	const struct thread *thread = tasks->recent[(uint8_t)tid];
	return thread ? thread->process : NULL;
}

struct thread *tasks_sampled_thread(struct tasks *tasks, int32_t pid, int32_t tid, unsigned cpumode)
{
	struct thread *thread = tasks->recent[(uint8_t)tid];
	if (unlikely(!thread || thread->tid != tid || thread->process->pid != pid))
		thread = tasks->recent[(uint8_t)tid] = tasks_thread(tasks, pid, tid);
	if (!thread)
		return NULL;
	if (unlikely(!thread->comm_id) && tasks->history)
		set_comm(tasks, thread, "", NO_TIME, false);
	if (unlikely(thread->process->maps_inherited))
		note_inherited_maps(tasks, thread->process);
	if (cpumode == PERF_RECORD_MISC_USER)
		thread->process->in_exec = false;
	return thread;
}

static struct binary *add_jit(struct tasks *tasks, uint64_t pid, uint64_t program_time)
{
	struct file_identity file = { .path = JIT_PATH, .inode = pid, .generation = program_time };
	return binary_set_add(tasks->binaries,
			      &(struct binary){ .kind = BINARY_JIT, .file = file });
}

static struct binary *jit_of(struct tasks *tasks, struct process *process)
{
	if (!process->jit)
		process->jit = add_jit(tasks, (uint32_t)process->pid, process->program_time);
	return process->space.jit = process->jit;
}

/** The anonymous code in its maps is from now on its own, and may come to differ from others'. */
static void inherit_code(struct tasks *tasks, struct process *process, struct binary *parents)
{
	jit_of(tasks, process)->forked_from = parents;
	address_space_deinit(&process->inherited);
	process->inherited = address_space_copy(&process->space);
	process->space.version = ++tasks->last_version;
}

static void end_code(const struct process *process, uint64_t time)
{
	if (process->jit)
		binary_note_jit_end(process->jit, time);
}

static void apply_fork(struct tasks *tasks, const struct task_record *task, uint64_t time,
		       bool already_ran)
{
	struct thread *old = find_thread(tasks, task->tid);
	// A snapshot tells again of a process that may be known, by the time of its program's
	// start.
	if (task->tid == NO_ID || (old && !old->exited && old->process->pid == task->pid &&
				   (already_ran || (time && task->parent_pid == NO_ID &&
						    time == old->process->program_time))))
		return;
	// A parent outside the recording gets no row.
	struct thread *parent = find_thread(tasks, task->parent_tid);
	if (parent && (parent->process->pid != task->parent_pid || parent == old))
		parent = NULL;
	if (already_ran)
		time = NO_TIME;

	char comm[sizeof(parent->comm)] = "";
	if (parent)
		memcpy(comm, parent->comm, sizeof(comm));
	struct process *process;
	if (task->pid != task->tid && task->pid != NO_ID) {
		process = tasks_thread(tasks, task->pid, task->pid)->process;
	} else {
		if (old && old->process->pid == task->pid)
			end_code(old->process, time);
		process = add_process(tasks, task->pid, parent ? parent->process : NULL, time);
		process->was_forked = !already_ran;
		if (parent && !already_ran) {
			process->space = address_space_copy(&parent->process->space);
			process->maps_inherited = tasks->history;
			if (parent->process->jit) {
				parent->process->has_forked_code = true;
				inherit_code(tasks, process, parent->process->jit);
			}
		}
	}
	struct thread *thread = add_thread(tasks, process, task->tid, time);
	if (!task->tid)
		set_comm(tasks, thread, "swapper", time, false);
	else if (*comm)
		set_comm(tasks, thread, comm, time, false);
}

static void remember_exit(struct tasks *tasks, const struct thread *thread)
{
	__auto_type oldest = &tasks->exits[tasks->exit_count++ % REMEMBERED_EXITS];
	struct thread *stale = find_thread(tasks, oldest->tid);
	// A leader stays as long as its process, which is found through it.
	if (stale && stale->id == oldest->id &&
	    (stale->tid != stale->process->pid || LIST_EMPTY(&stale->process->live_threads)))
		forget_thread(tasks, stale);
	oldest->tid = thread->tid;
	oldest->id = thread->id;
}

static void end_thread(struct tasks *tasks, struct thread *thread, uint64_t time)
{
	struct process *process = thread->process;
	thread->exited = true;
	process->exit_time = time;
	LIST_REMOVE(thread, live_link);
	vector_push(&tasks->just_ended, (struct ended_thread){ thread->id, thread->tid });
	bool is_last = LIST_EMPTY(&process->live_threads);
	if (tasks->history) {
		tasks->history->threads.items[thread->id].end_time = time;
		if (is_last)
			tasks->history->processes.items[process->id].end_time = time;
	}
	remember_exit(tasks, thread);
	struct thread *leader = find_thread(tasks, process->pid);
	if (leader && leader != thread && leader->process == process && is_last)
		remember_exit(tasks, leader);
}

static void apply_exit(struct tasks *tasks, const struct task_record *task, uint64_t time)
{
	struct thread *thread = find_thread(tasks, task->tid);
	if (!thread || thread->exited)
		return;
	const struct process *process = thread->process;
	bool is_last =
		LIST_FIRST(&process->live_threads) == thread && !LIST_NEXT(thread, live_link);
	// Of a process that ran before the recording, some threads may be unknown.
	if (is_last && !process->has_forked_code && process->program_time)
		end_code(process, time);
	end_thread(tasks, thread, time);
}

static void end_other_threads(struct tasks *tasks, const struct thread *survivor, uint64_t time)
{
	for (struct thread *thread = LIST_FIRST(&survivor->process->live_threads), *next; thread;
	     thread = next) {
		next = LIST_NEXT(thread, live_link);
		if (thread != survivor)
			end_thread(tasks, thread, time);
	}
}

void tasks_end_unseen(struct tasks *tasks, struct ended_thread gone, uint64_t time)
{
	struct thread *thread = find_thread(tasks, gone.tid);
	if (thread && thread->id == gone.id && !thread->exited)
		end_thread(tasks, thread, time);
}

const ended_threads *tasks_ended_threads(const struct tasks *tasks)
{
	return &tasks->just_ended;
}

static void apply_comm(struct tasks *tasks, const struct comm_record *comm, uint64_t time)
{
	struct thread *thread = tasks_thread(tasks, comm->pid, comm->tid);
	if (!thread)
		return;
	struct process *process = thread->process;
	if (comm->exec) {
		// Another thread called exec, and takes over the tid of the leader that it killed.
		if (thread->exited)
			thread = add_thread(tasks, process, comm->tid, time);
		end_other_threads(tasks, thread, time);
		end_code(process, time);
		process_forget_code(process);
		process->program_time = time;
		process->in_exec = true;
	}
	set_comm(tasks, thread, comm->name, time, comm->exec);
}

static void add_mapping(struct tasks *tasks, struct process *process, struct mapping mapping,
			uint64_t size)
{
	if (__builtin_add_overflow(mapping.start, size, &mapping.end))
		mapping.end = UINT64_MAX;
	if (process)
		address_space_map(&process->space, &mapping, ++tasks->last_version);
	else
		kernel_space_map(&tasks->kernel, &mapping, &tasks->last_version);
	if (mapping.binary && tasks->history)
		vector_push(&tasks->history->maps,
			    (struct map_row){ .process_id = process ? process->id : 0,
					      .mapping = mapping });
}

/** A saved selection lacks the ancestors that it leaves out, and names their code this way. */
static void apply_ancestor(struct tasks *tasks, const struct mmap_record *mmap)
{
	struct thread *thread = tasks_thread(tasks, mmap->pid, mmap->pid);
	if (!thread || mmap->file_offset >= MAX_JIT_ANCESTORS)
		return;
	struct binary *ancestor = add_jit(tasks, mmap->file.inode, mmap->file.generation);
	if (!mmap->file_offset)
		inherit_code(tasks, thread->process, ancestor);
	struct binary *heir = thread->process->jit;
	for (uint64_t depth = 0; heir && depth < mmap->file_offset; depth++)
		heir = heir->forked_from;
	if (heir)
		heir->forked_from = ancestor;
}

static void apply_mmap(struct tasks *tasks, const struct mmap_record *mmap, unsigned cpumode,
		       uint64_t time)
{
	if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER)
		return;
	struct mapping mapping = { .start = mmap->start,
				   .file_offset = mmap->file_offset,
				   .binary = binary_set_add_mapped(tasks->binaries, mmap, cpumode),
				   .time = time,
				   .executable = mmap->prot & PROT_EXEC };
	struct process *process = NULL;
	if (cpumode != PERF_RECORD_MISC_KERNEL) {
		struct thread *thread = tasks_thread(tasks, mmap->pid, mmap->pid);
		if (!thread)
			return;
		process = thread->process;
		mapping.binary = mapping.binary ?: jit_of(tasks, process);
		binary_note_mapping(mapping.binary, time);
		mapping.binary = binary_mapped_member(mapping.binary, mmap, &mapping.file_offset)
					 ?: mapping.binary;
		if (!fnmatch("*/jit-[0-9]*.dump*", mmap->file.path, 0))
			binary_note_jit_dump(jit_of(tasks, process), &mmap->file);
		if (mapping.binary->kind == BINARY_VDSO)
			mapping.file_offset = 0;
	}
	add_mapping(tasks, process, mapping, mmap->size);
}

static void apply_ksymbol(struct tasks *tasks, const struct ksymbol_record *ksymbol, uint64_t time)
{
	struct mapping mapping = { .start = ksymbol->start, .time = time, .executable = true };
	// The address is part of the identity: equal programs may be loaded at several.
	if (!ksymbol->unregister)
		mapping.binary = binary_set_add(
			tasks->binaries, &(struct binary){ .kind = BINARY_KSYMBOL,
							   .file = { .path = ksymbol->name,
								     .inode = ksymbol->start },
							   .start = ksymbol->start,
							   .size = ksymbol->size });
	add_mapping(tasks, NULL, mapping, ksymbol->size);
}

static void apply_gap(struct tasks *tasks)
{
	tasks->gaps++;
	tasks->gap_time = tasks->time;
	memset(tasks->recent, 0, sizeof(tasks->recent));
	kernel_space_forget_ksymbols(&tasks->kernel);
}

bool tasks_apply(struct tasks *tasks, const struct record *record)
{
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;
	struct ksymbol_record ksymbol;
	tasks->time = MAX(tasks->time, record->time);
	tasks->just_ended.count = 0;
	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		if (!record_decode_mmap(record, &mmap))
			return false;
		if (!mmap.size && !strcmp(mmap.file.path, JIT_PATH))
			apply_ancestor(tasks, &mmap);
		else
			apply_mmap(tasks, &mmap, record_cpumode(record),
				   record->time ?: tasks->gap_time);
		return true;
	case RECORD_COMM:
		if (!record_decode_comm(record, &comm))
			return false;
		apply_comm(tasks, &comm, record->time);
		return true;
	case RECORD_FORK:
	case RECORD_EXIT:
		if (!record_decode_task(record, &task))
			return false;
		if (record->type == RECORD_EXIT)
			apply_exit(tasks, &task, record->time ?: task.time);
		else
			apply_fork(tasks, &task, record->time ?: task.time,
				   record->misc & PERF_RECORD_MISC_FORK_EXEC);
		return true;
	case RECORD_KSYMBOL:
		if (!record_decode_ksymbol(record, &ksymbol))
			return false;
		apply_ksymbol(tasks, &ksymbol, record->time);
		return true;
	case RECORD_GAP:
		apply_gap(tasks);
		return true;
	default:
		return true;
	}
}

struct binary *tasks_kernel_binary(struct tasks *tasks, uint64_t address)
{
	return kernel_space_binary(&tasks->kernel, tasks->binaries, address);
}

struct binary *tasks_runtime_binary(struct tasks *tasks, enum runtime_id runtime)
{
	return binary_set_add(
		tasks->binaries,
		&(struct binary){ .kind = BINARY_RUNTIME, .file.path = runtime_path(runtime) });
}

const struct address_space *tasks_kernel(const struct tasks *tasks)
{
	return &tasks->kernel.all;
}
