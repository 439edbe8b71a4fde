/**
 * @file
 * Counts the samples that a reader will find, without deriving them: one for each wait, system call
 * and timed call, however many records it takes.
 */
#pragma once

#include "base/hash_map.h"
#include "format/trace_info.h"
#include "format/tracepoints.h"
#include "kernel/counter_changes.h"
#include "kernel/decoded_record.h"

struct sample_counter {
	uint64_t count;

	const struct event_list *events;
	struct counter_changes counters;
	const struct event *wait_stacks, *wakeups, *syscall_exits, *probes; // or NULL
	struct tracepoints formats;
	const struct tracepoint_field *sp, *role; // of `probes`
	struct hash_map looping; // by sp and tid: calls whose next entry would be no new call
};

void sample_counter_init(struct sample_counter *counter, const struct trace_info *info);
void sample_counter_deinit(struct sample_counter *counter);

/** Give it every record, with its event among those of `info`. */
void sample_counter_take(struct sample_counter *counter, const struct decoded_record *record);
