#include "base/queue.h"

#include <assert.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

void queue_init(struct queue *queue, size_t limit)
{
	*queue = (struct queue){ .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER,
				 .limit = limit };
}

void queue_deinit(struct queue *queue)
{
	vector_deinit(&queue->items);
}

static size_t queue_length(const struct queue *queue)
{
	return queue->items.count - queue->first;
}

void queue_push(struct queue *queue, void *item)
{
	assert(item); // a pop gives NULL only at the end
	pthread_mutex_lock(&queue->lock);
	assert(!queue->closed);
	while (queue->limit && queue_length(queue) >= queue->limit)
		pthread_cond_wait(&queue->changed, &queue->lock);
	vector_push(&queue->items, item);
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}

static void *queue_take(struct queue *queue, bool wait)
{
	void *item = NULL;
	pthread_mutex_lock(&queue->lock);
	while (wait && !queue_length(queue) && !queue->closed)
		pthread_cond_wait(&queue->changed, &queue->lock);
	if (queue_length(queue)) {
		item = queue->items.items[queue->first++];
		size_t length = queue_length(queue);
		if (queue->first > length) {
			memmove(queue->items.items, queue->items.items + queue->first,
				length * sizeof(item));
			queue->items.count = length;
			queue->first = 0;
		}
		// A producer that is ahead sleeps until it has room for a good stretch of work.
		if (length == queue->limit * 3 / 4)
			pthread_cond_broadcast(&queue->changed);
	}
	pthread_mutex_unlock(&queue->lock);
	return item;
}

void *queue_pop(struct queue *queue)
{
	return queue_take(queue, true);
}

void *queue_try_pop(struct queue *queue)
{
	return queue_take(queue, false);
}

void queue_close(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}

bool thread_try_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
	static const int faults[] = { SIGBUS, SIGSEGV, SIGFPE, SIGILL };
	sigset_t blocked, old;
	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &old);
	bool started = !pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (started)
		pthread_setname_np(*thread, name);
	return started;
}

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
	pthread_t thread;
	if (!thread_try_start(&thread, name, run, argument))
		mem_exhausted();
	return thread;
}

struct indexed_call {
	void (*call)(void *context, size_t index);
	void *context;
	size_t index;
	pthread_t thread;
};

static void *make_call(void *argument)
{
	const struct indexed_call *c = argument;
	c->call(c->context, c->index);
	return NULL;
}

void threads_call_each(size_t count, void (*call)(void *context, size_t index), void *context)
{
	AUTO_FREE struct indexed_call *calls = NEW_ARRAY(struct indexed_call, count);
	for (size_t i = 0; i < count; i++) {
		calls[i] = (struct indexed_call){ call, context, i };
		calls[i].thread = thread_start("xtr-wait", make_call, &calls[i]);
	}
	for (size_t i = 0; i < count; i++)
		pthread_join(calls[i].thread, NULL);
}

unsigned thread_cpu_count(void)
{
	cpu_set_t cpus;
	return sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);
}
