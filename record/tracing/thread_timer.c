#include "record/tracing/thread_timer.h"

#include <unistd.h>

#include "base/memory.h"

timer_t thread_timer_create(int signal, void (*handler)(int))
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, signal);
	sigaction(signal, &(struct sigaction){ .sa_handler = handler }, NULL);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal };
	event._sigev_un._tid = gettid();
	timer_t timer;
	if (timer_create(CLOCK_MONOTONIC, &event, &timer))
		mem_exhausted();
	return timer;
}
