/**
 * @file
 * xrep counters: how many of each event, with rates and the usual ratios.
 */
#include "analyze/report.h"

struct split {
	const char *name;
	const char *part;    // tells parts apart, given a row of `counters`
	const char *columns; // that name a part, each with a comma
};

static const struct split splits[] = {
	{ "event", "0", "" },
	{ "time", "time - (SELECT min(time - duration) FROM counters)", "t.part AS time_ns, " },
	{ "cpu", "cpu", "t.part AS cpu, " },
	{ "thread", "thread_id",
	  "(SELECT tid FROM threads WHERE id = t.part) AS tid,\n"
	  "  (SELECT name FROM threads WHERE id = t.part) AS comm, " },
};

CLI_DEFINE_CHOICE_PARSER(parse_split, splits)

static const struct cli_option options[] = {
	{ "by", 0, "WHAT", parse_split, 0, "event (the default), time, cpu or thread" },
	{ 0 },
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	const struct split *by = &splits[*(const size_t *)analysis->own_options];
	analysis->output.style.without_bar = "counted_percent";
	buffer_printf(
		sql,
		"WITH series AS (\n"
		"  SELECT %s AS part, event_id, unit, total(duration) AS elapsed,\n"
		"    total(enabled) AS enabled, total(running) AS running,\n"
		"    -- An event that had a counter only part of the time is scaled up to the whole.\n"
		"    total(value * scale) * coalesce(total(enabled) / total(running), 1) AS amount\n"
		"  FROM counters GROUP BY part, event_id, cpu, thread_id),\n"
		"-- The kinds of core are one event. Of one that was counted twice, the nth joins the nth.\n"
		"kinds AS (\n"
		"  SELECT e.id, e.trace_id, e.label AS name, e.type, e.config, leader.label AS leader,\n"
		"    row_number() OVER (PARTITION BY e.trace_id, e.name, leader.name ORDER BY e.id) AS nth\n"
		"  FROM events AS e LEFT JOIN events AS leader ON leader.id = e.leader_id),\n"
		"t AS (\n"
		"  SELECT part, min(id) AS id, trace_id, name, type, unit, max(elapsed) AS elapsed,\n"
		"    iif(total(enabled) AND NOT total(running), NULL, total(amount)) AS amount,\n"
		"    100 * total(running) / total(enabled) AS counted,\n"
		"    iif(rtrim(name, 'ukh') GLOB '*[:/]', substr(name, length(rtrim(name, 'ukh')) + 1), '')\n"
		"      AS levels, group_concat(DISTINCT iif(type IN (0, 3), config >> 32, 0)) AS pmu,\n"
		"    config & 0xffffffff AS code\n"
		"  FROM series JOIN kinds ON id = event_id GROUP BY part, trace_id, name, leader, nth),\n"
		"-- An event, by its type and code, and the event to divide it by.\n"
		"ratios (type, code, base_type, base_code, factor, meaning) AS (\n"
		"  VALUES (0, 0, 0, 1, 1, 'cycles per instruction'), (0, 1, 0, 0, 1, 'instructions per cycle'),\n"
		"    (0, 3, 0, 2, 100, '%% of cache references'), (0, 5, 0, 4, 100, '%% of branches'),\n"
		"    (0, 7, 0, 0, 100, '%% of cycles'), (0, 8, 0, 0, 100, '%% of cycles')\n"
		"  UNION SELECT 3, code, 3, code - 0x10000, 100, '%% of accesses' FROM t WHERE type = 3),\n"
		"quotients AS (\n"
		"  SELECT t.part, t.id, min(base.id), factor * t.amount / base.amount AS ratio, meaning\n"
		"  FROM t JOIN ratios USING (type, code) JOIN t AS base\n"
		"    ON (base.trace_id, base.type, base.code, base.pmu, base.levels)\n"
		"      = (t.trace_id, base_type, base_code, t.pmu, t.levels) AND base.part IS t.part\n"
		"  GROUP BY 1, 2\n"
		"  UNION ALL\n"
		"  SELECT part, id, id, amount / elapsed, 'CPUs' FROM t WHERE unit = 'nanoseconds')\n"
		"SELECT %st.name AS event,\n"
		"  iif(unit IN ('events', 'nanoseconds'), CAST(round(amount) AS INTEGER), amount) AS count,\n"
		"  nullif(unit, 'events') AS unit,\n"
		"  iif(unit = 'nanoseconds', NULL, round(amount * 1e9 / elapsed, 4)) AS per_second,\n"
		"  round(ratio, 4) AS ratio, meaning, round(counted, 2) AS counted_percent,\n"
		"  CAST(elapsed AS INTEGER) AS elapsed_ns\n"
		"FROM t LEFT JOIN quotients ON quotients.id = t.id AND quotients.part IS t.part\n"
		"ORDER BY t.part, t.id",
		by->part, by->columns);
	return NULL;
}

const struct report counters_report = {
	.name = "counters",
	.summary = "counts, rates and ratios of events (xrec --stat)",
	.examples = "  xrep counters               totals, scaled for multiplexing\n"
		    "  xrep counters --by time     each interval of xrec --stat -I\n",
	.options = options,
	.options_size = sizeof(size_t),
	.write_sql = write_sql,
	.dispensable = "unit elapsed_ns",
	.if_empty = "nothing was counted; record with xrec --stat",
};
