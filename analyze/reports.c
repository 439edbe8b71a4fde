#include "analyze/reports.h"

// clang-format off
#define EACH_REPORT(X) \
	X(top) \
	X(tree) \
	X(callers) \
	X(callees) \
	X(annotate) \
	X(threads) \
	X(diff) \
	X(waits) \
	X(sched) \
	X(counters) \
	X(syscalls) \
	X(calls) \
	X(mem) \
	X(branches) \
	X(info) \
	X(sql) \
	X(dump) \
	X(check)
// clang-format on

#define DECLARE(name) extern const struct report name##_report;
#define LIST(name) &name##_report,

EACH_REPORT(DECLARE)

const struct report *const reports[] = { EACH_REPORT(LIST) NULL };
