/*
 * A thread sleeps 300 ms in nap(), then waits 100 ms for a lock in take_lock().
 * With an argument it waits for that lock for ever, and says when it has begun to.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t rested;
static volatile int steps; // keeps the calls from being tail calls

__attribute__((noinline)) void nap(void)
{
	usleep(300000);
	steps++;
}

__attribute__((noinline)) void take_lock(void)
{
	pthread_mutex_lock(&lock);
	steps++;
}

static void *waiter(void *for_ever)
{
	prctl(PR_SET_NAME, "patient");
	if (!for_ever)
		nap();
	sem_post(&rested);
	take_lock();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	sem_init(&rested, 0, 0);
	pthread_mutex_lock(&lock);
	pthread_create(&thread, NULL, waiter, argv[1]);
	sem_wait(&rested);
	// glibc's lock holds 2 once a thread has found it taken.
	while (__atomic_load_n(&lock.__data.__lock, __ATOMIC_RELAXED) != 2)
		usleep(1000);
	usleep(100000);
	if (argc == 1) {
		pthread_mutex_unlock(&lock);
	} else {
		puts("stuck");
		fflush(stdout);
	}
	return pthread_join(thread, NULL);
}
