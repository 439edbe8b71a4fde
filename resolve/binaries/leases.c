#include "resolve/binaries/leases.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/queue.h"

enum {
	MAX_DESCRIPTORS = 8192,
	MAX_COPIED_BYTES = 1 << 30,
	LARGEST_SHARED_COPY = 32 << 20,
	LARGEST_FRESH_COPY = 4 << 20,
	FRESH_SECONDS = 24 * 60 * 60,
};

struct lease {
	struct elf_image *image; // which owns the descriptor
	int fd;
	bool is_leased, is_copied;
};

struct leases {
	pthread_t thread;
	pid_t tid;
	sem_t started;
	size_t most_held;

	pthread_mutex_t lock; // for the rest
	VECTOR(struct lease) held;
	size_t copied_bytes;
	bool stopping;
};

static void copy(struct leases *leases, struct lease *lease)
{
	size_t size = lease->image->bytes.size;
	lease->is_copied =
		size <= MAX_COPIED_BYTES - leases->copied_bytes && elf_image_detach(lease->image);
	leases->copied_bytes += lease->is_copied ? size : 0;
}

static void unlock(struct lease *lease)
{
	if (lease->is_leased)
		fcntl(lease->fd, F_SETLEASE, F_UNLCK);
	lease->is_leased = false;
}

/** Signals merge, so every lease is asked whether a writer is waiting for it. */
static void admit_writers(struct leases *leases)
{
	vector_for_each(lease, &leases->held) {
		if (!lease->is_leased || fcntl(lease->fd, F_GETLEASE) == F_RDLCK)
			continue;
		copy(leases, lease);
		elf_image_end_lease(lease->image, clock_now_ns(CLOCK_REALTIME));
		unlock(lease);
	}
}

static void *serve(void *argument)
{
	struct leases *leases = argument;
	leases->tid = gettid();
	sem_post(&leases->started);
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	for (bool stopping = false; !stopping;) {
		sigwaitinfo(&signals, NULL);
		pthread_mutex_lock(&leases->lock);
		stopping = leases->stopping;
		if (!stopping)
			admit_writers(leases);
		pthread_mutex_unlock(&leases->lock);
	}
	return NULL;
}

struct leases *leases_create(void)
{
	struct leases *leases = NEW(struct leases);
	leases->most_held = MIN(getdtablesize() / 8, MAX_DESCRIPTORS);
	pthread_mutex_init(&leases->lock, NULL);
	sem_init(&leases->started, 0, 0);
	leases->thread = thread_start("xrec-leases", serve, leases);
	TEMP_FAILURE_RETRY(sem_wait(&leases->started));
	return leases;
}

void leases_destroy(struct leases *leases)
{
	if (!leases)
		return;
	pthread_mutex_lock(&leases->lock);
	leases->stopping = true;
	vector_for_each(lease, &leases->held)
		unlock(lease);
	pthread_kill(leases->thread, SIGIO);
	pthread_mutex_unlock(&leases->lock);
	pthread_join(leases->thread, NULL);
	vector_deinit(&leases->held);
	sem_destroy(&leases->started);
	pthread_mutex_destroy(&leases->lock);
	free(leases);
}

/** The owner comes first, since SIGIO to any other thread would end the process. */
static bool take_lease(const struct leases *leases, int fd)
{
	return !fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, leases->tid }) &&
	       !fcntl(fd, F_SETLEASE, F_RDLCK);
}

/** What was written lately may well be written again, and a lease fails a writer that won't wait.
 */
static bool is_small_and_fresh(const struct stat *status)
{
	return status->st_size <= LARGEST_FRESH_COPY &&
	       status->st_mtime > time(NULL) - FRESH_SECONDS;
}

/** Only its owner or root gets a lease on a file, and yet others may be meant to write to it. */
static bool is_small_and_shared(const struct stat *status)
{
	return status->st_size <= LARGEST_SHARED_COPY && status->st_mode & (S_IWGRP | S_IWOTH);
}

static void watch(struct leases *leases, struct elf_image *image, int fd, const struct stat *status)
{
	struct lease lease = { image, fd, take_lease(leases, fd) };
	bool is_anothers = !lease.is_leased && errno == EACCES;
	elf_image_watch(image, fd, lease.is_leased);
	if (is_small_and_fresh(status) || (is_anothers && is_small_and_shared(status)))
		copy(leases, &lease);
	if (lease.is_leased && lease.is_copied) {
		elf_image_end_lease(image, 0);
		unlock(&lease);
	}
	vector_push(&leases->held, lease);
}

bool leases_add(struct leases *leases, struct elf_image *image, int fd)
{
	struct stat status;
	pthread_mutex_lock(&leases->lock);
	bool has_room = leases->held.count < leases->most_held;
	if (has_room && !fstat(fd, &status))
		watch(leases, image, fd, &status);
	else
		close(fd);
	pthread_mutex_unlock(&leases->lock);
	return has_room;
}

void leases_remove(struct leases *leases, const struct elf_image *image)
{
	pthread_mutex_lock(&leases->lock);
	vector_for_each(lease, &leases->held)
		if (lease->image == image) {
			unlock(lease);
			leases->copied_bytes -= lease->is_copied ? image->bytes.size : 0;
			*lease = leases->held.items[--leases->held.count];
			break;
		}
	pthread_mutex_unlock(&leases->lock);
}
