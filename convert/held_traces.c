#include "convert/held_traces.h"

#include "profile/tables/sqlite_connection.h"

/*
 * Without a wall clock, a trace may have few or no times, so its totals must agree too. With one,
 * they must not be asked: a database that was of schema 1 has other samples for the same trace.
 */
#define FINGERPRINT                                                                         \
	"printf('%Q %Q %Q %Q %d', hostname, kernel, command, started_at, wall_offset)"      \
	" || iif(wall_offset NOT NULL, '', (SELECT printf(' %d %d %d', coalesce(last_time," \
	" recording_end), sum(samples), total(period)) FROM events WHERE trace_id = traces.id))"

struct error *held_traces_prepare(sqlite3 *db)
{
	return sqlite_run(db, "CREATE INDEX IF NOT EXISTS traces_by_recording"
			      " ON traces (recording, origin);"
			      "CREATE INDEX IF NOT EXISTS events_by_trace ON events (trace_id);");
}

struct error *held_stretches_load(sqlite3 *db, const char *recording, stretch_list *held)
{
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(db,
			  "SELECT recording_start, recording_end FROM traces WHERE recording = ?"
			  " ORDER BY 1",
			  &row));
	sqlite3_bind_text(row, 1, recording, -1, SQLITE_STATIC);
	struct error *err = NULL;
	while (query_step(row, &err)) {
		struct time_window next = { sqlite3_column_int64(row, 0),
					    sqlite3_column_int64(row, 1) };
		if (held->count && next.from <= vector_last(held)->to + 1)
			vector_last(held)->to = MAX(vector_last(held)->to, next.to);
		else
			vector_push(held, next);
	}
	return err;
}

bool held_stretches_cover(const stretch_list *held, struct time_window window)
{
	vector_for_each(stretch, held)
		if (stretch->from <= window.from && window.to <= stretch->to)
			return true;
	return false;
}

void held_stretches_subtract(const stretch_list *held, struct time_window trace,
			     stretch_list *missing)
{
	uint64_t from = 0;
	vector_for_each(stretch, held) {
		// Pieces that follow each other share the moment of the cut, but no record.
		if (stretch->to <= trace.from || stretch->from >= trace.to)
			continue;
		if (stretch->from > trace.from)
			vector_push(missing, (struct time_window){ from, stretch->from - 1 });
		if (stretch->to >= trace.to)
			return;
		from = stretch->to + 1;
	}
	vector_push(missing, (struct time_window){ from, UINT64_MAX });
}

struct error *held_traces_have(sqlite3 *db, sqlite3 *staged, bool *is_held)
{
	AUTO_RESULT own = { 0 };
	TRY(query_run(staged, "SELECT *, " FINGERPRINT " AS fingerprint FROM traces", &own));
	const char *recording = result_text(&own, 0, "recording");
	if (recording) {
		AUTO_FREE stretch_list held = { 0 };
		TRY(held_stretches_load(db, recording, &held));
		struct time_window times = { result_int(&own, 0, "recording_start"),
					     result_int(&own, 0, "recording_end") };
		*is_held = held_stretches_cover(&held, times) ||
			   (held.count && times.from == times.to);
		return NULL;
	}
	AUTO_BUFFER sql = { 0 };
	AUTO_RESULT found = { 0 };
	query_printf(
		&sql,
		"SELECT 1 FROM traces WHERE recording IS NULL AND origin IS nullif(%lld, 0) AND %s = %Q",
		(long long)result_int(&own, 0, "origin"), FINGERPRINT,
		result_text(&own, 0, "fingerprint"));
	TRY(query_run(db, buffer_text(&sql), &found));
	*is_held = result_rows(&found);
	return NULL;
}
