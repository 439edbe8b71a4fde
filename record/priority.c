#include "record/priority.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
	URGENT_NICENESS = -10,
	URGENT_SLICE_US = 300,
};

static void apply(const struct scheduling *scheduling)
{
	if (scheduling->size)
		syscall(SYS_sched_setattr, 0, scheduling, 0);
}

struct scheduling urgency_raise(void)
{
	struct scheduling before = { 0 };
	syscall(SYS_sched_getattr, 0, &before, sizeof(before), 0);
	// From Linux 6.12, a thread that asks for short slices goes ahead of those with longer
	// ones. That needs no privilege, unlike the niceness, so it is asked for by itself.
	struct scheduling urgent = before;
	urgent.slice_ns = URGENT_SLICE_US * NS_PER_US;
	apply(&urgent);
	urgent.niceness = MIN(urgent.niceness, URGENT_NICENESS);
	apply(&urgent);
	return before;
}

void urgency_restore(const struct scheduling *before)
{
	apply(before);
}
