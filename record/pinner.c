#include "record/pinner.h"

#include <semaphore.h>
#include <stdatomic.h>

#include "base/queue.h"
#include "record/priority.h"
#include "resolve/binaries/binary_file.h"

struct pinner {
	const struct plan *plan;
	const struct event_list *events;
	struct binary_set *binaries;
	struct interpreters *interpreters;
	pthread_t thread;
	struct queue jobs;
	atomic_size_t backlog;
	sem_t settled;
	struct batch *pinned; // the thread's own
};

struct job {
	struct batch *batch;   // NULL to post `settled`
	struct worker *worker; // NULL for side-band records
};

static void pin(struct pinner *pinner, struct batch *batch)
{
	struct record record;
	for (size_t at = 0; at < batch->bytes.size;) {
		batch_read(batch, pinner->events, at, &record);
		uint8_t *bytes = batch->bytes.data + (record.bytes - batch->bytes.data);
		at = bytes + record.size - batch->bytes.data;
		if (plan_is_from_witness(pinner->plan, &record))
			continue;
		binary_set_pin(pinner->binaries, &record);
		if (record.bytes != bytes)
			memcpy(bytes, record.bytes, record.size);
		interpreters_take(pinner->interpreters, &record);
	}
	batch_move(pinner->pinned, batch);
	batch_destroy(batch);
}

static void *work(void *argument)
{
	struct pinner *pinner = argument;
	priority_raise(PROMPT_SLICE_US);
	for (struct job *job; (job = queue_pop(&pinner->jobs)); free(job)) {
		size_t size = job->batch ? job->batch->bytes.size : 0;
		if (!job->batch) {
			sem_post(&pinner->settled);
		} else if (!job->worker) {
			pin(pinner, job->batch);
		} else {
			batch_move(job->batch, pinner->pinned);
			worker_submit(job->worker, job->batch);
		}
		pinner->backlog -= size;
	}
	return NULL;
}

struct pinner *pinner_start(const struct plan *plan, const struct event_list *events,
			    struct binary_set *binaries, struct interpreters *interpreters)
{
	struct pinner *pinner = NEW(struct pinner);
	*pinner = (struct pinner){ plan, events, binaries, interpreters,
				   .pinned = NEW(struct batch) };
	queue_init(&pinner->jobs, 0);
	sem_init(&pinner->settled, 0, 0);
	pinner->thread = thread_start("xrec-pin", work, pinner);
	return pinner;
}

static void add_job(struct pinner *pinner, struct job job)
{
	pinner->backlog += job.batch ? job.batch->bytes.size : 0;
	queue_push(&pinner->jobs, mem_copy(&job, sizeof(job)));
}

void pinner_add_side_band(struct pinner *pinner, struct batch *batch)
{
	add_job(pinner, (struct job){ batch });
}

void pinner_pass_on(struct pinner *pinner, struct batch *batch, struct worker *worker)
{
	add_job(pinner, (struct job){ batch, worker });
}

size_t pinner_backlog(const struct pinner *pinner)
{
	return pinner->backlog;
}

void pinner_settle(struct pinner *pinner)
{
	add_job(pinner, (struct job){ 0 });
	while (sem_wait(&pinner->settled))
		continue;
}

void pinner_destroy(struct pinner *pinner)
{
	if (!pinner)
		return;
	queue_close(&pinner->jobs);
	pthread_join(pinner->thread, NULL);
	queue_deinit(&pinner->jobs);
	sem_destroy(&pinner->settled);
	batch_destroy(pinner->pinned);
	free(pinner);
}
