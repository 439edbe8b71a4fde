/* A thread other than the main one calls exec, and the new program sleeps for a second. */
#include <pthread.h>
#include <unistd.h>

__attribute__((noipa)) static void replace(void)
{
	execl("/bin/sleep", "sleep", "1", NULL);
	_exit(1);
}

static void *run(void *unused)
{
	replace();
	return unused;
}

int main(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, run, NULL);
	return pause();
}
