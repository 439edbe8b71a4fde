#include "analyze/reports/dump_database.h"

#include "base/text.h"
#include "kernel/record_fields.h"

EMBED(dump_database_sql, "analyze/reports/dump_database.sql");

static void add_side_table(struct buffer *sql, const struct table *table, const char *label)
{
	AUTO_BUFFER fields = { 0 };
	for (uint32_t i = RECORD_LEADING_COLUMNS; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		sql_template_fill_part(&fields, dump_database_sql, "field",
				       SQL_SETTINGS({ "column", column->name },
						    { "format", column->hex ? "0x%x" : "%s" }));
	}
	sql_template_fill_part(sql, dump_database_sql, "side_table",
			       SQL_SETTINGS({ "table", table->name }, { "label", label },
					    { "fields", buffer_text(&fields) }));
	buffer_add_byte(sql, '\n');
}

static void write_query(struct buffer *sql, uint32_t limit)
{
	AUTO_BUFFER side_tables = { 0 };
	bool added[TABLE_COUNT + 1] = { [TABLE_COUNT] = true };
	for (uint32_t type = 0; type <= RECORD_AUXTRACE; type++) {
		enum table_id id = record_fields_table(type);
		if (!added[id])
			add_side_table(&side_tables, &schema_tables[id],
				       record_type_name(type) ?: "UNKNOWN");
		added[id] = true;
	}
	AUTO_FREE char *rows = mem_printf("%lld", limit ? (long long)limit : -1);
	sql_template_fill(
		sql, dump_database_sql,
		SQL_SETTINGS({ "side_tables", buffer_text(&side_tables) }, { "limit", rows }));
}

struct error *dump_database(struct analysis *analysis, char *path)
{
	AUTO_BUFFER sql = { 0 };
	write_query(&sql, analysis->options.limit);
	CLEANUP(database_deinit) struct database database = { 0 };
	TRY(analysis_open(analysis, &database, &path, 1, buffer_text(&sql)));
	AUTO_STATEMENT *rows = NULL;
	TRY(error_prefix(query_prepare(database.db, buffer_text(&sql), &rows), "%s", path));
	struct stream *stream = &analysis->output.stream;
	struct error *err = NULL;
	while (!stream_failed(stream) && query_step(rows, &err)) {
		dump_add_time(&stream->buffer, sqlite3_column_int64(rows, 0));
		text_add_printable(&stream->buffer,
				   (const char *)sqlite3_column_text(rows, 3) ?: "");
		buffer_add_byte(&stream->buffer, '\n');
		stream_drain(stream);
	}
	return error_prefix(err, "%s", path);
}
