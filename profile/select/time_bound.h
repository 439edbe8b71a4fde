/**
 * @file
 * One end of a range of time, as people write it, and where that is on a trace's clock.
 */
#pragma once

#include "base/error.h"
#include "profile/model/profile.h"

struct time_bound {
	enum time_kind {
		TIME_OPEN,
		TIME_ABSOLUTE, // 1052.5, on the trace's clock
		TIME_RELATIVE, // +2.5s, from its first sample
		TIME_FROM_END, // -30s
		TIME_WALL,     // 2027-01-02T17:58:45Z or @1798912725, since the epoch
		TIME_OF_DAY,   // 17:58:45, since midnight
	} kind;
	uint64_t ns;
	bool is_local;	  // a time of day that is in this machine's zone, and not in UTC
	int64_t shift_ns; // is added last
};

struct time_range {
	struct time_bound from, to; // both ends are included
};

/** START,END, of which either may be left out. */
MUST_CHECK struct error *time_range_parse(const char *text, struct time_range *range);

/** TIME[,WIDTH] */
MUST_CHECK struct error *time_range_parse_around(const char *text, struct time_range *range);

static inline bool time_range_has(const struct time_range *range, enum time_kind kind)
{
	return range->from.kind == kind || range->to.kind == kind;
}

/** Times on a trace's clock, both included. */
struct time_window {
	uint64_t from, to;
};

/**
 * A time of day is its last occurrence in the trace, or else the nearest. While the origin is
 * NO_TIME it is taken to be still to come, and so is any time counted from it.
 */
struct time_window time_range_window(const struct time_range *range, const struct trace_row *trace);
