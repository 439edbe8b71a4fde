/**
 * @file
 * An open trace of any format: its descriptors, its stored names, and its records in time order.
 *
 * Damage is data and not an error: a reader notes what is missing and gives all that it can. Only
 * a file whose descriptors cannot be had fails to open. One thread reads a trace's records.
 */
#pragma once

#include "format/input.h"
#include "format/names.h"
#include "format/trace_info.h"
#include "format/tracepoints.h"

/** The interface of a format's reader. It is the first member of that reader's own structure. */
struct record_source {
	/** Returns false at the end. The record is borrowed until the next call. */
	bool (*next)(struct record_source *source, struct record *record);
	void (*destroy)(struct record_source *source);
	/** Optional: a quicker way than next() to learn if a side-band type occurs. It uses up the
	 * records. */
	bool (*finds)(struct record_source *source, uint32_t type);
};

struct trace {
	struct input input;
	bool is_second_look;	// at the input of another trace, which still owns it
	bool without_names;	// the stored ones are not read
	bool has_end;		// a .xtr file was written to its end
	bool goes_on;		// it is still being recorded, and is read as far as it has come
	struct trace_info info; // whole once the trace is open
	struct name_store names;
	struct tracepoints tracepoints; // from info.tracing_data
	struct record_source *source;

	uint64_t first_sample_time, last_sample_time; // if the file tells without being read
	// Set before reading: samples outside this range are not wanted, and a reader may skip
	// them.
	uint64_t wanted_from, wanted_to;
	// Set before reading, unless `is_rewritten`: a sample's chain may be a shared_chain beside
	// the record, whose own is then empty.
	bool shares_chains;
	bool is_rewritten;		  // its records pass through another source
	uint64_t bytes_read, bytes_total; // for progress

	VECTOR(char *) damage; // what is missing, as clauses; whole once the records are read
	size_t damage_untold;  // how many more there were
};

void trace_destroy(struct trace *trace);
DEFINE_CLEANUP(struct trace, trace_destroy)

void trace_note_damage(struct trace *trace, const char *format, ...) PRINTF(2);

/** All the notes as one line, which the caller frees, or NULL if there is no damage. */
char *trace_describe_damage(const struct trace *trace);

/** Called by trace_next() at the end of the records. Returns false. */
bool trace_end(struct trace *trace);

static inline bool trace_next(struct trace *trace, struct record *record)
{
	return likely(trace->source->next(trace->source, record)) || trace_end(trace);
}
