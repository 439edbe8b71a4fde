#include "resolve/runtimes/timed_reader.h"

#include <assert.h>
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/queue.h"
#include "kernel/live/proc.h"

enum {
	// A process may keep us waiting for this long, and as long again in each minute.
	PATIENCE_MS = 2000,
	PATIENCE_REGAINED = 60000 / PATIENCE_MS,
	PROMPT_MS = 20, // a read that takes no longer waited only for a CPU
};

struct timed_reader {
	int32_t pid;
	bool has_thread, is_stuck;
	uint64_t wasted_ns, last_read_ns;
	atomic_bool is_closed;
	atomic_int owners; // a thread that is stuck outlives the caller's use
	pthread_t thread;
	sem_t asked, answered;

	// The thread's, from `asked` until `answered`.
	uint64_t address;
	size_t size;
	int error;
	uint8_t bytes[LARGEST_TIMED_READ];
};

static int read_directly(int32_t pid, uint64_t address, void *bytes, size_t size)
{
	struct iovec ours = { bytes, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t copied = process_vm_readv(pid, &ours, 1, &theirs, 1, 0);
	return copied < 0 ? errno : (size_t)copied < size ? EFAULT : 0;
}

static void release(struct timed_reader *reader)
{
	if (!--reader->owners)
		free(reader);
}

static void *serve(void *argument)
{
	struct timed_reader *reader = argument;
	for (;;) {
		while (sem_wait(&reader->asked))
			continue;
		if (reader->is_closed) {
			release(reader);
			return NULL;
		}
		reader->error =
			read_directly(reader->pid, reader->address, reader->bytes, reader->size);
		sem_post(&reader->answered);
	}
}

struct timed_reader *timed_reader_create(int32_t pid)
{
	struct timed_reader *reader = NEW(struct timed_reader);
	reader->pid = pid;
	reader->has_thread = proc_status_number(pid, "Uid") != geteuid();
	reader->owners = 1 + reader->has_thread;
	if (reader->has_thread) {
		sem_init(&reader->asked, 0, 0);
		sem_init(&reader->answered, 0, 0);
		reader->thread = thread_start("xrec-read", serve, reader);
	}
	return reader;
}

void timed_reader_destroy(struct timed_reader *reader)
{
	if (reader->has_thread) {
		pthread_detach(reader->thread);
		reader->is_closed = true;
		sem_post(&reader->asked);
	}
	release(reader);
}

static bool await_answer(struct timed_reader *reader)
{
	uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
	reader->wasted_ns -=
		MIN(reader->wasted_ns, (start_ns - reader->last_read_ns) / PATIENCE_REGAINED);
	// In slices, so that a time for which xrec itself was stopped counts for little.
	for (;;) {
		uint64_t until_ns = clock_now_ns(CLOCK_MONOTONIC) + PROMPT_MS * NS_PER_MS;
		struct timespec until = { until_ns / NS_PER_S, until_ns % NS_PER_S };
		if (!sem_clockwait(&reader->answered, CLOCK_MONOTONIC, &until))
			break;
		if ((reader->wasted_ns += PROMPT_MS * NS_PER_MS) > PATIENCE_MS * NS_PER_MS)
			return false;
	}
	reader->last_read_ns = clock_now_ns(CLOCK_MONOTONIC);
	return true;
}

int timed_reader_read(struct timed_reader *reader, uint64_t address, void *bytes, size_t size)
{
	assert(size <= sizeof(reader->bytes));
	if (!reader->has_thread)
		return read_directly(reader->pid, address, bytes, size);
	if (reader->is_stuck)
		return ETIMEDOUT;
	reader->address = address;
	reader->size = size;
	sem_post(&reader->asked);
	reader->is_stuck = !await_answer(reader);
	if (reader->is_stuck)
		return ETIMEDOUT;
	if (!reader->error)
		memcpy(bytes, reader->bytes, size);
	return reader->error;
}
