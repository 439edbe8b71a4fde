/**
 * @file
 * The rows that go with samples, such as branches and a tracepoint's fields. Their tables are
 * merged with the samples, so that each row comes right after its sample, as from a trace.
 *
 * A table is read in order of key, in which xconv writes such rows by sample. A row that is out of
 * that order, as an outer call is, holds back those behind it: they come late but never early.
 */
#pragma once

#include "profile/tables/import_state.h"

/** Zeroed, it is empty. */
struct side_rows {
	VECTOR(struct side_table *)
	tables;		  // that have rows left; the one that is due first is last
	bool has_samples; // some row refers to one
	struct error *err;
};

/** For a tp_ table, `handle` is where its rows go, or NULL if they are only looked at. */
void side_rows_add_table(struct side_rows *side, struct import *import, const struct table *table,
			 struct row_table *handle);

/** Before a sample is shown: offers the rows of earlier ones, and finds its tracepoint's row. */
void side_rows_precede(struct side_rows *side, struct import *import, int64_t stored_id,
		       struct sample *sample);

/** Offers the rows of all samples up to this one. INT64_MAX offers all that are left. */
void side_rows_follow(struct side_rows *side, struct import *import, int64_t stored_id);

void side_rows_deinit(struct side_rows *side);
