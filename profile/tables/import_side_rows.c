#include "profile/tables/import_side_rows.h"

struct side_table {
	struct stored_rows rows;
	struct row_table *handle;
	int sample_column; // in the statement
	int64_t due;	   // the stored id of the current row's sample; INT64_MIN if it has none
};

static void side_table_destroy(struct side_table *table)
{
	stored_rows_deinit(&table->rows);
	free(table);
}

/** Moves the last table on by a row, and then to its place among the others. */
static void advance(struct side_rows *side)
{
	struct side_table **tables = side->tables.items, *table = *vector_last(&side->tables);
	if (!stored_rows_step(&table->rows)) {
		side->err = error_first(side->err, TAKE(table->rows.err));
		side_table_destroy(table);
		side->tables.count--;
		return;
	}
	sqlite3_stmt *row = table->rows.statement;
	table->due = sqlite3_column_type(row, table->sample_column) == SQLITE_INTEGER
			     ? sqlite3_column_int64(row, table->sample_column)
			     : INT64_MIN;
	size_t at = side->tables.count - 1;
	for (; at && tables[at - 1]->due < table->due; at--)
		tables[at] = tables[at - 1];
	tables[at] = table;
}

static struct error *any_row_has_sample(sqlite3 *db, const struct table *table, bool *any)
{
	AUTO_BUFFER sql = { 0 };
	AUTO_RESULT found = { 0 };
	query_printf(&sql, "SELECT 1 FROM \"%w\" WHERE sample_id NOT NULL LIMIT 1", table->name);
	TRY(query_run(db, buffer_text(&sql), &found));
	*any |= result_rows(&found) > 0;
	return NULL;
}

void side_rows_add_table(struct side_rows *side, struct import *import, const struct table *table,
			 struct row_table *handle)
{
	side->err = side->err ?: any_row_has_sample(import->db, table, &side->has_samples);
	struct side_table *added = NEW(struct side_table);
	*added = (struct side_table){ stored_rows_start(import, table), handle,
				      1 + table_find_mark(table, MARK_SAMPLE) };
	vector_push(&side->tables, added);
	advance(side);
}

void side_rows_follow(struct side_rows *side, struct import *import, int64_t stored_id)
{
	while (side->tables.count && (*vector_last(&side->tables))->due <= stored_id) {
		struct side_table *table = *vector_last(&side->tables);
		if (table_is_in_schema(table->rows.table)) {
			stored_rows_load(&table->rows, import);
			stored_rows_offer(&table->rows, import);
		} else if (table->handle) {
			stored_rows_load(&table->rows, import);
			if (!table->rows.is_orphan)
				table->handle->add(table->handle, table->rows.values);
		}
		advance(side);
	}
}

void side_rows_precede(struct side_rows *side, struct import *import, int64_t stored_id,
		       struct sample *sample)
{
	if (stored_id > INT64_MIN)
		side_rows_follow(side, import, stored_id - 1);
	if (!import->shows_tracepoint_rows)
		return;
	for (size_t i = side->tables.count; i-- && side->tables.items[i]->due == stored_id;) {
		struct stored_rows *rows = &side->tables.items[i]->rows;
		if (table_is_in_schema(rows->table))
			continue;
		stored_rows_load(rows, import);
		sample->tracepoint_table = rows->table;
		sample->tracepoint_row = rows->values;
	}
}

void side_rows_deinit(struct side_rows *side)
{
	vector_for_each(table, &side->tables)
		side_table_destroy(*table);
	vector_deinit(&side->tables);
	error_destroy(side->err);
}
