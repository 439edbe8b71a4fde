/**
 * @file
 * A profile: what one or more traces say, as the tables of schemas/profile.sql.
 *
 * Every table is a vector indexed by row id, whose row 0 is zeroed and stands for NULL. Text is
 * valid UTF-8, but may hold control characters. One thread uses a profile.
 */
#pragma once

#include "profile/select/selection.h"
#include "resolve/tasks/tasks.h"

struct trace_row {
	const char *path, *hostname, *arch, *kernel, *command, *recorder;
	const char *damage; // NULL if it is complete; known at the end of the trace
	uint64_t cpu_count;
	uint64_t started_at_ns;		// since the Unix epoch, or 0
	int64_t wall_offset_ns;		// from the trace's clock to the epoch's, or 0
	uint64_t first_time, last_time; // of the selected samples
	uint64_t origin;		// of relative times
	uint32_t first_event_id;	// plus an event's index, that event's id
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
	bool is_duration; // a sample stands for a stretch of time that ends with it
	uint32_t type;
	uint64_t config;
	uint64_t frequency; // or 0
	uint64_t samples, period;
};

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
};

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

struct loss_row {
	uint32_t trace_id;
	int32_t cpu;
	uint64_t time, count;
};

struct record_count_row {
	uint32_t trace_id, type;
	uint64_t count;
};

/** How xconv and xrep read traces. */
struct profile_options {
	struct selection selection;
	struct binary_search search;
	bool no_inline;
};

/** For a struct cli: the options, kept in `member` of the program's configuration. */
#define PROFILE_OPTION_GROUPS(type, member)                                              \
	{ "Selecting samples", selection_options, offsetof(type, member.selection) },    \
		{ "Frames", profile_frame_options, offsetof(type, member) },             \
	{                                                                                \
		"Finding binaries", binary_search_options, offsetof(type, member.search) \
	}

extern const struct cli_option profile_frame_options[];

void profile_options_deinit(struct profile_options *options);

struct profile {
	VECTOR(struct trace_row) traces;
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
	uint64_t sample_count;

	struct string_pool strings;
	struct hash_map dso_ids, symbol_ids;
};

void profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);

/** The profile's copy of any text, made valid UTF-8. Equal text has equal pointers. NULL passes. */
const char *profile_text(struct profile *profile, const char *text);

/** The same, as an id in `strings`. */
uint32_t profile_add_text(struct profile *profile, const char *text);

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

/** Adds the rows for an open trace and its events, and returns the trace's id. */
uint32_t profile_add_trace(struct profile *profile, const struct trace *trace,
			   const struct selection *selection);

/** Labels and selects the events from `first_id` on, which have their names and traces. */
void profile_label_events(struct profile *profile, uint32_t first_id,
			  const struct selection *selection);

/** How often the kernel throttled a trace's events. */
uint64_t profile_count_throttles(const struct profile *profile, uint32_t trace_id);

/** A clause that tells users of that, and of what helps. The caller frees it. */
char *throttles_describe(uint64_t count);

/** Once all traces are read: fails if the selection names an event that none of them has. */
MUST_CHECK struct error *profile_check_selection(const struct profile *profile,
						 const struct selection *selection);
