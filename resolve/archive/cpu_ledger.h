/**
 * @file
 * Sets the CPU time that tasks used against their samples, while recording.
 *
 * It is given running totals of threads or processes, and last the whole recording's. From each it
 * takes what earlier ones held, and adds the periods that were sampled there. Doing that here keeps
 * the figures right in any selection of the trace. One thread uses a ledger.
 */
#pragma once

#include "base/string_pool.h"
#include "format/trace_info.h"
#include "kernel/cpu_time_record.h"
#include "resolve/tasks/tasks.h"

/*
 * For `periods_per_s` in the last total, if the sampler is on the CPUs and so has no count of the
 * tasks' own. It misses none of their time, so its samples give the rate, unless some were dropped.
 */
#define RATE_OF_SAMPLES UINT64_MAX

/** The time of the processes of one name. */
struct program_time {
	uint32_t trace_id; // in a profile
	const char *name;  // NULL for time that belongs to no known process
	uint64_t used_ns, sampled_ns;
	uint64_t short_processes; // that ended before their time was read, which is then in the row
				  // of no name
};

struct cpu_ledger {
	const struct event_list *events;
	const struct event *event; // NULL if there is nothing to account for
	bool *is_sampler;	   // by event index
	struct time_account whole;
	uint64_t all_periods; // entered or not
	bool has_dropped;     // samples were lost or throttled
	uint64_t exits;	      // of any task
	struct buffer entry;

	struct string_pool names;
	VECTOR(struct program_time) programs; // by the id of the name; whole after the last record
};

void cpu_ledger_init(struct cpu_ledger *ledger, const struct trace_info *info);
void cpu_ledger_deinit(struct cpu_ledger *ledger);

/** `thread` may be NULL. */
static inline void cpu_ledger_add_sample(struct cpu_ledger *ledger, const struct event *event,
					 struct thread *thread, uint64_t period)
{
	if (!ledger->event || !ledger->is_sampler[event->index] || !thread)
		return;
	thread->account.periods += period;
	thread->process->account.periods += period;
	ledger->whole.periods += period;
	ledger->all_periods += period;
}

/**
 * Takes each side-band record. Returns false if the ledger has nothing to store for it. Otherwise
 * `stored` lasts until the next call, and stands in for a READ or goes ahead of an EXIT.
 */
bool cpu_ledger_enter(struct cpu_ledger *ledger, struct tasks *tasks, const struct record *record,
		      struct record *stored);
