/* Spins in inner(), which is inlined into outer(), on two threads that also sleep. */
#include <pthread.h>
#include <unistd.h>

#include "burn.h"

static inline __attribute__((always_inline)) void inner(void)
{
	BURN_MS(15);
}

FRAME static void outer(void)
{
	inner();
	usleep(100);
}

FRAME static void *work(void *unused)
{
	outer();
	return unused;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, work, NULL);
	outer();
	return pthread_join(thread, NULL);
}
