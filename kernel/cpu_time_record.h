/**
 * @file
 * A READ record of CPU time, as xrec stores it.
 *
 * xrec makes up one for each process that it follows, a few times a second, and at the end one for
 * everything else. No time and no sample is in two of them. One with neither marks a process
 * that ended before its time was read.
 */
#pragma once

#include "kernel/record_builder.h"

#define CPU_TIME_READ_FORMAT \
	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID)

struct cpu_time_record {
	int32_t pid; // NO_ID in the last
	int32_t tid; // NO_ID for a whole process
	uint64_t used_ns;
	uint64_t periods_per_s; // in the last: what a second of CPU time is in the sampler's unit
	uint64_t periods; // the sum over its samples. These two are in the places of the kernel's
			  // two times.
};

/** False for any record that is not one of that event's. */
bool cpu_time_decode(const struct record *record, const struct event *event,
		     struct cpu_time_record *time);

void cpu_time_build(const struct record_builder *b, const struct event *event,
		    const struct cpu_time_record *time);

static inline uint64_t cpu_time_of_periods(uint64_t periods, uint64_t periods_per_s)
{
	double ns = periods_per_s ? (double)periods * NS_PER_S / periods_per_s : 0;
	return periods_per_s == NS_PER_S ? periods
	       : ns < (double)INT64_MAX	 ? (uint64_t)ns
					 : INT64_MAX;
}
