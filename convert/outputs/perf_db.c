/**
 * @file
 * The database of perf's export-to-sqlite.py. Ours is made first, in a scratch file, and SQL turns
 * it into that.
 */
#include "convert/outputs/sqlite.h"
#include "convert/writers.h"

EMBED(perf_db_schema, "convert/outputs/perf_db_schema.sql");
EMBED(perf_db_rows, "convert/outputs/perf_db_rows.sql");

static bool is_needed(UNUSED void *context, const struct table *table)
{
	static const enum table_id needed[] = { TABLE_TRACES,	      TABLE_EVENTS,
						TABLE_PROCESSES,      TABLE_THREADS,
						TABLE_COMMS,	      TABLE_DSOS,
						TABLE_SYMBOLS,	      TABLE_FRAMES,
						TABLE_STACKS,	      TABLE_SAMPLES,
						TABLE_STACK_TOTALS,   TABLE_MEMORY_ACCESSES,
						TABLE_SAMPLE_DETAILS, TABLE_CONTEXT_SWITCHES };
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (table == &schema_tables[needed[i]])
			return true;
	return false;
}

/** number_path(parent, symbol, ip): counts distinct paths from 1, which recursive SQL cannot. */
static void number_path(sqlite3_context *call, UNUSED int count, sqlite3_value **arguments)
{
	struct hash_map *numbers = sqlite3_user_data(call);
	int64_t path[3];
	for (size_t i = 0; i < ARRAY_SIZE(path); i++)
		path[i] = sqlite3_value_int64(arguments[i]);
	struct hash_key key = hash_key_of(path, sizeof(path));
	uint32_t *number = hash_map_slot(numbers, key.wide, key.narrow);
	*number = *number ?: numbers->count;
	sqlite3_result_int64(call, *number);
}

static int note_row(void *seen, UNUSED int count, UNUSED char **values, UNUSED char **names)
{
	*(bool *)seen = true;
	return 0;
}

static struct error *export(sqlite3 *ours, const char *path)
{
	AUTO_HASH_MAP numbers = { 0 };
	if (sqlite3_create_function(ours, "number_path", 3, SQLITE_UTF8, &numbers, number_path,
				    NULL, NULL))
		return sqlite_error(ours);
	char *start = mem_check(sqlite3_mprintf("ATTACH %Q AS perf; PRAGMA journal_mode = OFF;"
						"PRAGMA perf.synchronous = OFF; BEGIN",
						path));
	struct error *err = sqlite_run(ours, start);
	sqlite3_free(start);
	TRY(err);
	TRY(sqlite_run(ours, perf_db_schema));
	TRY(sqlite_run(ours, perf_db_rows));
	// The viewer offers a report wherever its table exists.
	bool has_switches = false;
	if (sqlite3_exec(ours, "SELECT 1 FROM perf.context_switches LIMIT 1", note_row,
			 &has_switches, NULL))
		return sqlite_error(ours);
	if (!has_switches)
		TRY(sqlite_run(
			ours,
			"DROP VIEW perf.context_switches_view; DROP TABLE perf.context_switches"));
	return sqlite_run(ours, "COMMIT");
}

static struct error *read_into(struct conversion *c, sqlite3 *ours)
{
	TRY(sqlite_scratch_error(sqlite_create_schema(ours)));
	// perf's symbols are those of the symbol tables.
	struct convert_options options = *c->options;
	options.profile.no_inline = true;
	const struct convert_options *given = c->options;
	c->options = &options;
	struct row_sink *sink = sqlite_sink_create(ours, is_needed, NULL);
	struct error *err = conversion_fill(c, sink);
	c->options = given;
	return error_first(err, sqlite_scratch_error(sqlite_sink_finish(sink)));
}

static struct error *fill(struct conversion *c, sqlite3 *output)
{
	sqlite3 *ours = sqlite_open_scratch();
	struct error *err = read_into(c, ours);
	if (!err)
		err = error_prefix(export(ours, sqlite3_db_filename(output, "main")),
				   "cannot write %s", c->file.name);
	sqlite3_close(ours);
	return err;
}

struct error *perf_db_write(struct conversion *c)
{
	TRY(sqlite_output(c, fill));
	vector_for_each(event, &c->profile.events) {
		if (event->samples && !event->derived && event->type == PERF_TYPE_TRACEPOINT) {
			conversion_note(c, "perf's schema has no place for tracepoints, so their "
					   "samples are left out; --to sqlite keeps them");
			break;
		}
	}
	return NULL;
}
