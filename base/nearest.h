/**
 * @file
 * "Did you mean" hints: finds the names that are closest to a misspelt one.
 *
 *	struct nearest nearest = { .wanted = typed };
 *	for (each name) nearest_offer(&nearest, name);
 *	return nearest_hint(&nearest, error_new(ERR_USAGE, "no event is named '%s'", typed));
 */
#pragma once

#include "base/error.h"

struct nearest {
	const char *wanted;
	struct {
		char *name;
		unsigned distance;
	} best[3];
	size_t count;
};

void nearest_offer(struct nearest *nearest, const char *name);

/** Gives the error a "did you mean" hint if any name was near, and releases the search. */
struct error *nearest_hint(struct nearest *nearest, struct error *err);
