#include "record/priority.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
	RAISED_NICENESS = -10,
};

static void apply(const struct scheduling *scheduling)
{
	if (scheduling->size)
		syscall(SYS_sched_setattr, 0, scheduling, 0);
}

struct scheduling priority_raise(unsigned slice_us)
{
	struct scheduling before = { 0 };
	syscall(SYS_sched_getattr, 0, &before, sizeof(before), 0);
	// From Linux 6.12, a thread that asks for short slices goes ahead of those with longer
	// ones. That needs no privilege, unlike the niceness, so it is asked for by itself.
	struct scheduling raised = before;
	raised.slice_ns = slice_us * NS_PER_US;
	apply(&raised);
	raised.niceness = MIN(raised.niceness, RAISED_NICENESS);
	apply(&raised);
	return before;
}

void priority_restore(const struct scheduling *before)
{
	apply(before);
}
