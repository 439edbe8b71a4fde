#include "record/tracing/stop_clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "base/file.h"
#include "kernel/live/perf_event.h"

enum {
	CLOCK = STOP_CLOCK_FDS / 2
};

/** Keeps a copy of the descriptor, above those that the clock has. */
static bool add(struct stop_clock *clock, int fd, int32_t tid, int signal)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, clock->count ? clock->fds[clock->count - 1] : 0);
	if (copy < 0)
		return false;
	clock->fds[clock->count++] = copy;
	return !fcntl(copy, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tid }) &&
	       !fcntl(copy, F_SETSIG, signal);
}

static bool add_guard(struct stop_clock *clock, int32_t tid)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;
	AUTO_CLOSE int one = ends[0];
	AUTO_CLOSE int other = ends[1];
	return add(clock, one, tid, SIGCONT) && add(clock, other, tid, SIGCONT);
}

static bool set_guards(const struct stop_clock *clock, bool on)
{
	bool done = true;
	for (int i = 0; i < clock->count; i++)
		done &= i == CLOCK || !fcntl(clock->fds[i], F_SETFL, on ? O_ASYNC : 0);
	return done;
}

bool stop_clock_open(struct stop_clock *clock, int32_t tid, uint64_t period_ns)
{
	struct attr attr = { .type = PERF_TYPE_SOFTWARE,
			     .config = PERF_COUNT_SW_CPU_CLOCK,
			     .period = period_ns,
			     .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };
	*clock = (struct stop_clock){ 0 };
	AUTO_CLOSE int fd = perf_event_open(&attr, (struct event_place){ tid, .cpu = -1 }, -1);
	if (fd >= 0 && add_guard(clock, tid) && add(clock, fd, tid, SIGSTOP) &&
	    add_guard(clock, tid) && set_guards(clock, true)) {
		close(fd);
		fd = -1;
		if (!fcntl(clock->fds[CLOCK], F_SETFL, O_ASYNC))
			return true;
	}
	int reason = errno;
	stop_clock_close(clock);
	errno = reason;
	return false;
}

void stop_clock_close(struct stop_clock *clock)
{
	if (clock->count > CLOCK)
		close(clock->fds[CLOCK]);
	set_guards(clock, false);
	while (clock->count)
		if (--clock->count != CLOCK)
			close(clock->fds[clock->count]);
}

void stop_clock_guard(const struct stop_clock *clock, bool on)
{
	set_guards(clock, on);
}
