#include "analyze/function_operand.h"

#include "analyze/by_event.h"
#include "base/nearest.h"
#include "base/text.h"
#include "convert/short_name.h"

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

struct error *function_operand_start_sql(const struct analysis *analysis, struct buffer *sql)
{
	const char *name = analysis->operand;
	if (!name)
		return error_hint(
			error_new(ERR_USAGE, "%s needs a function", analysis->report->name),
			"'xrep top' lists them");
	AUTO_BUFFER pattern = { 0 };
	add_pattern(&pattern, name);
	const char *glob = buffer_text(&pattern);
	query_printf(sql,
		     "WITH " SQL_WHOLE ",\n"
		     "exact AS (SELECT id FROM symbols WHERE %Q IN (name, linkage_name)),\n"
		     "wanted AS (\n"
		     "  SELECT id FROM exact\n"
		     "  UNION SELECT id FROM symbols WHERE NOT EXISTS (SELECT * FROM exact)\n"
		     "    AND ('::' || name GLOB '*::%q' OR '::' || name GLOB '*::%q<*>')",
		     name, glob, glob);
	if (*name == '[')
		query_printf(
			sql,
			"\n  UNION SELECT -id FROM dsos WHERE %Q = '[' || trim(name, '[]') || ']'"
			"\n  UNION SELECT 0 WHERE %Q = '[unknown]'",
			name, name);
	buffer_add_text(sql, ")");
	return NULL;
}

static struct error *no_such_function(sqlite3 *db, const char *name)
{
	AUTO_RESULT names = { 0 };
	TRY(query_run(db,
		      "SELECT coalesce(symbol, '[' || trim(dso, '[]') || ']') AS symbol"
		      " FROM functions_view ORDER BY total_samples DESC",
		      &names));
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
	TRY(function_operand_start_sql(analysis, &sql));
	buffer_add_text(
		&sql,
		"SELECT iif((SELECT count(DISTINCT label) FROM events WHERE samples) > 1, event, NULL) AS event,"
		" sum(total_period) / one_percent AS total_percent,"
		" sum(self_period) / one_percent AS self_percent,"
		" " SQL_FUNCTION_LABEL " AS function, dsos.name AS dso FROM symbol_totals AS t"
		" JOIN events ON events.id = event_id JOIN whole ON event = events.label"
		" LEFT JOIN dsos ON dsos.id = t.dso_id LEFT JOIN symbols ON symbols.id = symbol_id"
		" WHERE coalesce(symbol_id, -t.dso_id, 0) IN wanted"
		" GROUP BY whole.id, t.dso_id, symbol_id ORDER BY whole.id, 2 DESC");
	AUTO_RESULT found = { 0 };
	TRY(query_run(analysis->database.db, buffer_text(&sql), &found));
	if (!result_rows(&found))
		return no_such_function(analysis->database.db, analysis->operand);
	struct output *output = &analysis->output;
	if (output->format == OUTPUT_TABLE)
		output_result(output, &found, MIN(analysis->options.limit, MOST_INTRODUCED));
	return NULL;
}
