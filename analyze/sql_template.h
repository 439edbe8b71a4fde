/**
 * @file
 * Makes runnable SQL of a template: a .sql file with a query, and then any named parts of it.
 *
 *     SELECT {key}, count(*) FROM samples GROUP BY 1 LIMIT {limit}
 *
 *     -- {key} if by = thread process
 *     -- Comments just below a heading describe the part, and are no part of it.
 *     thread_id
 *
 *     -- {key}
 *     cpu
 *
 * `{NAME}` stands for the setting of that name, or else for the first part of that name whose
 * condition holds, here or in shared_parts.sql. A condition lists values that a setting may have.
 * Parts are filled in their turn. Settings are not, so a user's text cannot name a part.
 */
#pragma once

#include "base/buffer.h"

struct sql_setting {
	const char *name;
	const char *value; // goes in as it is, so a user's text must be quoted first
};

/** Such as SQL_SETTINGS({ "by", "cpu" }, { "limit", "10" }). */
#define SQL_SETTINGS(...) ((const struct sql_setting[]){ __VA_ARGS__, { 0 } })

/** Adds the template's query. `settings` may be NULL. A name that stands for nothing is a bug. */
void sql_template_fill(struct buffer *sql, const char *template,
		       const struct sql_setting *settings);

/** Adds one part, of the template or of the shared ones. */
void sql_template_fill_part(struct buffer *sql, const char *template, const char *name,
			    const struct sql_setting *settings);
