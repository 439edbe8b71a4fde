/**
 * @file
 * The keys of `xrep top --by`, and the query that adds samples up by them.
 */
#pragma once

#include "analyze/group_keys.h"

/** With no key, it is the symbol. */
cli_parser top_keys_parse; // struct group_keys

bool top_keys_have(const struct group_keys *keys, enum group_key_kind kind);

/** Whether the query gives totals, which include callees. */
bool top_query_has_totals(const struct group_keys *keys);

/** Whether it ends with the `own` columns, for the functions of a language such as Python. */
bool top_query_has_own(const struct group_keys *keys);

void top_query_write(struct buffer *sql, const struct group_keys *keys, bool by_total);
