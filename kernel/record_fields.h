/**
 * @file
 * Any record but a sample, as named values. The side tables and `xrep dump` both come from here.
 *
 * A record gives one entry, or one for each item of its list. For a type that has a table, an
 * entry's fields are that table's columns after `thread_id`.
 */
#pragma once

#include "kernel/record.h"
#include "schemas/table.h"

enum {
	RECORD_LEADING_COLUMNS = 4 // of each such table: trace_id, time, cpu, thread_id
};

struct record_field {
	const char *name;
	enum record_field_style {
		STYLE_PLAIN,
		STYLE_HEX,
		STYLE_EVENT, // the integer is an index in the event list
	} style;
	struct value value; // text ends in a NUL, and is not yet valid UTF-8
};

struct record_entry {
	enum table_id table;   // TABLE_COUNT if no side table takes it
	int32_t pid, tid, cpu; // what it is about, or else what was running, or NO_ID
	size_t field_count;
	struct record_field fields[12];
};

/** The entry and what it points to are borrowed for the call. */
typedef void record_entry_fn(void *context, const struct record_entry *entry);

/** The table of a type's entries, or TABLE_COUNT. */
enum table_id record_fields_table(uint32_t type);

/** A record of an unknown type, or too short for its type, gives its bytes. */
void record_fields_decode(const struct record *record, const struct event_list *events,
			  record_entry_fn *take, void *context);

/** The counters in a sample's `read` field, as the entries of a READ record would have them. */
void record_fields_decode_counters(const struct record *record, const struct event_list *events,
				   struct span read, record_entry_fn *take, void *context);
