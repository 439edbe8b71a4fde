/**
 * @file
 * Samples, and the observers that they stream past.
 */
#pragma once

#include "kernel/decoded_record.h"
#include "profile/model/profile.h"

/** A record that carries a group's counters gives one sample for each that moved. */
struct sample {
	uint64_t id;
	uint64_t time;	// or NO_TIME
	uint64_t start; // of the wait or call that ends at `time`; for other samples, `time`
	uint64_t period;
	uint64_t ip;
	bool has_ip;
	int32_t stack_end; // as in a stack_total
	int32_t cpu;	   // or NO_ID
	uint32_t event_id, thread_id, comm_id, stack_id;

	// These are NULL for a sample that is derived or comes from a database, and the thread if
	// no tid was recorded.
	const struct event *event;
	const struct record *record;
	const struct sample_fields *fields;
	const struct thread *thread;
	const struct read_value *counter; // whose change is the period, if the record has counters

	// Defined only for a sample of a database, in place of the raw data: its row of a tp_
	// table, whose first column is the key, or NULL.
	const struct table *tracepoint_table;
	const struct value *tracepoint_row;

	// Defined only if the event's kind is EVENT_CALLS: its row of `syscalls`, or NULL.
	const struct value *syscall_row;
};

struct reading;

/** Watches inputs being read. It is the first member of its owner's structure. Any function may be
 * NULL. */
struct observer {
	/**
	 * Returns false if this input holds nothing for it: it then costs nothing. For a database,
	 * the reading and the trace are NULL.
	 */
	bool (*begin)(struct observer *observer, struct reading *reading,
		      const struct trace *trace);
	/** Every record but samples, selected or not, after the tasks have taken it in. */
	void (*record)(struct observer *observer, const struct record *record);
	/** Every selected sample. */
	void (*sample)(struct observer *observer, const struct sample *sample);
	/** It is known which tasks and maps are selected, and the maps still have their binaries.
	 */
	void (*end)(struct observer *observer);
	/** Asked now and then; true stops the reading. */
	bool (*failed)(const struct observer *observer);
	bool wants_tracepoint_rows; // in its samples, and those of system calls
};

/** A sample's raw data, or none: in a group's record it is the leader's alone. */
static inline struct span sample_own_raw(const struct sample *sample)
{
	bool has_raw = sample->record && sample->event == sample->record->event &&
		       event_samples(sample->event, PERF_SAMPLE_RAW);
	return has_raw ? sample->fields->extras.raw : (struct span){ 0 };
}
