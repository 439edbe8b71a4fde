/**
 * @file
 * xrep check: reads all of each input, and says where it is damaged.
 */
#include "analyze/report.h"
#include "base/text.h"
#include "format/input_list.h"
#include "format/open.h"
#include "profile/select/reading.h"
#include "profile/tables/stored.h"

static void add_finding(struct result *findings, const char *input, const char *state,
			const char *detail)
{
	AUTO_BUFFER name = { 0 };
	AUTO_BUFFER text = { 0 };
	text_add_utf8(&name, input, strlen(input));
	text_add_utf8(&text, detail, strlen(detail));
	RESULT_ADD(findings, value_text(buffer_text(&name)), value_text(state),
		   value_text(buffer_text(&text)));
}

static struct error *check_trace(struct analysis *analysis, struct input *input,
				 struct result *findings)
{
	const char *name = input->name;
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	TRY(trace_from_input(input, &trace));
	// Reading it into a profile also finds records that are whole but make no sense.
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	const struct profile_options options = { 0 };
	profile_read_trace(&profile, trace,
			   &(struct reading_config){ .options = &options,
						     .naming = NAME_NOTHING,
						     .progress = progress_show });
	progress_clear();

	vector_for_each(damage, &trace->damage)
		add_finding(findings, name, "damaged", *damage);
	AUTO_BUFFER text = { 0 };
	if (trace->damage_untold) {
		buffer_printf(&text, "and %zu more", trace->damage_untold);
		add_finding(findings, name, "damaged", buffer_text(&text));
		text.size = 0;
	}
	uint64_t records = 0;
	vector_for_each(count, &profile.record_counts)
		records += count->count;
	text_add_count(&text, records);
	buffer_add_text(&text, " records");
	add_finding(findings, name, trace->damage.count ? "readable" : "sound", buffer_text(&text));
	notes_add_caveats(&analysis->notes, &profile);
	return NULL;
}

static struct error *check_database(struct analysis *analysis, const struct input *input,
				    struct result *findings)
{
	CLEANUP(sqlite3_close_at) sqlite3 *db = NULL;
	TRY(stored_open(input, &db));
	size_t rows_before = result_rows(findings);
	AUTO_RESULT faults = { 0 };
	struct error *err = query_run(db, "PRAGMA main.integrity_check", &faults);
	for (size_t i = 0; i < result_rows(&faults); i++) {
		AUTO_FREE char *lines =
			mem_strdup(result_text(&faults, i, "integrity_check") ?: "");
		for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
			if (strcmp(line, "ok") != 0 && !text_starts_with(line, "***"))
				add_finding(findings, input->name, "damaged", line);
	}
	if (err)
		add_finding(findings, input->name, "damaged", err->message);
	error_destroy(err);
	if (result_rows(findings) > rows_before) {
		notes_add_damage(&analysis->notes, input->name,
				 "it fails SQLite's integrity check");
		return NULL;
	}
	add_finding(findings, input->name, "sound", "it passes SQLite's integrity check");
	return notes_add_stored_caveats(&analysis->notes, db);
}

static struct error *run(struct analysis *analysis, UNUSED const char *sql)
{
	AUTO_RESULT findings = { 0 };
	RESULT_ADD_COLUMNS(&findings, "input", "state", "detail");
	struct error *first_failure = NULL;
	CLEANUP(input_list_deinit) struct input_list list = { 0 };
	TRY(input_list_init(&list, analysis->inputs.items, analysis->inputs.count));
	vector_for_each(listed, &list.all) {
		CLEANUP(input_deinit) struct input input = { 0 };
		struct error *err = input_open_listed(&input, listed);
		if (!err && input.kind == INPUT_DATABASE)
			err = error_prefix(check_database(analysis, &input, &findings), "%s",
					   input.name);
		else if (!err)
			err = check_trace(analysis, &input, &findings);
		if (err && list.all.count > 1)
			add_finding(&findings, listed->name, "unreadable", err->message);
		first_failure = error_first(first_failure, err);
	}
	analysis->output.style.width = 0; // an offset must not be cut
	if (result_rows(&findings))
		output_result(&analysis->output, &findings, analysis->options.limit);
	return first_failure;
}

const struct report check_report = {
	.name = "check",
	.summary = "verify a file, and locate any damage",
	.run = run,
};
