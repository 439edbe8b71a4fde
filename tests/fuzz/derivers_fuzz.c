/**
 * @file
 * Derives the spans of a scripted trace under a selection by three routes, which must agree:
 * directly, from its whole database, and from the selection saved as a trace.
 *
 *	u8 options[4]; the script
 */
#include "profile/tables/sqlite_connection.h"
#include "profile/tables/stored.h"
#include "tests/support/fuzzed_conversion.h"
#include "tests/support/scripted_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char summary_sql[] =
	"SELECT 'samples', count(*), total(time), total(period) FROM samples;"
	"SELECT 'waits', count(*), total(start_time), total(duration), total(finished) FROM waits;"
	"SELECT 'runs', count(*), total(start_time), total(duration) FROM runs;"
	"SELECT 'syscalls', count(*), total(start_time), total(duration) FROM syscalls;"
	"SELECT 'calls', count(*), total(call_time), total(return_time), count(parent_id) FROM calls;"
	"SELECT 'counters', count(*), total(value) FROM counters;";

static const char faults_sql[] =
	"SELECT 'a dangling id in ' || \"table\" FROM pragma_foreign_key_check;"
	"SELECT 'a negative wait' FROM waits WHERE duration < 0;"
	"SELECT 'a negative run' FROM runs WHERE duration < 0;"
	"SELECT 'a negative system call' FROM syscalls WHERE duration < 0;"
	"SELECT 'a negative call' FROM calls WHERE return_time < call_time;";

static int add_row(void *text, int count, char **values, UNUSED char **names)
{
	for (int i = 0; i < count; i++)
		buffer_printf(text, "%s%c", values[i], i + 1 < count ? ' ' : '\n');
	return 0;
}

static char *ask(sqlite3 *db, const char *sql)
{
	struct buffer text = { 0 };
	fuzzed_require(sqlite3_exec(db, sql, add_row, &text, NULL) ? sqlite_error(db) : NULL);
	return buffer_take_text(&text);
}

static struct error *summarize(const struct buffer *input, const struct profile_options *options,
			       char **summary)
{
	AUTO_BUFFER bytes = { 0 };
	TRY(fuzzed_convert(buffer_span(input), options, "sqlite", &bytes));
	CLEANUP(sqlite3_close_at) sqlite3 *db = fuzzed_database_open(buffer_span(&bytes));
	AUTO_FREE char *faults = ask(db, faults_sql);
	fuzzed_require(*faults ? error_new(ERR_CORRUPT, "%s", faults) : NULL);
	*summary = ask(db, summary_sql);
	return NULL;
}

/** Converts the trace to `format` under the first options, and reads that under the second. */
static void compare_route(const struct buffer *trace, const char *format,
			  const struct profile_options *first, const struct profile_options *second,
			  const char *expected)
{
	AUTO_BUFFER between = { 0 };
	AUTO_FREE char *summary = NULL;
	fuzzed_require(fuzzed_convert(buffer_span(trace), first, format, &between));
	fuzzed_require(summarize(&between, second, &summary));
	if (strcmp(summary, expected) != 0)
		fuzzed_require(error_new(ERR_CORRUPT, "directly:\n%sthrough %s:\n%s", expected,
					 format, summary));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct profile_options everything;
	struct cursor c = cursor_of(data, size, false);
	CLEANUP(profile_options_deinit) struct profile_options options = { 0 };
	fuzzed_options_read(&c, &options);
	AUTO_BUFFER trace = { 0 };
	scripted_trace_build(c, SCRIPT_SOUND, &trace);

	AUTO_FREE char *expected = NULL;
	CLEANUP(error_destroy_at) struct error *err = summarize(&trace, &options, &expected);
	if (err && err->kind == ERR_USAGE) // the trace lacks the event
		return 0;
	fuzzed_require(err);
	compare_route(&trace, "sqlite", &everything, &options, expected);
	compare_route(&trace, "xtr", &options, &everything, expected);
	return 0;
}
