#include "resolve/archive/stack_watcher.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/queue.h"
#include "kernel/live/record_clock.h"
#include "resolve/binaries/process_files.h"

enum {
	LARGEST_STACK = 8 << 20,
	ROOT_FRAME_SIZE = 512,
	MOST_BYTES = 64 << 20,
	MOST_WATCHES = 256,

	MEAN_REST_NS = 1000000,
	REST_PER_WORK = 20,
	WATCH_FOR_NS = 1000000000,
};

struct watch {
	int32_t tid;
	struct process_status status;
	uint64_t low, root; // the root is 0 until it is known
	uint64_t asked_time;
	VECTOR(struct stack_read) reads; // by time; neighbours that are equal share their bytes
};

struct stack_watcher {
	int clock;
	pthread_t thread;
	pthread_mutex_t lock; // of all that follows
	pthread_cond_t wakeup;
	bool stopping;
	VECTOR(struct watch) watches;
	size_t bytes; // in all reads
	uint8_t *scratch;
};

static void read_stack(struct stack_watcher *w, struct watch *watch)
{
	if (w->bytes >= MOST_BYTES)
		return;
	size_t size = watch->root > watch->low ? watch->root + ROOT_FRAME_SIZE - watch->low
					       : LARGEST_STACK;
	struct stack_read read = { record_clock_now_ns(w->clock), watch->low };
	size = process_read_available(watch->tid, &watch->status, watch->low, w->scratch,
				      MIN(size, LARGEST_STACK));
	if (!size)
		return;
	struct span last = watch->reads.count ? vector_last(&watch->reads)->bytes : read.bytes;
	if (last.size == size && !memcmp(last.data, w->scratch, size)) {
		read.bytes = last;
	} else {
		read.bytes = (struct span){ mem_copy(w->scratch, size), size };
		w->bytes += size;
	}
	w->bytes += sizeof(read);
	vector_push(&watch->reads, read);
}

static void drop_oldest_reads(struct stack_watcher *w, struct watch *watch, size_t count)
{
	if (!count)
		return;
	struct stack_read *reads = watch->reads.items;
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < watch->reads.count && reads[i + 1].bytes.data == reads[i].bytes.data)
			continue;
		w->bytes -= reads[i].bytes.size;
		free((void *)reads[i].bytes.data);
	}
	w->bytes -= count * sizeof(*reads);
	watch->reads.count -= count;
	memmove(reads, reads + count, watch->reads.count * sizeof(*reads));
}

static void *watch_stacks(void *argument)
{
	struct stack_watcher *w = argument;
	pthread_mutex_lock(&w->lock);
	while (!w->stopping) {
		if (!w->watches.count) {
			pthread_cond_wait(&w->wakeup, &w->lock);
			continue;
		}
		uint64_t started_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
		vector_for_each(watch, &w->watches)
			read_stack(w, watch);
		uint64_t work_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns;

		// Regular reads could keep step with the program, and always miss one caller.
		uint64_t rest_ns = MAX(MEAN_REST_NS, work_ns * REST_PER_WORK);
		uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
		uint64_t until_ns = now_ns + rest_ns / 2 + hash_mix(now_ns, 1) % rest_ns;
		pthread_cond_timedwait(
			&w->wakeup, &w->lock,
			&(struct timespec){ until_ns / NS_PER_S, until_ns % NS_PER_S });
	}
	pthread_mutex_unlock(&w->lock);
	return NULL;
}

struct stack_watcher *stack_watcher_create(int clock)
{
	struct stack_watcher *w = NEW(struct stack_watcher);
	w->clock = clock;
	w->scratch = mem_alloc(LARGEST_STACK);
	pthread_mutex_init(&w->lock, NULL);
	pthread_condattr_t monotonic;
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&w->wakeup, &monotonic);
	pthread_condattr_destroy(&monotonic);
	w->thread = thread_start("xrec-stacks", watch_stacks, w);
	return w;
}

void stack_watcher_destroy(struct stack_watcher *w)
{
	if (!w)
		return;
	pthread_mutex_lock(&w->lock);
	w->stopping = true;
	pthread_cond_signal(&w->wakeup);
	pthread_mutex_unlock(&w->lock);
	pthread_join(w->thread, NULL);
	stack_watcher_advance(w, UINT64_MAX);
	vector_deinit(&w->watches);
	pthread_cond_destroy(&w->wakeup);
	pthread_mutex_destroy(&w->lock);
	free(w->scratch);
	free(w);
}

static struct watch *find_watch(struct stack_watcher *w, int32_t tid)
{
	vector_for_each(watch, &w->watches)
		if (watch->tid == tid)
			return watch;
	return NULL;
}

/** Returns NULL if there are too many. The watch of a thread that is gone gets no reads. */
static struct watch *start_watch(struct stack_watcher *w, int32_t tid, uint64_t sp, uint64_t low)
{
	if (w->watches.count == MOST_WATCHES)
		return NULL;
	struct watch *watch = vector_push(&w->watches, (struct watch){ tid, { .user = -1 } });
	watch->low = sp & -(uint64_t)getpagesize();
	if (process_read_status(tid, &watch->status))
		read_stack(w, watch);
	watch->low = low;
	if (w->watches.count == 1)
		pthread_cond_signal(&w->wakeup);
	return watch;
}

static void widen(struct watch *watch, uint64_t low)
{
	bool is_another_stack = watch->root ? watch->root - low > LARGEST_STACK
					    : low > watch->low + LARGEST_STACK / 2;
	if (is_another_stack)
		watch->root = 0;
	if (is_another_stack || low < watch->low)
		watch->low = low;
}

static void list_nearby(const struct watch *watch, uint64_t time, struct nearby_reads *nearby)
{
	const struct stack_read *reads = watch->reads.items;
	size_t next = BISECT(reads, watch->reads.count, read, read->time < time);
	for (size_t i = next; i-- && next - i <= NEARBY_READS && time - reads[i].time <= NEARBY_NS;)
		nearby->before.items[nearby->before.count++] = reads[i];
	for (size_t i = next; i < MIN(watch->reads.count, next + NEARBY_READS); i++)
		if (i == next || reads[i].time - time <= NEARBY_NS)
			nearby->after.items[nearby->after.count++] = reads[i];
}

void stack_watcher_ask(struct stack_watcher *w, int32_t tid, uint64_t sp, uint64_t low,
		       uint64_t time, struct nearby_reads *reads)
{
	reads->before.count = reads->after.count = 0;
	pthread_mutex_lock(&w->lock);
	struct watch *watch = find_watch(w, tid) ?: start_watch(w, tid, sp, low);
	if (watch) {
		watch->asked_time = time;
		widen(watch, low);
		list_nearby(watch, time, reads);
	}
	pthread_mutex_unlock(&w->lock);
}

void stack_watcher_set_root(struct stack_watcher *w, int32_t tid, uint64_t sp)
{
	pthread_mutex_lock(&w->lock);
	struct watch *watch = find_watch(w, tid);
	if (watch)
		watch->root = MAX(watch->root, sp);
	pthread_mutex_unlock(&w->lock);
}

void stack_watcher_advance(struct stack_watcher *w, uint64_t time)
{
	pthread_mutex_lock(&w->lock);
	for (size_t i = w->watches.count; i--;) {
		struct watch *watch = &w->watches.items[i];
		bool is_over = watch->asked_time + WATCH_FOR_NS < time;
		drop_oldest_reads(w, watch,
				  BISECT(watch->reads.items, watch->reads.count, read,
					 is_over || read->time + NEARBY_NS < time));
		if (is_over) {
			vector_deinit(&watch->reads);
			*watch = w->watches.items[--w->watches.count];
		}
	}
	pthread_mutex_unlock(&w->lock);
}
