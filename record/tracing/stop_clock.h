/**
 * @file
 * Stops a traced thread each time that it has run for a period, and only in user mode, so that no
 * system call is interrupted.
 *
 * The clock raises SIGSTOP, which the tracer discards. Any other signal could be blocked, and then
 * be seen by sigwait() or a signalfd, while the thread went unsampled.
 *
 * If the tracer is killed, a SIGSTOP that was on its way must not take effect. So the clock has
 * guards: pairs of sockets, of which either end raises SIGCONT when the other is closed. The kernel
 * closes a dying thread's files before it lets its tracees go, and SIGCONT cancels even a stop
 * signal that was already dequeued. The clock's descriptor lies between two guards, so one of them
 * outlasts it in either order of closing. The tracer must have a table of descriptors to itself.
 */
#pragma once

#include <signal.h>

#include "base/compiler.h"

enum {
	STOP_CLOCK_FDS = 5
};

struct stop_clock {
	int fds[STOP_CLOCK_FDS]; // ascending: a guard, the clock, a guard
	int count;		 // of those that are open
};

/** Returns false with errno set. */
MUST_CHECK bool stop_clock_open(struct stop_clock *clock, int32_t tid, uint64_t period_ns);

/** One more signal may be pending afterwards. */
void stop_clock_close(struct stop_clock *clock);

/** Turn the guards off while job control has stopped the thread, which they would undo. */
void stop_clock_guard(const struct stop_clock *clock, bool on);

static inline bool stop_clock_raised(const siginfo_t *signal)
{
	return signal->si_signo == SIGSTOP && signal->si_code == POLL_IN;
}
