/**
 * @file
 * The tables that a profile holds in memory, as rows of values: one mapping serves both ways.
 *
 * The schema says which columns there are, what may be NULL and what refers to what. All that is
 * added here is the member that holds each.
 */
#pragma once

#include "profile/model/profile.h"

/** Room for any row of such a table. */
union model_row {
	struct trace_row trace;
	struct label_row label;
	struct event_row event;
	struct process_row process;
	struct thread_row thread;
	struct comm_row comm;
	struct dso_row dso;
	struct map_row map;
	struct symbol_row symbol;
	struct frame_row frame;
	struct stack_row stack;
	struct stack_total stack_total;
	struct cpu_total cpu_total;
	struct stack_end_row stack_end;
	struct program_time program_time;
	struct loss_row loss;
	struct record_count_row record_count;
	struct thread_time thread_time;
};

enum {
	MAX_MODEL_COLUMNS = 24
};

bool model_has_table(enum table_id table);

/** Gives all the table's rows that are not left out to a handle. */
void model_write_rows(const struct profile *profile, enum table_id table, struct row_table *handle);

/**
 * The values may be of any kind, but their ids must be the profile's and their text valid. Members
 * that have no column are zero.
 */
union model_row model_read_row(struct profile *profile, enum table_id table,
			       const struct value *values);

/** Returns its id. */
uint32_t model_append_row(struct profile *profile, enum table_id table, const union model_row *row);
