/* To preload: the wall clock is a day ahead once the file `stepped` exists. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
	int before = errno;
	int is_ahead = clock == CLOCK_REALTIME && !access("stepped", F_OK);
	errno = before;
	int failed = syscall(SYS_clock_gettime, clock, time);
	time->tv_sec += is_ahead * 86400;
	return failed;
}
