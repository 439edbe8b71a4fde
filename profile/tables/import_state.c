#include "profile/tables/import_state.h"

struct stored_rows stored_rows_start(const struct import *import, const struct table *table)
{
	struct stored_rows rows = { table, .texts = NEW_ARRAY(struct buffer, table->column_count),
				    .values = NEW_ARRAY(struct value, table->column_count) };
	AUTO_BUFFER sql = { 0 };
	buffer_printf(&sql, "SELECT %s", table->without_id ? table->columns->name : "id");
	for (const struct column *column = table->columns;
	     column < table->columns + table->column_count; column++)
		if (column->is_json) // it goes into JSON as it is
			query_printf(&sql, ", iif(json_valid(t.\"%w\"), json(t.\"%w\"), NULL)",
				     column->name, column->name);
		else
			query_printf(&sql, ", t.\"%w\"", column->name);
	query_printf(&sql, " FROM \"%w\" AS t ORDER BY 1", table->name);
	rows.err = query_prepare(import->db, buffer_text(&sql), &rows.statement);
	return rows;
}

bool stored_rows_step(struct stored_rows *rows)
{
	return !rows->err && query_step(rows->statement, &rows->err);
}

void stored_rows_load(struct stored_rows *rows, const struct import *import)
{
	rows->key = sqlite3_column_int64(rows->statement, 0);
	rows->is_orphan = false;
	for (uint32_t i = 0; i < rows->table->column_count; i++) {
		const struct column *column = &rows->table->columns[i];
		struct value *value = &rows->values[i];
		*value = query_value(rows->statement, (int)i + 1, &rows->texts[i]);
		if (!column->references)
			continue;
		bool is_needed = column->required ||
				 (column->mark == MARK_SAMPLE && value->kind != VALUE_NULL);
		*value = value_nonzero(id_map_get(&import->ids[table_id_of(column->references)],
						  value_as_int(*value)));
		rows->is_orphan |= is_needed && value->kind == VALUE_NULL;
	}
}

bool stored_rows_next(struct stored_rows *rows, const struct import *import)
{
	if (!stored_rows_step(rows))
		return false;
	stored_rows_load(rows, import);
	return true;
}

void stored_rows_offer(struct stored_rows *rows, struct import *import)
{
	enum table_id table = table_id_of(rows->table);
	int parent = import->selector.tables[table].marked[MARK_PARENT];
	uint64_t id =
		rows->is_orphan ? 0 : selector_offer_row(&import->selector, table, rows->values);
	if (parent >= 0)
		id_map_add(&import->ids[table], rows->key,
			   id ?: (uint64_t)value_as_int(rows->values[parent]));
}

void stored_rows_deinit(struct stored_rows *rows)
{
	sqlite3_finalize(rows->statement);
	error_destroy(rows->err);
	for (uint32_t i = 0; i < rows->table->column_count; i++)
		buffer_deinit(&rows->texts[i]);
	free(rows->texts);
	free(rows->values);
}
