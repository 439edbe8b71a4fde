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

enum run_state {
	STILL_RUNS,
	HAS_ENDED,
	RUNS_ANOTHER,
};

/** The first thread may have ended before the others, and then shows no program. */
static enum run_state run_state_of(const struct python_program *program)
{
	struct task_stat task;
	return !proc_read_stat(program->pid, &task)			  ? HAS_ENDED
	       : !task.start_code || python_program_is_of(program, &task) ? STILL_RUNS
									  : RUNS_ANOTHER;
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
	size_t living = 0;
	for (size_t i = known->all.count; i--;) {
		struct python_program *program = &known->all.items[i];
		if (program->has_ended)
			forget(known, program);
		else
			living += !(program->has_ended = !proc_exists(program->pid));
	}
	known->limit = known->all.count + living + FEW;
}

void python_processes_add(struct python_processes *known, const struct python_program *program)
{
	pthread_mutex_lock(&known->lock);
	if (known->all.count >= known->limit)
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

bool python_processes_fork(struct python_processes *known, int32_t parent, int32_t child)
{
	struct python_program program;
	if (!python_processes_guess(known, parent, &program))
		return false;
	program.pid = child;
	program.has_ended = false;
	// One that has ended may have forked too, as a daemon's parent does.
	if (run_state_of(&program) == RUNS_ANOTHER)
		return false;
	python_processes_add(known, &program);
	return true;
}

void python_processes_check(struct python_processes *known, int32_t pid)
{
	struct python_program checked;
	if (!python_processes_guess(known, pid, &checked) || run_state_of(&checked) != RUNS_ANOTHER)
		return;
	pthread_mutex_lock(&known->lock);
	uint32_t id = hash_map_get(&known->ids, pid, 0);
	if (id && known->all.items[id - 1].start_stack == checked.start_stack)
		forget(known, &known->all.items[id - 1]);
	pthread_mutex_unlock(&known->lock);
}

bool python_processes_any(struct python_processes *known)
{
	bool any = false;
	pthread_mutex_lock(&known->lock);
	for (size_t i = 0; i < known->all.count && !any; i++) {
		struct python_program *program = &known->all.items[i];
		program->has_ended = program->has_ended || run_state_of(program) != STILL_RUNS;
		any = !program->has_ended;
	}
	pthread_mutex_unlock(&known->lock);
	return any;
}
