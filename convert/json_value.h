/**
 * @file
 * A value of a row, as every JSON output spells it.
 */
#pragma once

#include "base/json.h"
#include "schemas/table.h"

/** `hex` and `is_json` are as in a column. */
static inline void json_value(struct json *j, const char *key, struct value value, bool hex,
			      bool is_json)
{
	if (value.kind == VALUE_TEXT && is_json)
		json_verbatim(j, key, value.bytes, value.size);
	else if (value.kind == VALUE_TEXT)
		json_text(j, key, value.bytes, value.size);
	else if (value.kind == VALUE_BLOB)
		json_hex_bytes(j, key, value.bytes, value.size);
	else if (value.kind == VALUE_REAL)
		json_real(j, key, value.real);
	else if (value.kind == VALUE_INTEGER && hex)
		json_hex(j, key, value.integer);
	else
		json_int_or_null(j, key, value.kind == VALUE_INTEGER, value.integer);
}
