#include "analyze/reports/function_operand.h"

#include "base/nearest.h"
#include "base/text.h"
#include "convert/short_name.h"

EMBED(function_operand_sql, "analyze/reports/function_operand.sql");

enum {
	MOST_INTRODUCED = 5
};

/** For GLOB. A star stands for any text, and so does the ellipsis of a name that a table cut. */
static void add_pattern(struct buffer *out, const char *name)
{
	for (const char *at = name; *at; at++) {
		if (text_starts_with(at, ELLIPSIS)) {
			buffer_add_byte(out, '*');
			at += strlen(ELLIPSIS) - 1;
		} else {
			buffer_printf(out, strchr("[?", *at) ? "[%c]" : "%c", *at);
		}
	}
}

struct error *function_operand_fill(const struct analysis *analysis, struct buffer *sql,
				    const char *template)
{
	const char *name = analysis->operand;
	if (!name)
		return error_hint(
			error_new(ERR_USAGE, "%s needs a function", analysis->report->name),
			"'xrep top' lists them");
	AUTO_BUFFER glob = { 0 };
	AUTO_BUFFER function = { 0 };
	AUTO_BUFFER pattern = { 0 };
	add_pattern(&glob, name);
	query_printf(&function, "%Q", name);
	query_printf(&pattern, "%Q", buffer_text(&glob));
	sql_template_fill(sql, template,
			  SQL_SETTINGS({ "function", buffer_text(&function) },
				       { "pattern", buffer_text(&pattern) },
				       { "report", analysis->report->name }));
	return NULL;
}

static struct error *no_such_function(sqlite3 *db, const char *name)
{
	AUTO_BUFFER sql = { 0 };
	sql_template_fill_part(&sql, function_operand_sql, "all_names", NULL);
	AUTO_RESULT names = { 0 };
	TRY(query_run(db, buffer_text(&sql), &names));
	struct nearest nearest = { .wanted = name };
	AUTO_BUFFER brief = { 0 };
	for (size_t i = 0; i < result_rows(&names); i++) {
		brief.size = 0;
		short_name_add_levels(&brief, result_text(&names, i, "symbol") ?: "", 0);
		nearest_offer(&nearest, buffer_text(&brief));
	}
	struct error *err = error_new(ERR_USAGE, "no sample has a function named '%s'", name);
	return nearest_hint(&nearest, error_hint(err, "'xrep top' lists the functions"));
}

struct error *function_operand_introduce(struct analysis *analysis)
{
	AUTO_BUFFER sql = { 0 };
	TRY(function_operand_fill(analysis, &sql, function_operand_sql));
	AUTO_RESULT found = { 0 };
	TRY(query_run(analysis->database.db, buffer_text(&sql), &found));
	if (!result_rows(&found))
		return no_such_function(analysis->database.db, analysis->operand);
	struct output *output = &analysis->output;
	if (output->format == OUTPUT_TABLE)
		output_result(output, &found, MIN(analysis->options.limit, MOST_INTRODUCED));
	return NULL;
}
