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

void result_remove_column(struct result *result, const char *name)
{
	size_t count = result->columns.count, column = 0, kept = 0;
	while (column < count && strcmp(result->columns.items[column], name) != 0)
		column++;
	if (column == count)
		return;
	for (size_t i = 0; i < result->values.count; i++)
		if (i % count != column)
			result->values.items[kept++] = result->values.items[i];
	result->values.count = kept;
	for (result->columns.count--; column < result->columns.count; column++)
		result->columns.items[column] = result->columns.items[column + 1];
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
