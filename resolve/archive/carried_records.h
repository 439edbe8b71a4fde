/**
 * @file
 * What the next file of a recording needs from the earlier ones, beyond its tasks: the kernel's
 * maps, the names of cgroups, the counters' last totals, and whether each thread runs or waits,
 * with the stack of its wait. Memory follows what is alive.
 */
#pragma once

#include "format/trace_info.h"
#include "kernel/decoded_record.h"
#include "resolve/tasks/tasks.h"

/** `events` are those of the records that it will be given. */
struct carried_records *carried_records_create(const struct trace_info *info,
					       const struct event_list *events);
void carried_records_destroy(struct carried_records *carried);

/** Takes each record as it is stored. */
void carried_records_take(struct carried_records *carried, const struct decoded_record *record);

/** Gives them all. Runs and waits then start at `time`, totals keep theirs, and the rest have none.
 */
void carried_records_visit(struct carried_records *carried, uint64_t time,
			   void (*visit)(void *context, const struct record *record),
			   void *context);

/** Events on a CPU see a thread's last switch after its EXIT. */
void carried_records_forget_ended(struct carried_records *carried, struct tasks *tasks);
