/**
 * @file
 * xrep waits: where threads blocked.
 */
#include "analyze/report.h"

const struct report waits_report = {
	.name = "waits",
	.summary = "where threads blocked, and for how long (xrec --off-cpu)",
	.examples = "  xrep waits                  the longest waits, by the code that waited\n"
		    "  xrep waits --comm worker    of some threads only\n",
	.sql = "WITH RECURSIVE\n"
	       "totals AS (\n"
	       "  SELECT thread_id, stack_id, count(*) AS waits, total(duration) AS off_cpu,\n"
	       "    sum(runnable) AS runnable, max(duration) AS longest, sum(NOT finished) AS unfinished\n"
	       "  FROM waits WHERE NOT preempted GROUP BY 1, 2),\n"
	       "nodes AS NOT MATERIALIZED (\n"
	       "  SELECT stacks.id, parent_id, depth, " SQL_FUNCTION_LABEL " AS label,\n"
	       "    coalesce(frames.address < 0 OR dsos.name GLOB 'libc[.-]*'\n"
	       "      OR dsos.name GLOB 'libpthread[.-]*' OR dsos.name GLOB 'libstdc++.*'\n"
	       "      OR symbols.name GLOB 'std::*' OR symbols.name GLOB '__*', 0) AS is_system\n"
	       "  FROM stacks JOIN frames ON frames.id = stacks.frame_id\n"
	       "  LEFT JOIN symbols ON symbols.id = frames.symbol_id\n"
	       "  LEFT JOIN dsos ON dsos.id = frames.dso_id),\n"
	       "-- Outward through the system's code to the call that the program made, then four more.\n"
	       "walk (stack_id, next_id, depth, call, callers, taken) AS (\n"
	       "  SELECT DISTINCT stack_id, stack_id, 1e9, NULL, NULL, 0 FROM totals\n"
	       "  UNION ALL\n"
	       "  SELECT stack_id, parent_id, nodes.depth, iif(is_system AND NOT taken, label, call),\n"
	       "    iif(is_system AND NOT taken, NULL, coalesce(callers || ' < ', '') || label),\n"
	       "    taken + (taken OR NOT is_system)\n"
	       "  FROM walk JOIN nodes ON nodes.id = next_id\n"
	       "  WHERE taken < 4 AND nodes.depth < walk.depth),\n"
	       "places AS (SELECT stack_id, min(depth), call, callers FROM walk GROUP BY 1)\n"
	       "SELECT round(100 * sum(off_cpu) / (SELECT sum(off_cpu) FROM totals), 4) AS share_percent,\n"
	       "  CAST(sum(off_cpu) - total(runnable) AS INTEGER) AS blocked_ns,\n"
	       "  sum(runnable) AS runnable_ns, sum(waits) AS waits,\n"
	       "  max(longest) AS longest_ns, nullif(sum(unfinished), 0) AS unfinished,\n"
	       "  threads.name AS comm, call, callers\n"
	       "FROM totals JOIN threads ON threads.id = thread_id LEFT JOIN places USING (stack_id)\n"
	       "GROUP BY comm, call, callers\n"
	       "ORDER BY sum(off_cpu) DESC, comm, call, callers",
	.dispensable = "waits longest_ns unfinished",
	.if_empty = "no thread was seen to block; record with xrec --off-cpu",
	.terminal_rows = 25,
};
