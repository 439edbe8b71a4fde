#include "analyze/notes.h"

#include "base/text.h"
#include "profile/tables/stored.h"

void notes_add(struct notes *notes, const char *format, ...)
{
	vector_push(&notes->lines, FORMAT_ARGUMENTS(format));
}

void notes_add_damage(struct notes *notes, const char *input, const char *damage)
{
	notes->damaged = true;
	notes_add(notes, "%s is incomplete: %s", input, damage);
}

static void add_gaps(struct notes *notes, const char *input, const char *damage, uint64_t lost,
		     uint64_t throttles)
{
	if (damage)
		notes_add_damage(notes, input, damage);
	AUTO_BUFFER count = { 0 };
	text_add_count(&count, lost);
	if (lost)
		notes_add(notes, "%s lost %s samples or other records while it was recorded", input,
			  buffer_text(&count));
	AUTO_FREE char *throttling = throttles_describe(throttles);
	if (throttles)
		notes_add(notes, "%s %s", input, throttling);
}

static void add_debug_error(struct notes *notes, const char *path, const char *error)
{
	if (error)
		vector_push(&notes->lines, debug_error_describe(path, error));
}

void notes_add_profile_gaps(struct notes *notes, const struct profile *profile)
{
	AUTO_FREE uint64_t *lost = NEW_ARRAY(uint64_t, profile->traces.count);
	vector_for_each(loss, &profile->losses)
		lost[loss->trace_id] += loss->count;
	for (size_t id = 1; id < profile->traces.count; id++)
		add_gaps(notes, profile->traces.items[id].path, profile->traces.items[id].damage,
			 lost[id], profile_count_throttles(profile, id));
	vector_for_each(dso, &profile->dsos)
		add_debug_error(notes, dso->path, dso->debug_error);
}

struct error *notes_add_stored_gaps(struct notes *notes, sqlite3 *db)
{
	AUTO_RESULT traces = { 0 };
	TRY(query_run(
		db,
		"SELECT path, damage, lost, throttles FROM traces LEFT JOIN"
		" (SELECT trace_id AS id, sum(count) AS lost FROM losses GROUP BY 1) USING (id)"
		" LEFT JOIN (SELECT trace_id AS id, sum(count) AS throttles FROM record_counts"
		" WHERE type = 'THROTTLE' GROUP BY 1) USING (id)",
		&traces));
	for (size_t i = 0; i < result_rows(&traces); i++)
		add_gaps(notes, result_text(&traces, i, "path") ?: "",
			 result_text(&traces, i, "damage"), result_int(&traces, i, "lost"),
			 result_int(&traces, i, "throttles"));
	if (!stored_is_current(db))
		return NULL;
	AUTO_RESULT dsos = { 0 };
	TRY(query_run(db, "SELECT path, debug_error FROM dsos WHERE debug_error NOT NULL", &dsos));
	for (size_t i = 0; i < result_rows(&dsos); i++)
		add_debug_error(notes, result_text(&dsos, i, "path") ?: "",
				result_text(&dsos, i, "debug_error"));
	return NULL;
}

void notes_deinit(struct notes *notes)
{
	vector_for_each(line, &notes->lines)
		free(*line);
	vector_deinit(&notes->lines);
}
