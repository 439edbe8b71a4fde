/**
 * @file
 * The samples that are made of stopped threads, in the name of the plan's sampling event. While a
 * thread is covered they replace that event's own samples of it in user mode, so no time counts
 * twice. The tracer's thread makes them, and the thread that drains the rings takes them.
 */
#pragma once

#include <stdatomic.h>

#include "record/plan.h"
#include "record/python_processes.h"
#include "record/python_reader.h"
#include "record/tracing/switch_history.h"

struct stop_samples {
	const struct plan *plan;
	const struct event_list *events;
	VECTOR(size_t) replaced; // events: one, or on a hybrid CPU one for each kind of core
	uint64_t period_ns;

	struct python_reader *reader;
	struct buffer record, stack;

	pthread_mutex_t lock; // for the rest
	struct batch *batch;
	bool dropping;
	uint64_t dropped;
	VECTOR(struct coverage {
		uint64_t from, until;
		uint32_t earlier; // the id of the same tid's last one, or 0
	}) coverages;		  // by id - 1
	struct hash_map latest;	  // by tid
	atomic_bool has_covered;
};

/** A zeroed one, with its first two fields set, is not covered. */
struct sampled_thread {
	int32_t tid;
	struct python_program program;
	uint64_t python_state;
	uint32_t coverage;
	struct switch_history history;
	VECTOR(struct period_counter {
		int fd;
		uint64_t last;
	}) counters; // of the replaced events, unless they are clocks
};

/** Returns false, with nothing to release, if the plan has no event that it can stand in for. */
bool stop_samples_init(struct stop_samples *samples, const struct plan *plan,
		       const struct event_list *events);
void stop_samples_deinit(struct stop_samples *samples);

/** Returns false with errno set. Either way the thread is to be uncovered. */
MUST_CHECK bool stop_samples_cover(struct stop_samples *samples, struct sampled_thread *thread);
void stop_samples_uncover(struct stop_samples *samples, struct sampled_thread *thread);

/** Returns false, with no sample, if the thread's memory is now closed to us. */
MUST_CHECK bool stop_samples_add(struct stop_samples *samples, struct sampled_thread *thread);

/** Whether a record of the kernel's is a sample that ours replace. */
bool stop_samples_replace(struct stop_samples *samples, const struct record *record);

/**
 * Returns the samples so far, for an empty batch. While `dropping`, later ones are only counted,
 * and `dropped` gets that count.
 */
struct batch *stop_samples_exchange(struct stop_samples *samples, struct batch *empty,
				    bool dropping, uint64_t *dropped);
