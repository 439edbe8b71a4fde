#include "convert/formats.h"

#include <stdio.h>

#include "base/nearest.h"
#include "base/text.h"
#include "convert/writers.h"

static const struct output_format formats[] = {
	{ "sqlite",
	  { ".db", ".sqlite", ".sqlite3" },
	  "every table, for SQL",
	  sqlite_write,
	  .kind = FORMAT_BINARY,
	  .holds = HOLDS_ALL },
	{ "json", { ".json" }, "every table, as one object", json_write, .holds = HOLDS_ALL },
	{ "jsonl",
	  { ".jsonl" },
	  "a sample, wait, call or count a line",
	  jsonl_write,
	  .holds = HOLDS_SAMPLES_AND_COUNTS,
	  .write_table = jsonl_write_table },
	{ "parquet",
	  { ".parquet" },
	  "every table, in a folder, for DuckDB and Spark",
	  parquet_write,
	  .kind = FORMAT_BINARY,
	  .holds = HOLDS_ALL,
	  .write_table = parquet_write_table,
	  .owns_file = parquet_owns_file },
	{ "csv", { ".csv" }, "the table or view of --table", .write_table = csv_write_table },
	{ "folded",
	  { ".folded" },
	  "a stack a line, for flame graph tools",
	  folded_write,
	  .without_lines = true },
	{ "html",
	  { ".html", ".htm" },
	  "one page: flame graph, timeline, functions",
	  html_write,
	  .without_lines = true },
	{ "svg", { ".svg" }, "a flame graph for a document", svg_write, .without_lines = true },
	{ "pprof",
	  { ".pb.gz", ".pprof" },
	  "for go tool pprof",
	  pprof_write,
	  COMPRESS_GZIP,
	  FORMAT_BINARY },
	{ "firefox", { NULL }, "for the Firefox Profiler", firefox_write },
	{ "trace-event",
	  { NULL },
	  "for Perfetto's UI and speedscope",
	  trace_event_write,
	  .without_lines = true },
	{ "xtr",
	  { ".xtr" },
	  "a small trace that carries its names",
	  xtr_write,
	  .kind = FORMAT_TRACE,
	  .holds = HOLDS_ALL },
	{ "perf",
	  { ".data" },
	  "perf.data, for perf, samply and hotspot",
	  perf_write,
	  .kind = FORMAT_TRACE,
	  .holds = HOLDS_ALL },
	{ "perf-script",
	  { NULL },
	  "the text of perf script",
	  perf_script_write,
	  .without_lines = true },
	{ "perf-json",
	  { NULL },
	  "the JSON of perf data convert",
	  perf_json_write,
	  .without_lines = true },
	{ "perf-db",
	  { NULL },
	  "the tables of perf's export-to-sqlite.py",
	  perf_db_write,
	  .kind = FORMAT_BINARY },
};

static const struct {
	const char *ending;
	enum compression compression;
} compressed[] = { { ".gz", COMPRESS_GZIP }, { ".zst", COMPRESS_ZSTD } };

static bool ends_in(const char *path, size_t length, const char *ending)
{
	size_t wanted = strlen(ending);
	return length >= wanted && !strncasecmp(path + length - wanted, ending, wanted);
}

static bool has_ending(const struct output_format *format, const char *path, size_t length)
{
	for (const char *const *ending = format->endings; *ending; ending++)
		if (ends_in(path, length, *ending))
			return true;
	return false;
}

static struct error *no_such_format(const char *name, const char *path)
{
	if (!name)
		return error_hint(
			error_new(ERR_USAGE, "cannot tell the format from the name '%s'", path),
			"add --to FORMAT, or use an ending that 'xconv --help' lists");
	struct nearest nearest = { .wanted = name };
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		nearest_offer(&nearest, formats[i].name);
	struct error *err = error_new(ERR_USAGE, "--to: no format is named '%s'", name);
	return nearest_hint(&nearest, error_hint(err, "'xconv --help' lists the formats"));
}

struct error *output_format_pick(const char *name, const char *path, struct output_format *format)
{
	size_t length = strlen(path), plain_length = length;
	enum compression compression = COMPRESS_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(compressed); i++) {
		if (ends_in(path, length, compressed[i].ending)) {
			plain_length -= strlen(compressed[i].ending);
			compression = compressed[i].compression;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		*format = formats[i];
		bool is_text = format->kind == FORMAT_TEXT;
		if (is_text)
			format->compression = compression;
		if (name ? !strcmp(name, format->name)
			 : has_ending(format, path, is_text ? plain_length : length))
			return NULL;
	}
	return no_such_format(name, path);
}

struct error *output_format_fit(struct output_format *format, const struct convert_options *options)
{
	if (options->table) {
		if (!format->write_table)
			return error_new(ERR_USAGE, "--table is for parquet, csv and jsonl, not %s",
					 format->name);
		format->write = format->write_table;
		format->holds = HOLDS_ALL;
		format->owns_file = NULL;
		return NULL;
	}
	if (!format->write)
		return error_hint(error_new(ERR_USAGE, "%s holds one table", format->name),
				  "add --table NAME, such as --table samples_view");
	const char *path = options->output;
	if (format->owns_file && (!strcmp(path, "-") || has_ending(format, path, strlen(path))))
		return error_hint(error_new(ERR_USAGE, "a %s file holds one table", format->name),
				  "add --table NAME, or write them all with --to %s -o FOLDER/",
				  format->name);
	return NULL;
}

const struct output_format *output_format_at(size_t index)
{
	return index < ARRAY_SIZE(formats) ? &formats[index] : NULL;
}

void output_formats_print(void)
{
	puts("\nFormats, and the names that imply them (add .gz or .zst to compress text):");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		int width = printf("  %-12s", formats[i].name);
		for (const char *const *ending = formats[i].endings; *ending; ending++)
			width += printf(" %s", *ending);
		printf("%*s%s\n", 37 - width, "", formats[i].help);
	}
}
