/**
 * @file
 * The fields of a tracepoint's sample by name, whether it comes from a trace or a database.
 */
#pragma once

#include "profile/model/observer.h"

/** Zeroed, it is ready. The values hold until the next sample. */
struct tracepoint_fields {
	VECTOR(struct named_value {
		const char *name;
		struct value value;
		bool is_pointer;
		bool is_json; // an array, as text
	}) all;
	VECTOR(struct value) values;
	struct buffer scratch;
};

/** Another kind of sample has none. `trace` is NULL for a database. */
void tracepoint_fields_read(struct tracepoint_fields *fields, const struct trace *trace,
			    const struct sample *sample);

void tracepoint_fields_deinit(struct tracepoint_fields *fields);
