#include "analyze/reports/dump_database.h"

#include "base/text.h"
#include "kernel/record_fields.h"

/** Each part of the query gives a time, a rank among rows of equal time, an id and a line. */
static const char tasks_and_samples[] =
	"SELECT start_time, 0, id, printf('FORK pid=%d tid=%d', pid, tid) FROM threads\n"
	"WHERE start_time IS NOT NULL\n"
	"UNION ALL SELECT time, 1, comms.id,\n"
	"  printf('COMM pid=%d tid=%d comm=%s exec=%d', pid, tid, comm, exec)\n"
	"FROM comms JOIN threads ON threads.id = thread_id\n"
	"UNION ALL SELECT time, 2, maps.id, printf(\n"
	"  'MMAP%s start=0x%x size=0x%x file_offset=0x%x path=%s',\n"
	"  ' pid=' || pid, start, size, file_offset, path)\n"
	"FROM maps JOIN dsos ON dsos.id = dso_id LEFT JOIN processes ON processes.id = process_id\n"
	"UNION ALL SELECT time, 4, id, printf('SAMPLE%s%s%s event=%s%s period=%d%s%s%s',\n"
	"  ' cpu=' || cpu, ' pid=' || pid, ' tid=' || tid, event,\n"
	"  iif(ip IS NULL, '', printf(' ip=0x%x', ip)), period,\n"
	"  ' symbol=' || symbol, ' dso=' || dso, ' stack_id=' || stack_id)\n"
	"FROM samples_view\n"
	"UNION ALL SELECT time, 4, id, printf('LOST%s count=%d', ' cpu=' || cpu, count) FROM losses\n"
	"UNION ALL SELECT end_time, 5, id, printf('EXIT pid=%d tid=%d', pid, tid) FROM threads\n"
	"WHERE end_time IS NOT NULL\n";

static void add_side_table(struct buffer *sql, const struct table *table, const char *label)
{
	query_printf(sql,
		     "UNION ALL SELECT time, 3, own.id, printf('%s%%s%%s%%s', "
		     "' cpu=' || cpu, ' pid=' || pid, ' tid=' || tid)",
		     label);
	for (uint32_t i = RECORD_LEADING_COLUMNS; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		AUTO_FREE char *value = mem_printf("own.\"%s\"", column->name);
		query_printf(sql,
			     " || CASE typeof(%s) WHEN 'null' THEN ''"
			     " WHEN 'blob' THEN ' %s=' || lower(hex(substr(%s, 1, 64)))"
			     " ELSE printf(' %s=%s', %s) END",
			     value, column->name, value, column->name, column->hex ? "0x%x" : "%s",
			     value);
	}
	query_printf(sql, "\nFROM %s AS own LEFT JOIN threads ON threads.id = thread_id\n",
		     table->name);
}

static void write_query(struct buffer *sql, uint32_t limit)
{
	buffer_add_text(sql, tasks_and_samples);
	bool added[TABLE_COUNT + 1] = { [TABLE_COUNT] = true };
	for (uint32_t type = 0; type <= RECORD_AUXTRACE; type++) {
		enum table_id id = record_fields_table(type);
		if (!added[id])
			add_side_table(sql, &schema_tables[id],
				       record_type_name(type) ?: "UNKNOWN");
		added[id] = true;
	}
	buffer_printf(sql, "ORDER BY 1, 2, 3 LIMIT %lld", limit ? (long long)limit : -1);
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
