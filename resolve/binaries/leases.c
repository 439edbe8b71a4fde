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
};

struct leases {
	pthread_t thread;
	pid_t tid;
	sem_t started;
	int descriptors_left;

	pthread_mutex_t lock; // for the rest
	VECTOR(struct lease) held;
	size_t copied_bytes;
	bool stopping;
};

static bool copy(struct leases *leases, struct elf_image *image)
{
	if (image->bytes.size > MAX_COPIED_BYTES - leases->copied_bytes || !elf_image_detach(image))
		return false;
	leases->copied_bytes += image->bytes.size;
	return true;
}

/** Signals merge, so every lease is asked whether a writer is waiting for it. */
static void admit_writers(struct leases *leases)
{
	size_t kept = 0;
	vector_for_each(lease, &leases->held) {
		if (fcntl(lease->fd, F_GETLEASE) == F_RDLCK) {
			leases->held.items[kept++] = *lease;
			continue;
		}
		copy(leases, lease->image);
		elf_image_end_lease(lease->image, clock_now_ns(CLOCK_REALTIME));
		fcntl(lease->fd, F_SETLEASE, F_UNLCK);
	}
	leases->held.count = kept;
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
	leases->descriptors_left = MIN(getdtablesize() / 8, MAX_DESCRIPTORS);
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
		fcntl(lease->fd, F_SETLEASE, F_UNLCK);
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

void leases_add(struct leases *leases, struct elf_image *image, int fd)
{
	struct stat status;
	if (!leases->descriptors_left || fstat(fd, &status)) {
		close(fd);
		return;
	}
	pthread_mutex_lock(&leases->lock);
	bool is_leased = take_lease(leases, fd);
	bool is_anothers = !is_leased && errno == EACCES;
	leases->descriptors_left--;
	elf_image_watch(image, fd, is_leased);
	bool is_copied =
		(is_small_and_fresh(&status) || (is_anothers && is_small_and_shared(&status))) &&
		copy(leases, image);
	if (is_leased && is_copied) {
		elf_image_end_lease(image, 0);
		fcntl(fd, F_SETLEASE, F_UNLCK);
	} else if (is_leased) {
		vector_push(&leases->held, (struct lease){ image, fd });
	}
	pthread_mutex_unlock(&leases->lock);
}
