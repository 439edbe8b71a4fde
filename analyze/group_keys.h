/**
 * @file
 * The keys of `--by`, and what they add to a report's query.
 */
#pragma once

#include "analyze/sql_template.h"
#include "base/cli.h"

enum group_key_kind {
	BY_SYMBOL,
	BY_DSO,
	BY_COMM,
	BY_THREAD,
	BY_PROCESS,
	BY_LINE,
	BY_CPU,
	BY_CORE,
	BY_HOST,
	BY_CGROUP,
	BY_LABEL,
	GROUP_KEY_KINDS,
};

#define TRACE_KEYS (BIT(BY_HOST) | BIT(BY_LABEL))
#define FLEET_KEYS (TRACE_KEYS | BIT(BY_CGROUP))

enum {
	MOST_GROUP_KEYS = 16
};

/** In the order of their columns. */
struct group_keys {
	struct group_key {
		enum group_key_kind kind;
		struct span label;  // its key, in the option's text
	} all[MOST_GROUP_KEYS + 1]; // with room for a host that the report adds
	size_t count;
	size_t grouping; // which of the report's own was named, or else 0
};

/** What a report takes. */
struct key_choice {
	uint64_t kinds;		      // a bit for each
	const char *const *groupings; // of its own, of which one may be named
	size_t grouping_count;
};

/** The text must outlive the keys. */
MUST_CHECK struct error *group_keys_parse(const char *text, struct key_choice choice,
					  struct group_keys *keys);

/** `--by` for a report that takes FLEET_KEYS, and whose options are a `struct group_keys`. */
extern const struct cli_option fleet_key_options[];

/** A bit for each. */
uint64_t group_keys_kinds(const struct group_keys *keys);

/** For rows that mean something only on one host. Does nothing if that is a key already. */
void group_keys_add_host(struct group_keys *keys);

const char *group_key_kind_name(enum group_key_kind kind);

/** The name of its column, which the caller frees. */
char *group_key_column(struct group_key key);

/**
 * As sql_template_fill(), with four more settings. They are empty if there is no key.
 *
 * | `{key_columns}`  | `, VALUE AS NAME` for each key: see `key_value` in shared_parts.sql |
 * | `{key_names}`    | `, NAME`                                                            |
 * | `{leading_keys}` | `NAME, `                                                            |
 * | `{key_text}`     | `|| ',' || quote(NAME)`, to join on keys that may be NULL           |
 */
void group_keys_fill(struct buffer *sql, const char *template, const struct group_keys *keys,
		     const struct sql_setting *settings);
