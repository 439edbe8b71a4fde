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

/** Call it with the lock. */
static void forget_ended(struct python_processes *known)
{
	size_t kept = 0;
	hash_map_clear(&known->ids);
	vector_for_each(program, &known->all)
		if (proc_exists(program->pid)) {
			known->all.items[kept++] = *program;
			hash_map_set(&known->ids, program->pid, 0, kept);
		}
	known->survivors = known->all.count = kept;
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

static bool look_up(struct python_processes *known, int32_t pid, struct python_program *program)
{
	pthread_mutex_lock(&known->lock);
	uint32_t id = hash_map_get(&known->ids, pid, 0);
	if (id)
		*program = known->all.items[id - 1];
	pthread_mutex_unlock(&known->lock);
	return id;
}

static bool is_running(const struct python_program *program)
{
	struct task_stat task;
	return proc_read_stat(program->pid, &task) && task.start_code == program->start_code &&
	       task.start_stack == program->start_stack;
}

bool python_processes_fork(struct python_processes *known, int32_t parent, int32_t child)
{
	struct python_program program;
	if (!look_up(known, parent, &program))
		return false;
	program.pid = child;
	if (!is_running(&program))
		return false;
	python_processes_add(known, &program);
	return true;
}

bool python_processes_find(struct python_processes *known, int32_t pid,
			   struct python_program *program)
{
	return look_up(known, pid, program) && is_running(program);
}

void python_processes_list(struct python_processes *known, id_list *pids)
{
	pthread_mutex_lock(&known->lock);
	vector_for_each(program, &known->all)
		vector_push(pids, program->pid);
	pthread_mutex_unlock(&known->lock);
}
