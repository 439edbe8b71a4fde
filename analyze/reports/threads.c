/**
 * @file
 * xrep threads: the process tree, with each thread's names, lifetime and CPU time.
 */
#include "analyze/report.h"
#include "analyze/show/outline.h"

static const char sql[] =
	"WITH tree (process_id, depth) AS (\n"
	"  SELECT id, 0 FROM processes WHERE parent_id IS NULL\n"
	"  UNION ALL\n"
	"  SELECT id, depth + 1 FROM tree JOIN processes ON parent_id = process_id\n"
	"  ORDER BY 2 DESC, 1),\n"
	"places AS (SELECT process_id, depth, row_number() OVER () AS place FROM tree),\n"
	"renames AS (\n"
	"  SELECT thread_id, comm, lag(comm) OVER (PARTITION BY thread_id ORDER BY id) AS previous\n"
	"  FROM comms),\n"
	"names AS (\n"
	"  SELECT thread_id, group_concat(comm, ' → ') AS names FROM renames\n"
	"  WHERE comm IS NOT previous GROUP BY 1),\n"
	"-- A clock's periods are CPU time. So is one tick for each sample of cycles.\n"
	"by_event AS (\n"
	"  SELECT thread_id, CASE\n"
	"    WHEN type = 1 AND config < 2 THEN sum(t.period)\n"
	"    WHEN name LIKE '%cycles%' THEN sum(t.samples) * 1000000000 / frequency END AS ns,\n"
	"    iif(type = 1, event_id, 0) AS source -- each kind of core has a cycles event\n"
	"  FROM stack_totals AS t\n"
	"  JOIN events ON events.id = event_id JOIN comms ON comms.id = comm_id\n"
	"  GROUP BY thread_id, event_id),\n"
	"sampled AS (\n"
	"  SELECT thread_id, max(ns) AS ns\n"
	"  FROM (SELECT thread_id, sum(ns) AS ns FROM by_event GROUP BY thread_id, source) GROUP BY 1)\n"
	"SELECT threads.pid, threads.tid,\n"
	"  depth + (row_number() OVER family > 1) AS depth,\n"
	"  threads.start_time - beginning AS start_ns,\n"
	"  coalesce(threads.end_time, max(traces.last_time, coalesce(threads.start_time, 0)))\n"
	"    - coalesce(threads.start_time, beginning) AS lifetime_ns,\n"
	"  threads.end_time NOT NULL AS exited,\n"
	"  coalesce(thread_times.running, sampled.ns) AS cpu_time_ns,\n"
	"  threads.samples, coalesce(names, threads.name) AS names\n"
	"FROM places\n"
	"JOIN threads USING (process_id)\n"
	"JOIN processes ON processes.id = places.process_id\n"
	"JOIN traces ON traces.id = processes.trace_id\n"
	"JOIN (\n"
	"  SELECT trace_id, min(time) AS beginning FROM (\n"
	"    SELECT id AS trace_id, first_time AS time FROM traces\n"
	"    UNION ALL SELECT trace_id, start_time FROM processes\n"
	"    UNION ALL SELECT trace_id, time FROM comms\n"
	"      JOIN threads ON threads.id = thread_id JOIN processes ON processes.id = process_id)\n"
	"  GROUP BY 1) AS beginnings ON beginnings.trace_id = traces.id\n"
	"LEFT JOIN names ON names.thread_id = threads.id\n"
	"LEFT JOIN sampled ON sampled.thread_id = threads.id\n"
	"LEFT JOIN thread_times ON thread_times.thread_id = threads.id\n"
	"WINDOW family AS (PARTITION BY place ORDER BY threads.tid != threads.pid, threads.id)\n"
	"ORDER BY place, threads.tid != threads.pid, threads.id";

static struct error *show(struct analysis *analysis, const struct result *result)
{
	if (analysis->output.format != OUTPUT_TABLE) {
		output_result(&analysis->output, result, analysis->options.limit);
		return NULL;
	}
	AUTO_RESULT table = { 0 };
	vector_for_each(column, &result->columns)
		result_add_column(&table, *column);
	vector_for_each(value, &result->values)
		result_add(&table, *value);
	outline_draw(&table, "names", false);
	if (result_rows(&table))
		output_result(&analysis->output, &table, analysis->options.limit);
	return NULL;
}

const struct report threads_report = {
	.name = "threads",
	.summary = "the process tree, with names, lifetimes and CPU time",
	.sql = sql,
	.show = show,
	.details = "depth exited",
	.if_empty = "no thread was recorded",
};
