#include "analyze/function_operand.h"

#include "analyze/by_event.h"
#include "base/nearest.h"

enum {
	MOST_INTRODUCED = 5
};

struct error *function_operand_start_sql(const struct analysis *analysis, struct buffer *sql)
{
	const char *name = analysis->operand;
	if (!name)
		return error_hint(
			error_new(ERR_USAGE, "%s needs a function", analysis->report->name),
			"'xrep top' lists them");
	query_printf(sql,
		     "WITH " SQL_WHOLE ",\n"
		     "wanted AS (\n"
		     "  SELECT id FROM symbols WHERE %Q IN (name, linkage_name)",
		     name);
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
		      "SELECT symbol FROM functions_view WHERE symbol NOT NULL"
		      " ORDER BY total_samples DESC",
		      &names));
	struct nearest nearest = { .wanted = name };
	for (size_t i = 0; i < result_rows(&names); i++)
		nearest_offer(&nearest, result_text(&names, i, "symbol") ?: "");
	struct error *err = error_new(ERR_USAGE, "no sample has a function named '%s'", name);
	return nearest_hint(&nearest, error_hint(err, "'xrep top' lists the functions"));
}

struct error *function_operand_introduce(struct analysis *analysis)
{
	AUTO_BUFFER sql = { 0 };
	TRY(function_operand_start_sql(analysis, &sql));
	buffer_add_text(
		&sql,
		"SELECT event, dsos.name AS dso, sum(total_period) / one_percent AS total,"
		" sum(self_period) / one_percent AS self, count(*) OVER (PARTITION BY event) > 1"
		" AS one_of_many, linkage_name FROM function_totals AS t"
		" JOIN events ON events.id = event_id JOIN whole ON event = events.name"
		" LEFT JOIN dsos ON dsos.id = t.dso_id LEFT JOIN symbols ON symbols.id = symbol_id"
		" WHERE coalesce(symbol_id, -t.dso_id, 0) IN wanted"
		" GROUP BY whole.id, t.dso_id, symbol_id ORDER BY whole.id, total DESC");
	AUTO_RESULT found = { 0 };
	TRY(query_run(analysis->database.db, buffer_text(&sql), &found));
	size_t rows = result_rows(&found);
	if (!rows)
		return no_such_function(analysis->database.db, analysis->operand);

	struct output *output = &analysis->output;
	output_title(output, "%s", analysis->operand);
	for (size_t i = 0; i < MIN(rows, MOST_INTRODUCED); i++) {
		const char *mangled = result_int(&found, i, "one_of_many")
					      ? result_text(&found, i, "linkage_name")
					      : NULL;
		output_remark(output, "  %.2f%% total and %.2f%% self of %s, in %s%s%s",
			      result_real(&found, i, "total"), result_real(&found, i, "self"),
			      result_text(&found, i, "event") ?: "",
			      result_text(&found, i, "dso") ?: "no binary", mangled ? " as " : "",
			      mangled ?: "");
	}
	if (rows > MOST_INTRODUCED)
		output_remark(output, "  … and %zu more", rows - MOST_INTRODUCED);
	output_end_paragraph(output);
	return NULL;
}
