/**
 * @file
 * A profile: what one or more traces say, as the tables of schemas/profile.sql.
 *
 * Every table is a vector indexed by row id, whose row 0 is zeroed and stands for NULL. Text is
 * valid UTF-8, but may hold control characters. One thread uses a profile.
 *
 * Rows of tasks and code get their ids before it is known whether anything selected refers to
 * them. Those that turn out to be unselected stay in their vectors, and are listed in `left_out`.
 */
#pragma once

#include "base/id_set.h"
#include "format/trace.h"
#include "resolve/archive/cpu_ledger.h"
#include "schemas/table.h"

struct trace_row {
	const char *path, *hostname, *arch, *kernel, *command, *recorder, *sampler, *saved_by;
	const char *recording;
	const char *damage; // NULL if it is complete; known at the end of the trace
	uint64_t cpu_count;
	uint64_t started_at_ns;		// since the Unix epoch, or 0
	int64_t wall_offset_ns;		// from the trace's clock to the epoch's, or 0
	uint64_t first_time, last_time; // of the selected samples
	uint64_t origin;		// of relative times, or NO_TIME until that is known
	uint64_t gaps, late_records, blind_ns;
	uint64_t start_time, end_time; // of all its records, cut to the selection
	// The same uncut. Until the trace has been read, they are known only if the selection needs
	// them.
	uint64_t first_record_time, last_record_time;
	uint32_t first_event_id; // plus an event's index, that event's id
};

struct label_row {
	uint32_t trace_id;
	const char *key, *value;
};

enum event_kind {
	EVENT_SAMPLED,
	EVENT_WAITS,  // a sample is at the end of a wait, whose length is its period
	EVENT_CALLS,  // likewise, but its period leaves out the calls that it made
	EVENT_HELPER, // its records serve to derive another event, and are no samples
	EVENT_KIND_COUNT,
};

struct event_row {
	uint32_t trace_id, leader_id;
	const char *name, *unit, *group_name;
	// Events of one trace that differ only in their kind of core are shown as one.
	const char *label;
	uint32_t first_kind_id; // of those; otherwise its own
	bool derived;		// from other events, so that it has no type or config
	bool selected;
	bool in_nanoseconds;
	enum event_kind kind;
	int32_t user_only; // 1, 0 or NO_ID
	uint32_t type;
	uint64_t config;
	uint64_t frequency; // or 0
	uint64_t samples, period;
};

/** Whether each of its samples stands for a stretch of time that ends with it. */
static inline bool event_has_spans(const struct event_row *event)
{
	return event->kind == EVENT_WAITS || event->kind == EVENT_CALLS;
}

struct dso_row {
	const char *path, *name;
	enum binary_kind kind;
	struct build_id build_id;
	enum name_quality quality;
	const char *debug_error; // or NULL
};

struct symbol_row {
	uint32_t dso_id;
	const char *name, *linkage_name;
	uint64_t address, size;
	bool has_address;
	const char *label; // or NULL: see namesakes.h
};

/** What reports and viewers call a function. */
static inline const char *symbol_label(const struct symbol_row *symbol)
{
	return symbol->label ?: symbol->name;
}

struct frame_row {
	uint64_t address;
	const char *file;
	uint32_t dso_id, symbol_id, line;
	uint32_t offset; // from the start of the function or clone that holds the address
	bool has_offset;
	bool inlined;
	bool in_kernel;
	bool is_return;	   // the chain held `address` + 1
	bool is_truncated; // the mark, which is no real frame
};

struct stack_row {
	uint32_t parent_id, frame_id, depth;
};

struct weight {
	uint64_t samples, period;
};

static inline void weight_add(struct weight *sum, struct weight weight)
{
	sum->samples += weight.samples;
	sum->period += weight.period;
}

struct stack_total {
	uint32_t event_id, comm_id, stack_id;
	int32_t stack_end; // an enum chain_end, or NO_ID if a database did not tell
	struct weight weight;
};

struct cpu_total {
	uint32_t event_id;
	int32_t cpu; // or NO_ID
	struct weight weight;
};

struct stack_end_row {
	uint32_t trace_id, dso_id;
	enum chain_end reason;
	uint64_t samples;
};

struct thread_time {
	uint32_t thread_id;
	uint64_t running, runnable, blocked, longest_runnable;
	uint64_t blocks, preemptions;
};

struct loss_row {
	uint32_t trace_id;
	int32_t cpu;
	uint64_t time, count;
};

struct record_count_row {
	uint32_t trace_id, type;
	uint64_t count;
};

struct profile {
	VECTOR(struct trace_row) traces;
	VECTOR(struct label_row) labels;
	VECTOR(struct event_row) events;
	struct task_history tasks;
	VECTOR(struct dso_row) dsos;
	VECTOR(struct symbol_row) symbols;
	VECTOR(struct frame_row) frames;
	VECTOR(struct stack_row) stacks;
	VECTOR(struct stack_total) stack_totals;
	VECTOR(struct cpu_total) cpu_totals;
	VECTOR(struct stack_end_row) stack_ends;
	VECTOR(struct loss_row) losses;
	VECTOR(struct record_count_row) record_counts;
	VECTOR(struct thread_time) thread_times;
	VECTOR(struct program_time) program_times;
	uint64_t sample_count;
	uint64_t row_counts[TABLE_COUNT]; // of the tables whose rows stream past, as samples do
	id_set left_out[TABLE_COUNT];
	VECTOR(const char *) notes; // on what the inputs could not give

	struct string_pool strings;
	struct hash_map dso_ids, symbol_ids;
};

void profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);

static inline bool profile_has_row(const struct profile *profile, enum table_id table, uint64_t id)
{
	return !id_set_has(&profile->left_out[table], id);
}

/** The profile's copy of any text, made valid UTF-8. Equal text has equal pointers. NULL passes. */
const char *profile_text(struct profile *profile, const char *text);

/** The same, as an id in `strings`. */
uint32_t profile_add_text(struct profile *profile, const char *text);

/** Finds or adds a dso, whose text is the profile's. Those of equal keys share a row. */
uint32_t profile_add_dso(struct profile *profile, const struct dso_row *row, struct hash_key key);

/**
 * Finds or adds a symbol, whose text is the profile's. Inlined copies and clones of a function,
 * which come without an address, share its row. Namesakes at two addresses, such as static
 * functions of two files, do not.
 */
uint32_t profile_add_symbol(struct profile *profile, const struct symbol_row *row);

/** Widens a trace's times to a sample's, which may be NO_TIME. */
static inline void trace_row_add_time(struct trace_row *trace, uint64_t time)
{
	if (unlikely(time - 1 < trace->first_time - 1))
		trace->first_time = time;
	trace->last_time = MAX(trace->last_time, time);
}

/** Adds the rows for an open trace, its labels and its events, and returns the trace's id. */
uint32_t profile_add_trace(struct profile *profile, const struct trace *trace);

/** The trace that a thread belongs to, or 0. */
static inline uint32_t profile_trace_of_thread(const struct profile *profile, uint32_t thread_id)
{
	const struct task_history *tasks = &profile->tasks;
	return tasks->processes.items[tasks->threads.items[thread_id].process_id].trace_id;
}

/** Whether the binary stands for a language, so that its addresses are no machine's. */
static inline bool profile_is_runtime(const struct profile *profile, uint32_t dso_id)
{
	return profile->dsos.items[dso_id].kind == BINARY_RUNTIME;
}
