/* Does a little of everything that the queries in docs/sql.md ask about. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

static inline __attribute__((always_inline)) void scan(void)
{
	BURN_MS(15);
}

FRAME static void parse(int depth)
{
	if (depth)
		parse(depth - 1);
	else
		scan();
}

FRAME static void *fill(void *memory)
{
	for (int page = 0; page < 500; page++)
		((volatile char *)memory)[page * 4096] = 1;
	BURN_MS(10);
	return NULL;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, fill, malloc(500 * 4096));
	parse(3);
	usleep(5000);
	return pthread_join(thread, NULL);
}
