#include "resolve/tasks/history.h"

#include <stdio.h>

#include "base/text.h"

void task_history_init(struct task_history *history)
{
	*history = (struct task_history){ 0 };
	vector_at(&history->processes, 0);
	vector_at(&history->threads, 0);
	vector_at(&history->comms, 0);
	vector_at(&history->maps, 0);
}

void task_history_deinit(struct task_history *history)
{
	vector_deinit(&history->processes);
	vector_deinit(&history->threads);
	vector_deinit(&history->comms);
	vector_deinit(&history->maps);
	string_pool_deinit(&history->strings);
}

void task_history_name_by(struct task_history *history, const struct comm_row *comm)
{
	struct thread_row *thread = &history->threads.items[comm->thread_id];
	bool is_known = !comm_is_unknown(history, comm);
	if (is_known || !thread->name)
		thread->name = comm->comm;
	if (is_known && thread->tid == thread->pid)
		history->processes.items[thread->process_id].name = comm->comm;
}

uint32_t task_history_add_comm(struct task_history *history, uint32_t thread_id, const char *comm,
			       uint64_t time, bool exec)
{
	struct thread_row *thread = &history->threads.items[thread_id];
	AUTO_BUFFER text = { 0 };
	if (*comm)
		text_add_utf8(&text, comm, strlen(comm));
	else
		buffer_printf(&text, ":%d", thread->tid);
	const char *name = string_pool_intern(&history->strings, buffer_text(&text));
	task_history_name_by(
		history,
		vector_push(&history->comms, (struct comm_row){ thread_id, name, time, exec }));
	return history->comms.count - 1;
}

bool comm_is_unknown(const struct task_history *history, const struct comm_row *comm)
{
	if (*comm->comm != ':')
		return false;
	char unknown[16];
	snprintf(unknown, sizeof(unknown), ":%d", history->threads.items[comm->thread_id].tid);
	return !strcmp(comm->comm, unknown);
}
