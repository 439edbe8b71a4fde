#include "profile/tables/tracepoint_tables.h"

#include <ctype.h>

#include "base/hash_map.h"
#include "format/tracepoints.h"

enum {
	MAX_NAME_LENGTH = 200
};

const struct column tracepoint_table_key = { "sample_id", "INTEGER", .required = true,
					     .mark = MARK_SAMPLE,
					     .references = &schema_tables[TABLE_SAMPLES] };

/** Identifiers that have been given out. SQL tells them apart without regard to case. */
struct name_set {
	struct hash_map uses; // by the name in lower case
	struct arena arena;
};

static void name_set_deinit(struct name_set *set)
{
	hash_map_deinit(&set->uses);
	arena_deinit(&set->arena);
}

/** Counts one more use of the name, and returns how many there now are. */
static uint32_t count_use(struct name_set *set, struct span name)
{
	struct hash_key key = { 0 };
	for (size_t i = 0; i < name.size; i++)
		key = hash_key_with(key, tolower(name.data[i]));
	return ++*hash_map_slot(&set->uses, key.wide, key.narrow);
}

/** Makes any text an identifier of letters, digits and `_` that the set does not have yet. */
static const char *name_set_claim(struct name_set *set, const char *text)
{
	AUTO_BUFFER name = { 0 };
	for (; *text && name.size < MAX_NAME_LENGTH; text++)
		buffer_add_byte(&name, isascii(*text) && isalnum(*text) ? *text : '_');
	for (uint32_t uses; (uses = count_use(set, buffer_span(&name))) > 1;)
		buffer_printf(&name, "_%u", uses);
	return arena_copy(&set->arena, name.data, name.size);
}

struct tracepoint_sink {
	struct row_sink sink;
	struct row_sink *inner;
	struct hash_map numbers;	   // by the name and the columns
	VECTOR(struct row_table *) tables; // by number - 1
	struct name_set names;
};

/** The marks are those of the schema's own SQL, and tell a later reader how JSON spells the column.
 */
static void add_column_sql(struct buffer *sql, const struct column *column)
{
	buffer_printf(sql, "\n\t\"%s\" %s%s", column->name, column->type,
		      column->hex	? " /* [hex] */"
		      : column->is_json ? " /* [json] */"
					: "");
}

static struct hash_key key_of(const struct table *table)
{
	AUTO_BUFFER text = { 0 };
	buffer_add_text(&text, table->name);
	for (uint32_t i = 0; i < table->column_count; i++)
		buffer_printf(&text, "\n%s %s", table->columns[i].name, table->columns[i].type);
	return hash_key_of(text.data, text.size);
}

/** Returns its number. A database will ask for it by the name that it has got. */
static uint32_t create_table(struct tracepoint_sink *s, struct table table)
{
	table.name = name_set_claim(&s->names, table.name);
	AUTO_BUFFER sql = { 0 };
	buffer_printf(&sql, "CREATE TABLE %s (\n\t%s INTEGER PRIMARY KEY REFERENCES samples",
		      table.name, table.columns->name);
	for (uint32_t i = 1; i < table.column_count; i++) {
		buffer_add_byte(&sql, ',');
		add_column_sql(&sql, &table.columns[i]);
	}
	buffer_add_text(&sql, "\n);\n");
	table.create_sql = buffer_text(&sql);
	vector_push(&s->tables, s->inner->open(s->inner, &table));
	struct hash_key key = key_of(&table);
	hash_map_set(&s->numbers, key.wide, key.narrow, s->tables.count);
	return s->tables.count;
}

static struct row_table *open_table(struct row_sink *sink, const struct table *wanted)
{
	struct tracepoint_sink *s = (struct tracepoint_sink *)sink;
	if (table_is_in_schema(wanted))
		return s->inner->open(s->inner, wanted);
	CLEANUP(name_set_deinit) struct name_set names = { 0 };
	AUTO_FREE struct column *columns =
		mem_copy(wanted->columns, wanted->column_count * sizeof(*columns));
	for (uint32_t i = 0; i < wanted->column_count; i++)
		columns[i].name = name_set_claim(&names, columns[i].name);
	struct table table = { wanted->name, NULL, wanted->column_count, columns,
			       .without_id = true };
	struct hash_key key = key_of(&table);
	uint32_t number = hash_map_get(&s->numbers, key.wide, key.narrow) ?: create_table(s, table);
	hash_map_set(&s->numbers, key.wide, key.narrow, number);
	return s->tables.items[number - 1];
}

static bool has_failed(const struct row_sink *sink)
{
	const struct row_sink *inner = ((const struct tracepoint_sink *)sink)->inner;
	return inner->failed(inner);
}

struct row_sink *tracepoint_sink_create(struct row_sink *inner)
{
	struct tracepoint_sink *s = NEW(struct tracepoint_sink);
	*s = (struct tracepoint_sink){ { open_table, has_failed }, inner };
	return &s->sink;
}

void tracepoint_sink_destroy(struct row_sink *sink)
{
	struct tracepoint_sink *s = (struct tracepoint_sink *)sink;
	hash_map_deinit(&s->numbers);
	vector_deinit(&s->tables);
	name_set_deinit(&s->names);
	free(s);
}

static bool is_declared(const char *create_sql, struct column column)
{
	AUTO_BUFFER text = { 0 };
	add_column_sql(&text, &column);
	return strstr(create_sql, buffer_text(&text));
}

static struct error *define_stored(struct arena *arena, sqlite3 *db, const char *create_sql,
				   struct table *table)
{
	AUTO_BUFFER sql = { 0 };
	AUTO_RESULT found = { 0 };
	query_printf(&sql, "PRAGMA main.table_info(%Q)", table->name);
	TRY(query_run(db, buffer_text(&sql), &found));
	size_t count = result_rows(&found);
	if (!count || count > 1 + MAX_TRACEPOINT_FIELDS)
		return error_new(ERR_CORRUPT, "'%s' is not a table that xconv writes", table->name);
	struct column *columns = arena_alloc(arena, count * sizeof(*columns));
	columns[0] = tracepoint_table_key;
	for (size_t i = 1; i < count; i++) {
		const char *name = arena_strdup(arena, result_text(&found, i, "name") ?: "");
		const char *type = result_text(&found, i, "type") ?: "";
		type = !strcmp(type, "INTEGER") ? "INTEGER"
		       : !strcmp(type, "TEXT")	? "TEXT"
						: "BLOB";
		columns[i] = (struct column){
			name, type,
			is_declared(create_sql, (struct column){ name, type, .hex = true }),
			is_declared(create_sql, (struct column){ name, type, .is_json = true })
		};
	}
	*table = (struct table){ table->name, NULL, count, columns, .without_id = true };
	return NULL;
}

struct error *stored_tracepoints_open(struct stored_tracepoints *stored, sqlite3 *db,
				      struct row_sink *sink)
{
	AUTO_RESULT tables = { 0 };
	TRY(query_run(
		db, "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND name GLOB 'tp_*'",
		&tables));
	if (result_rows(&tables) > MAX_TRACEPOINT_TABLES)
		return error_new(ERR_UNSUPPORTED, "more tables of tracepoints than the limit of %d",
				 MAX_TRACEPOINT_TABLES);
	for (size_t i = 0; i < result_rows(&tables); i++) {
		struct stored_tracepoint tp = { .table.name = arena_strdup(
							&stored->arena,
							result_text(&tables, i, "name") ?: "") };
		TRY(define_stored(&stored->arena, db, result_text(&tables, i, "sql") ?: "",
				  &tp.table));
		tp.handle = sink ? sink->open(sink, &tp.table) : NULL;
		vector_push(&stored->all, tp);
	}
	return NULL;
}

void stored_tracepoints_deinit(struct stored_tracepoints *stored)
{
	vector_deinit(&stored->all);
	arena_deinit(&stored->arena);
}
