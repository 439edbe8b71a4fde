#include "profile/tables/result.h"

#include <math.h>

void result_add_column(struct result *result, const char *name)
{
	vector_push(&result->columns, arena_strdup(&result->arena, name));
}

void result_add(struct result *result, struct value value)
{
	if (value.kind == VALUE_TEXT || value.kind == VALUE_BLOB)
		value.bytes = arena_copy(&result->arena, value.bytes, value.size);
	vector_push(&result->values, value);
}

size_t result_column(const struct result *result, const char *name)
{
	size_t column = 0;
	while (column < result->columns.count && strcmp(result->columns.items[column], name) != 0)
		column++;
	assert(column < result->columns.count);
	return column;
}

struct value value_percent(double part, double whole)
{
	return whole ? value_real(round(1e6 * part / whole) / 1e4) : value_null();
}

void result_deinit(struct result *result)
{
	vector_deinit(&result->columns);
	vector_deinit(&result->values);
	arena_deinit(&result->arena);
	*result = (struct result){ 0 };
}
