#include "profile/tables/table_copy.h"

struct error *table_copy_init(struct table_copy *copy, const struct database_copy *databases,
			      const struct table *table, const char *name)
{
	*copy = (struct table_copy){ databases, table };
	AUTO_BUFFER select = { 0 };
	AUTO_BUFFER insert = { 0 };
	query_printf(&select, "SELECT * FROM \"%w\"", table->name);
	query_printf(&insert, "INSERT INTO \"%w\" VALUES (?", name);
	for (uint32_t i = table->without_id; i < table->column_count; i++)
		buffer_add_text(&insert, ",?");
	buffer_add_byte(&insert, ')');
	return query_prepare(databases->from, buffer_text(&select), &copy->row)
		       ?: query_prepare(databases->to, buffer_text(&insert), &copy->insert);
}

void table_copy_deinit(struct table_copy *copy)
{
	sqlite3_finalize(copy->row);
	sqlite3_finalize(copy->insert);
}

void table_copy_bind(const struct table_copy *copy, sqlite3_stmt *statement)
{
	const struct table *table = copy->table;
	int count = sqlite3_bind_parameter_count(statement);
	for (int i = 0; i < count; i++) {
		int column = i - !table->without_id;
		const struct table *owner = column < 0 ? table : table->columns[column].references;
		sqlite3_value *value = sqlite3_column_value(copy->row, i);
		if (!owner || sqlite3_value_type(value) != SQLITE_INTEGER) {
			if (sqlite3_bind_value(statement, i + 1, value) == SQLITE_NOMEM)
				mem_exhausted();
			continue;
		}
		const struct id_translation *ids = &copy->databases->ids[table_id_of(owner)];
		uint64_t id = sqlite3_value_int64(value);
		sqlite3_bind_int64(statement, i + 1,
				   id < ids->matched.count ? ids->matched.items[id]
							   : (int64_t)id + ids->shift);
	}
}

struct error *table_copy_all(const struct database_copy *databases, const struct table *table,
			     const char *name)
{
	CLEANUP(table_copy_deinit) struct table_copy copy = { 0 };
	struct error *err = table_copy_init(&copy, databases, table, name);
	while (!err && query_step(copy.row, &err)) {
		table_copy_bind(&copy, copy.insert);
		query_step(copy.insert, &err);
		sqlite3_reset(copy.insert);
	}
	return err;
}
