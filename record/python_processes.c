#include "record/python_processes.h"

void python_processes_init(struct python_processes *known)
{
	*known = (struct python_processes){ PTHREAD_MUTEX_INITIALIZER };
}

void python_processes_deinit(struct python_processes *known)
{
	vector_deinit(&known->all);
	hash_map_deinit(&known->ids);
}

enum {
	FEW = 64
};

/** The first thread may have ended before the others, and then shows no program. */
static bool is_running(const struct python_program *program)
{
	struct task_stat task;
	return proc_read_stat(program->pid, &task) &&
	       (!task.start_code || python_program_is_of(program, &task));
}

/* Call these two with the lock. */

static void forget(struct python_processes *known, struct python_program *program)
{
	int32_t pid = program->pid;
	*program = known->all.items[--known->all.count];
	hash_map_set(&known->ids, program->pid, 0, program - known->all.items + 1);
	hash_map_remove(&known->ids, pid, 0);
}

static void forget_ended(struct python_processes *known)
{
	for (size_t i = known->all.count; i--;)
		if (!proc_exists(known->all.items[i].pid))
			forget(known, &known->all.items[i]);
	known->survivors = known->all.count;
}

void python_processes_add(struct python_processes *known, const struct python_program *program)
{
	pthread_mutex_lock(&known->lock);
	if (known->all.count >= 2 * known->survivors + FEW)
		forget_ended(known);
	uint32_t *id = hash_map_slot(&known->ids, program->pid, 0);
	*id = *id ?: known->all.count + 1;
	*vector_at(&known->all, *id - 1) = *program;
	pthread_mutex_unlock(&known->lock);
}

bool python_processes_guess(struct python_processes *known, int32_t pid,
			    struct python_program *program)
{
	pthread_mutex_lock(&known->lock);
	uint32_t id = hash_map_get(&known->ids, pid, 0);
	if (id)
		*program = known->all.items[id - 1];
	pthread_mutex_unlock(&known->lock);
	return id;
}

void python_processes_fork(struct python_processes *known, int32_t parent, int32_t child)
{
	struct python_program program;
	if (!python_processes_guess(known, parent, &program))
		return;
	program.pid = child;
	if (is_running(&program))
		python_processes_add(known, &program);
}

void python_processes_check(struct python_processes *known, int32_t pid)
{
	pthread_mutex_lock(&known->lock);
	uint32_t id = hash_map_get(&known->ids, pid, 0);
	if (id && !is_running(&known->all.items[id - 1]))
		forget(known, &known->all.items[id - 1]);
	pthread_mutex_unlock(&known->lock);
}

bool python_processes_any(struct python_processes *known)
{
	pthread_mutex_lock(&known->lock);
	while (known->all.count && !is_running(known->all.items))
		forget(known, known->all.items);
	bool any = known->all.count;
	pthread_mutex_unlock(&known->lock);
	return any;
}
