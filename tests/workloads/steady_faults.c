/*
 * Usage: steady_faults COUNT [MS]. A thread takes COUNT page faults in touch(), one a millisecond,
 * while the main thread waits for it. It then makes the file `done`, and sleeps for MS.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

__attribute__((noipa)) static void touch(volatile char *page)
{
	*page = 1;
}

static void *toucher(void *count)
{
	prctl(PR_SET_NAME, "toucher");
	for (long i = 0; i < (long)count; i++) {
		char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		touch(page);
		munmap(page, 1);
		usleep(1000);
	}
	return NULL;
}

__attribute__((noipa)) static int wait_for(pthread_t thread)
{
	return !!pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc < 2 || pthread_create(&thread, NULL, toucher, (void *)atol(argv[1])) ||
	    wait_for(thread))
		return 1;
	return creat("done", 0600) < 0 || usleep(argc > 2 ? 1000 * atoi(argv[2]) : 0);
}
