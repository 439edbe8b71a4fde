/**
 * @file
 * Rows of values under named columns: what a query gives, and what an output shows.
 *
 * A result owns its names and text, which is valid UTF-8 and ends in a NUL. A zeroed one is empty.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "schemas/table.h"

struct result {
	VECTOR(const char *) columns;
	VECTOR(struct value) values; // row after row
	struct arena arena;

	// A long result passes through in batches.
	uint64_t rows_before;
	bool continues;
};

/** All columns come before the first row. */
void result_add_column(struct result *result, const char *name);

/** Copies the value into the next cell. */
void result_add(struct result *result, struct value value);

#define RESULT_ADD_COLUMNS(result, ...)                            \
	do {                                                       \
		const char *const names_[] = { __VA_ARGS__ };      \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(names_); i_++) \
			result_add_column(result, names_[i_]);     \
	} while (0)

#define RESULT_ADD(result, ...)                                     \
	do {                                                        \
		const struct value values_[] = { __VA_ARGS__ };     \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(values_); i_++) \
			result_add(result, values_[i_]);            \
	} while (0)

static inline size_t result_rows(const struct result *result)
{
	return result->columns.count ? result->values.count / result->columns.count : 0;
}

static inline struct value *result_row(const struct result *result, size_t row)
{
	return &result->values.items[row * result->columns.count];
}

/** The index of a column that the result is known to have. */
size_t result_column(const struct result *result, const char *name);

/** If it has one of that name. */
void result_remove_column(struct result *result, const char *name);

static inline struct value result_get(const struct result *result, size_t row, const char *column)
{
	return result_row(result, row)[result_column(result, column)];
}

static inline const char *result_text(const struct result *result, size_t row, const char *column)
{
	return value_as_text(result_get(result, row, column));
}

static inline int64_t result_int(const struct result *result, size_t row, const char *column)
{
	return value_as_int(result_get(result, row, column));
}

static inline double result_real(const struct result *result, size_t row, const char *column)
{
	return value_as_real(result_get(result, row, column));
}

/** To four decimals, as the reports' SQL has it. NULL if there is no whole. */
struct value value_percent(double part, double whole);

void result_deinit(struct result *result);

#define AUTO_RESULT CLEANUP(result_deinit) struct result
