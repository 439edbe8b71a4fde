/**
 * @file
 * Tables, rows, and where rows go.
 *
 * The SQL files beside this one are the only definition of the tables: the build turns them into
 * `schema_tables` and `enum table_id`. A row leaves out `id`, which counts rows from 1 in order.
 */
#pragma once

#include <assert.h>
#include <string.h>

#include "base/error.h"
#include "schemas/table_ids.h"

enum {
	SCHEMA_VERSION = 2,		    // PRAGMA user_version
	SCHEMA_APPLICATION_ID = 0x78747264, // PRAGMA application_id: "xtrd"
};

/** What a column tells the selection. A table with no marks is never narrowed by them. */
enum mark {
	MARK_NONE,
	MARK_TRACE,
	MARK_SAMPLE, // where it is not NULL, the row goes with that sample
	MARK_EVENT,
	MARK_THREAD,
	MARK_COMM, // without it, the name that the thread had at the row's time
	MARK_CPU,
	MARK_TIME,     // of a moment, or of a span's start
	MARK_END,      // of a span that counts whole if it overlaps the selected times
	MARK_DURATION, // of a span that is cut to fit them
	MARK_TAIL,     // the length of such a span's last part
	MARK_PARENT,   // a row of the same table, or the nearest above it that is selected
	MARK_COUNT,
};

struct column {
	const char *name;
	const char *type; // in SQL
	bool hex;	  // JSON spells its integers as hex strings
	bool is_json;	  // its text is JSON already
	bool required;	  // NOT NULL
	enum mark mark;
	const struct table *references; // the table whose ids it holds, or NULL
};

struct table {
	const char *name;
	const char *create_sql;
	uint32_t column_count; // after `id`
	const struct column *columns;
	bool without_id; // its first column is its key
};

extern const struct table schema_tables[TABLE_COUNT];
extern const char schema_views[];

/** TABLE_COUNT for a name that is not in the schema. */
static inline enum table_id table_id_named(const char *name)
{
	enum table_id id = 0;
	while (id < TABLE_COUNT && strcmp(schema_tables[id].name, name) != 0)
		id++;
	return id;
}

static inline bool table_is_in_schema(const struct table *table)
{
	return (uintptr_t)table - (uintptr_t)schema_tables < sizeof(schema_tables);
}

/** For a table that is in the schema. */
static inline enum table_id table_id_of(const struct table *table)
{
	return table - schema_tables;
}

/** The index of the column that has a mark, or -1. */
static inline int table_find_mark(const struct table *table, enum mark mark)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (table->columns[i].mark == mark)
			return (int)i;
	return -1;
}

struct value {
	enum {
		VALUE_NULL,
		VALUE_INTEGER,
		VALUE_REAL,
		VALUE_TEXT,
		VALUE_BLOB
	} kind;
	uint32_t size; // of text or a blob
	union {
		int64_t integer;
		double real;
		const void *bytes;
	};
};

static inline struct value value_null(void)
{
	return (struct value){ .kind = VALUE_NULL };
}

static inline struct value value_int(int64_t integer)
{
	return (struct value){ .kind = VALUE_INTEGER, .integer = integer };
}

static inline struct value value_int_if(bool known, int64_t integer)
{
	return (struct value){ .kind = known ? VALUE_INTEGER : VALUE_NULL, .integer = integer };
}

/** NULL for zero: for row ids, and for times, whose NO_TIME is zero. */
static inline struct value value_nonzero(int64_t integer)
{
	return value_int_if(integer, integer);
}

/** NULL for a pid, tid or cpu of NO_ID. */
static inline struct value value_not_negative(int64_t integer)
{
	return value_int_if(integer >= 0, integer);
}

static inline struct value value_real(double real)
{
	return (struct value){ .kind = VALUE_REAL, .real = real };
}

/** The text must be valid UTF-8, or NULL. */
static inline struct value value_text(const char *text)
{
	return text ? (struct value){ .kind = VALUE_TEXT, .size = strlen(text), .bytes = text }
		    : value_null();
}

static inline struct value value_blob(struct span bytes)
{
	return (struct value){ .kind = VALUE_BLOB, .size = bytes.size, .bytes = bytes.data };
}

/* A stranger's database may hold any kind of value anywhere. Another kind gives NULL or zero. */

static inline const char *value_as_text(struct value value)
{
	return value.kind == VALUE_TEXT ? value.bytes : NULL;
}

static inline int64_t value_as_int(struct value value)
{
	return value.kind == VALUE_INTEGER ? value.integer : 0;
}

static inline double value_as_real(struct value value)
{
	return value.kind == VALUE_REAL ? value.real : (double)value_as_int(value);
}

/**
 * Takes the rows of all tables, in any order among tables, from one thread. It keeps its first
 * failure for whoever finishes it.
 */
struct row_sink {
	/**
	 * Returns the handle of a table, or NULL if its rows are not wanted. A table that is not in
	 * the schema is created. The same name gives the same handle, and must have the same
	 * columns. The definition is copied.
	 */
	struct row_table *(*open)(struct row_sink *sink, const struct table *table);
	bool (*failed)(const struct row_sink *sink);
};

struct row_table {
	/** Copies what it needs of the values. */
	void (*add)(struct row_table *table, const struct value *values);
	uint32_t column_count;
	/** Optional, and so is calling it: says that no row will follow. */
	void (*close)(struct row_table *table);
	uint64_t skipped; // ids that no row has. Whoever adds rows raises it to leave a gap.
};

static inline void row_table_close(struct row_table *table)
{
	if (table && table->close)
		table->close(table);
}

DEFINE_CLEANUP(struct row_table, row_table_close)

static inline struct row_table *row_sink_open(struct row_sink *sink, enum table_id id)
{
	return sink->open(sink, &schema_tables[id]);
}

/** The values of a row of one of the schema's tables, by their COLUMN_ names. The rest are NULL. */
#define ROW(TABLE, ...) ((struct value[COLUMNS_OF_##TABLE]){ __VA_ARGS__ })

/** Adds a row of values, unless the handle is NULL. */
#define ADD_ROW(table, ...)                                                  \
	do {                                                                 \
		struct row_table *table_ = (table);                          \
		if (table_) {                                                \
			const struct value values_[] = { __VA_ARGS__ };      \
			assert(ARRAY_SIZE(values_) == table_->column_count); \
			table_->add(table_, values_);                        \
		}                                                            \
	} while (0)
