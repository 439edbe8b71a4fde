/**
 * @file
 * What a report is, and one run of it.
 *
 * A report is a file in reports/ that defines `const struct report NAME_report`, its SQL in a file
 * beside that (sql_template.h), and one row in reports.c. The simplest gives only its SQL, whose
 * column names say how to show them (cell.h). Once filled in, the SQL must run as it is in the
 * sqlite3 shell, since --show-sql prints it.
 */
#pragma once

#include "analyze/database.h"
#include "analyze/group_keys.h"
#include "analyze/show/output.h"

struct report_options {
	enum output_format format;
	uint32_t limit; // of rows; 0 for all
	bool show_sql;
	struct profile_options profile;
};

struct analysis {
	const struct report *report;
	struct report_options options;
	const void *own_options; // the structure that the report's own options fill
	const char *operand;
	cli_words inputs; // at least one, once the SQL is written

	struct output output;
	struct database database;
	struct notes notes;
	bool found_regression;
	bool wants_host; // the column `host`, even if there is only one
};

/** For the `recording` of a report that is made of context switches. */
#define SQL_SWITCHES_RECORDED "SELECT 1 FROM events WHERE name IN ('off-cpu', 'dummy/switches/')"

/** For that of one that is made of parts of samples. Without any, there is no telling. */
#define SQL_NO_SAMPLES "SELECT 1 WHERE NOT EXISTS (SELECT * FROM events WHERE samples)"

struct report {
	const char *name;
	const char *summary;
	const char *operand;  // such as "FUNCTION", if one comes ahead of the inputs
	const char *inputs;   // for the usage line, if not "[INPUT...]"
	const char *examples; // indented lines

	const struct cli_option *options; // or NULL
	size_t options_size;		  // of their structure, which starts as zeros
	const void *defaults;		  // or as a copy of this

	/** Optional: moves the inputs that its options name to the list. Follows any parsing. */
	void (*take_inputs)(void *own_options, cli_words *inputs);

	/* Its statements: a template that needs no settings, or else written from the options. */
	const char *sql;
	struct error *(*write_sql)(struct analysis *analysis, struct buffer *sql);

	/** Optional: shows the results, one for each statement, in its own way. */
	struct error *(*show)(struct analysis *analysis, const struct result *results);
	const char *show_reads;	 // a query of any further tables that show() looks things up in
	const char *details;	 // columns that only CSV and JSON have, with spaces between them
	const char *dispensable; // those that a narrow terminal goes without
	const char *if_empty;	 // a note for when the first statement gives no rows
	struct {
		const char *query;  // gives a row if the inputs were recorded for this report
		const char *advice; // goes with `if_empty` if they were not
	} recording;
	unsigned terminal_rows; // how many a terminal gets unless -n is given; 0 for all

	/**
	 * Instead of show(): opens the inputs and does all the rest. `sql` is NULL if it has none.
	 */
	struct error *(*run)(struct analysis *analysis, const char *sql);
};

/** Runs the analysis's report, once its options, operand and inputs are set. */
MUST_CHECK struct error *analysis_run(struct analysis *analysis);

/** For run(): opens some inputs for the given statements, and passes on what they lack. */
MUST_CHECK struct error *analysis_open(struct analysis *analysis, struct database *database,
				       char *const *paths, size_t count, const char *sql);

void analysis_deinit(struct analysis *analysis);
