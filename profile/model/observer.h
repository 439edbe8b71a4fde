/**
 * @file
 * What the observers of a reading are shown, and what they may ask of it.
 */
#pragma once

#include "kernel/sample.h"
#include "profile/model/profile.h"

/** A selected sample. A record that carries a group's counters gives one for each that moved. */
struct sample {
	uint64_t id;
	uint64_t time; // or NO_TIME
	uint64_t period;
	uint64_t ip; // if it has a stack
	int32_t cpu; // or NO_ID
	uint32_t event_id, thread_id, comm_id, stack_id;

	// These are NULL for a sample of a derived event, and the thread if no tid was recorded.
	const struct event *event;
	const struct record *record;
	const struct sample_fields *fields;
	const struct thread *thread;
	struct span chain; // what the stack was made from, in the record's byte order
	const struct read_value *counter; // whose change is the period, if the record has counters
};

/** A selected stretch of time in which a thread stayed on its CPU, or off it. */
struct spell {
	enum spell_kind {
		SPELL_RUNNING,
		SPELL_STARTING, // it was new, and had not yet run
		SPELL_PREEMPTED,
		SPELL_BLOCKED,
	} kind;
	uint32_t thread_id;
	uint32_t stack_id; // where it stopped, or 0
	uint64_t start, end;
	uint64_t ready; // from when it lacked only a CPU, or NO_TIME if that is not known
	bool finished;	// before the recording did
};

/** One trace being read into a profile. Observers get it, to ask about the present moment. */
struct reading;

/** Watches a reading. It is the first member of its owner's structure. Any function may be NULL. */
struct observer {
	/** Returns false if this trace holds nothing for it: it then costs nothing. */
	bool (*begin)(struct observer *observer, struct reading *reading,
		      const struct trace *trace);
	/** Every record but samples, selected or not, after the tasks have taken it in. */
	void (*record)(struct observer *observer, const struct record *record);
	void (*sample)(struct observer *observer, const struct sample *sample);
	void (*spell)(struct observer *observer, const struct spell *spell);
	/** After the last record. It may still add samples and ask for frames. */
	void (*end)(struct observer *observer);
	/** Asked now and then; true stops the reading. */
	bool (*failed)(const struct observer *observer);
};

struct profile *reading_profile(struct reading *reading);
struct tasks *reading_tasks(struct reading *reading);
uint32_t reading_trace_id(const struct reading *reading);
uint32_t reading_event_id(const struct reading *reading, const struct event *event);

/** Whether the selection takes something that happened to a thread, which may be NULL. */
bool reading_selects(const struct reading *reading, uint64_t time, int32_t cpu,
		     const struct thread *thread);

/**
 * A stack of one frame for a run-time address of a thread or of the kernel, as they are mapped now.
 * Like a sample's, it leads to the innermost inlined frame.
 */
uint32_t reading_stack_at(struct reading *reading, const struct thread *thread, uint64_t address);

/** Adds an event that is derived from others. Call it from `begin`. */
uint32_t reading_add_event(struct reading *reading, const struct event_row *event);

/** Numbers a sample of a derived event, counts it and shows it to the observers. */
void reading_add_sample(struct reading *reading, struct sample *sample);

/** Shows a spell to the observers. */
void reading_add_spell(struct reading *reading, const struct spell *spell);

/** A sample's raw data, or none: in a group's record it is the leader's alone. */
static inline struct span sample_own_raw(const struct sample *sample)
{
	bool has_raw = sample->record && sample->event == sample->record->event &&
		       event_samples(sample->event, PERF_SAMPLE_RAW);
	return has_raw ? sample->fields->extras.raw : (struct span){ 0 };
}
