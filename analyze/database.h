/**
 * @file
 * Inputs of any kind as one database to query.
 *
 * A lone database that is taken whole is read where it lies. Anything else goes into a scratch one,
 * which has every table but only the rows that the announced queries can see.
 */
#pragma once

#include "analyze/notes.h"
#include "profile/select/options.h"

struct database {
	sqlite3 *db;
	struct input stored; // if it is read where it lies
};

struct database_config {
	char *const *paths;
	size_t path_count;
	const struct profile_options *options;
	const char *sql; // every statement that will be run; `events` may be read besides
	struct notes *notes;
};

/** Fills a zeroed database, which needs database_deinit() even after a failure. */
MUST_CHECK struct error *database_open(struct database *database,
				       const struct database_config *config);

void database_deinit(struct database *database);
