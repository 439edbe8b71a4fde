/**
 * @file
 * Unpacks the samples of `perf record --off-cpu`.
 *
 * In recent versions of perf, a BPF program writes such a sample when a wait ends, while another
 * task is current. What matters is in its raw data:
 *
 *	u32 pid, tid; u64 period; u64 count, chain[count]; u64 cgroup
 *
 * As perf does when it reads them, we let those replace the sample's own fields.
 */
#pragma once

#include "format/trace.h"

/** The name of that event. Its period is the nanoseconds of a wait that ends at the sample. */
#define PERF_OFF_CPU_EVENT "offcpu-time"

/** Wraps the trace's source of records, if it has such samples. */
void perf_off_cpu_attach(struct trace *trace);
