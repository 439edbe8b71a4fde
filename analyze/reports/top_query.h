/**
 * @file
 * The keys of `xrep top --by`, and the query that adds samples up by them.
 */
#pragma once

#include "base/buffer.h"
#include "base/cli.h"

enum top_key_kind {
	TOP_SYMBOL,
	TOP_DSO,
	TOP_COMM,
	TOP_THREAD,
	TOP_PROCESS,
	TOP_LINE,
	TOP_CPU,
	TOP_CORE,
	TOP_HOST,
	TOP_CGROUP,
	TOP_LABEL,
};

enum {
	MOST_TOP_KEYS = 16
};

/** In the order of their columns. With none, the key is the symbol. */
struct top_keys {
	struct top_key {
		enum top_key_kind kind;
		struct span label; // its key, in the option's text
	} all[MOST_TOP_KEYS];
	size_t count;
};

cli_parser top_keys_parse; // struct top_keys

bool top_keys_have(const struct top_keys *keys, enum top_key_kind kind);

/** Whether the query gives totals, which include callees. */
bool top_query_has_totals(const struct top_keys *keys);

/** Whether it ends with the `own` columns, for the functions of a language such as Python. */
bool top_query_has_own(const struct top_keys *keys);

void top_query_write(struct buffer *sql, const struct top_keys *keys, bool by_total);
