/**
 * @file
 * What makes the rows of some tables from selected samples. rows.c lists the producers.
 */
#pragma once

#include "profile/model/observer.h"
#include "schemas/table.h"

struct row_producer {
	struct observer observer;
	bool needs_names; // its rows refer to stacks or symbols, or come from them
	/** Optional: after the last trace, when all names are whole. */
	void (*finish)(struct row_producer *producer, const struct profile *profile);
	void (*destroy)(struct row_producer *producer);
};

/** Returns NULL if the sink wants none of its tables. */
typedef struct row_producer *row_producer_create_fn(struct row_sink *sink);
