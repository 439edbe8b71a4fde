/**
 * @file
 * xrep info: what was recorded, how good the recording is, and how to make it better.
 */
#include "analyze/by_event.h"
#include "analyze/show/cell.h"
#include "base/text.h"

enum part {
	TRACES,
	EVENTS,
	QUALITY,
	TRUNCATED,
	UNNAMED,
	UNREAD,
	PART_COUNT,
};

enum {
	WORST_BINARIES = 5
};

// A node of the call tree is a frame of each sample under it. [truncated] is no frame.
#define REAL_FRAMES "call_tree WHERE symbol_id IS NULL OR dso_id IS NOT NULL"

static const char sql[] =
	"SELECT path, command, recorder, started_at, last_time - first_time AS duration_ns,\n"
	"  hostname, arch, kernel, cpu_count,\n"
	"  (SELECT count(*) FROM processes WHERE trace_id = traces.id) AS processes,\n"
	"  (SELECT count(*) FROM threads JOIN processes ON processes.id = process_id\n"
	"    WHERE trace_id = traces.id) AS threads,\n"
	"  (SELECT coalesce(sum(samples), 0) FROM events WHERE trace_id = traces.id) AS samples,\n"
	"  (SELECT coalesce(sum(count), 0) FROM losses WHERE trace_id = traces.id) AS lost,\n"
	"  (SELECT coalesce(sum(count), 0) FROM record_counts\n"
	"    WHERE trace_id = traces.id AND type = 'THROTTLE') AS throttles,\n"
	"  gaps, late_records, complete, damage\n"
	"FROM traces;\n"
	"\n"
	"SELECT events.label AS event, sum(events.samples) AS samples, sum(events.period) AS period,\n"
	"  events.unit, leader.label AS group_leader\n"
	"FROM events LEFT JOIN events AS leader ON leader.id = events.leader_id\n"
	"-- Not the dummy event, nor those from which others are derived.\n"
	"WHERE events.samples\n"
	"  OR (events.type, events.config) IS NOT (1, 9) AND events.kind != 'helper'\n"
	"GROUP BY events.label ORDER BY min(events.id);\n"
	"\n"
	"SELECT * FROM (\n"
	"  SELECT\n"
	"    round(100 * total(samples * (NOT truncated AND reason != 'as recorded')) / sum(samples), 4)\n"
	"      AS whole_stacks_percent,\n"
	"    round(100 * total(samples * truncated) / sum(samples), 4) AS truncated_stacks_percent,\n"
	"    round(100 * total(samples * (reason = 'as recorded')) / sum(samples), 4)\n"
	"      AS unchecked_stacks_percent\n"
	"  FROM stack_ends), (\n"
	"  SELECT\n"
	"    round(100 * total(total_samples * (symbol_id NOT NULL)) / sum(total_samples), 4)\n"
	"      AS named_frames_percent,\n"
	"    round(100 * total(self_samples * (symbol_id NOT NULL)) / sum(self_samples), 4)\n"
	"      AS named_samples_percent\n"
	"  FROM " REAL_FRAMES ");\n"
	"\n"
	"SELECT round(100.0 * sum(samples) / (SELECT sum(samples) FROM stack_ends), 4) AS stacks_percent,\n"
	"  sum(samples) AS samples, reason AS cause, coalesce(dsos.path, '[unknown]') AS binary,\n"
	"  CASE reason\n"
	"    WHEN 'end of stack copy' THEN 'copy more, as with xrec --call-graph dwarf,65528, or build with -fno-omit-frame-pointer'\n"
	"    WHEN 'shortened under load' THEN 'sample less often, with xrec -F'\n"
	"    WHEN 'unmapped address' THEN 'the stack was damaged, or a mapping record was lost: try a larger xrec -m'\n"
	"    WHEN 'binary not found' THEN 'read the trace where the binary is, or point --symfs at a copy of its root'\n"
	"    WHEN 'no unwind rule' THEN 'build with -fasynchronous-unwind-tables or -fno-omit-frame-pointer'\n"
	"    WHEN 'unusable unwind rule' THEN 'assembly code needs correct .cfi directives'\n"
	"    WHEN 'depth limit' THEN 'raise FRAMES in --call-graph fp,FRAMES or the sysctl kernel.perf_event_max_stack, or use --call-graph dwarf'\n"
	"    WHEN 'unsupported architecture' THEN 'record with --call-graph fp'\n"
	"  END AS remedy\n"
	"FROM stack_ends LEFT JOIN dsos ON dsos.id = dso_id\n"
	"WHERE truncated GROUP BY reason, dso_id ORDER BY 2 DESC, 3, 4;\n"
	"\n"
	"SELECT round(100.0 * sum(total_samples) / (SELECT sum(total_samples) FROM " REAL_FRAMES
	"), 4)\n"
	"    AS frames_percent,\n"
	"  sum(total_samples) AS frames,\n"
	"  CASE WHEN dso_id IS NULL THEN 'unmapped'\n"
	"    WHEN dsos.path = '[jit]' THEN 'JIT code'\n"
	"    WHEN dsos.path LIKE '[kernel%' AND names NOT IN ('functions', 'lines') THEN 'kernel ' || names\n"
	"    WHEN names IN ('functions', 'lines') THEN 'outside any symbol' ELSE names END AS cause,\n"
	"  coalesce(dsos.path, '[unknown]') AS binary,\n"
	"  CASE WHEN dso_id IS NULL THEN 'frame pointers led astray, or a mapping record was lost: record with --call-graph dwarf'\n"
	"    WHEN dsos.path = '[jit]'\n"
	"      THEN 'have the runtime write a perf map: node --perf-basic-prof, java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit'\n"
	"    WHEN names IN ('functions', 'lines') THEN 'assembly code needs .type and .size; frame pointers may also lead astray'\n"
	"    WHEN dsos.path LIKE '[kernel%' THEN 'read the trace as root on the recorded kernel, or give its vmlinux with --debug-dir'\n"
	"    WHEN names = 'stripped' THEN 'install its debug package, or give --debug-dir DIR or --debuginfod'\n"
	"    WHEN names = 'unreadable' THEN 'read the trace as a user who may read the file, and check that it is sound'\n"
	"    ELSE 'point --symfs or --debug-dir at the build that was recorded'\n"
	"  END AS remedy\n"
	"FROM call_tree LEFT JOIN dsos ON dsos.id = dso_id\n"
	"WHERE symbol_id IS NULL GROUP BY dso_id ORDER BY 2 DESC, 4;\n"
	"\n"
	"SELECT path AS binary, debug_error AS cause,\n"
	"  (SELECT count(DISTINCT address) FROM frames WHERE dso_id = dsos.id AND line IS NULL)\n"
	"    AS addresses_without_line\n"
	"FROM dsos WHERE debug_error NOT NULL ORDER BY 3 DESC, 1";

/** A label, and those of the listed columns that are known, each with the words that follow it. */
static void show_fact(struct output *output, const struct result *result, size_t row,
		      const char *label, const char *const *columns_and_words)
{
	AUTO_BUFFER text = { 0 };
	for (const char *const *at = columns_and_words; *at; at += 2) {
		struct value value = result_get(result, row, at[0]);
		if (value.kind == VALUE_NULL || (value.kind == VALUE_REAL && !value.real))
			continue;
		buffer_add_text(&text, text.size ? ", " : "");
		cell_add(&text, value, cell_style_of(at[0]));
		buffer_add_text(&text, at[1]);
	}
	if (text.size)
		output_remark(output, "  %-10s%s", label, buffer_text(&text));
}

#define SHOW_FACT(label, ...) \
	show_fact(output, result, row, label, (const char *const[]){ __VA_ARGS__, NULL })

static void show_trace(struct output *output, const struct result *result, size_t row)
{
	output_title(output, "%s", result_text(result, row, "path") ?: "");
	SHOW_FACT("command", "command", "");
	SHOW_FACT("recorded", "started_at", "", "recorder", "");
	SHOW_FACT("machine", "hostname", "", "arch", "", "kernel", "", "cpu_count", " CPUs");
	SHOW_FACT("duration", "duration_ns", "");
	SHOW_FACT("tasks", "processes",
		  result_int(result, row, "processes") == 1 ? " process" : " processes", "threads",
		  result_int(result, row, "threads") == 1 ? " thread" : " threads");
	SHOW_FACT("samples", "samples", "", "lost", " lost");
	if (result_int(result, row, "throttles"))
		SHOW_FACT("throttled", "throttles", " times");
	if (result_int(result, row, "gaps") || result_int(result, row, "late_records"))
		SHOW_FACT("records", "gaps", " gaps in names and mappings", "late_records",
			  " late");
	SHOW_FACT("missing", "damage", "");
	output_end_paragraph(output);
}

static void show_events(struct output *output, const struct result *events)
{
	output_title(output, "Events");
	for (size_t row = 0; row < result_rows(events); row++) {
		AUTO_BUFFER amount = { 0 };
		by_event_add_amount(&amount, result_int(events, row, "samples"),
				    result_real(events, row, "period"),
				    result_text(events, row, "unit"));
		const char *leader = result_text(events, row, "group_leader");
		if (leader)
			buffer_printf(&amount, ", in the group of %s", leader);
		output_remark(output, "  %s: %s", result_text(events, row, "event") ?: "",
			      buffer_text(&amount));
	}
	output_end_paragraph(output);
}

static void show_quality(struct output *output, const struct result *result, size_t row)
{
	if (result_get(result, row, "named_frames_percent").kind == VALUE_NULL)
		return;
	output_title(output, "Quality");
	SHOW_FACT("stacks", "whole_stacks_percent", " whole", "truncated_stacks_percent",
		  " truncated", "unchecked_stacks_percent",
		  " as the kernel gave them, whole or not");
	output_remark(output, "  %-10s%.2f%% of all frames, %.2f%% of innermost frames", "named",
		      result_real(result, row, "named_frames_percent"),
		      result_real(result, row, "named_samples_percent"));
	output_end_paragraph(output);
}

static void show_faults(struct output *output, const struct result *faults, const char *title,
			size_t limit)
{
	if (!result_rows(faults))
		return;
	output_title(output, "%s", title);
	output_result(output, faults, limit);
	struct string_pool told = { 0 };
	for (size_t row = 0; row < result_rows(faults) && (!limit || row < limit); row++) {
		const char *cause = result_text(faults, row, "cause");
		const char *remedy = result_text(faults, row, "remedy");
		if (cause && remedy && !string_pool_find(&told, cause))
			output_remark(output, "→ %s: %s", string_pool_intern(&told, cause), remedy);
	}
	string_pool_deinit(&told);
}

static void show_unread(struct output *output, const struct result *unread)
{
	if (result_rows(unread))
		output_title(output, "Debug information that could not be read");
	for (size_t row = 0; row < result_rows(unread); row++)
		output_remark(output, "  %s: %s", result_text(unread, row, "binary") ?: "",
			      result_text(unread, row, "cause") ?: "");
	if (result_rows(unread))
		output_end_paragraph(output);
}

static struct error *show(struct analysis *analysis, const struct result *parts)
{
	static const char *const names[PART_COUNT] = { "traces",    "events",  "quality",
						       "truncated", "unnamed", "unread" };
	struct output *output = &analysis->output;
	if (output->format != OUTPUT_TABLE) {
		for (enum part part = 0; part < PART_COUNT; part++) {
			output_part(output, names[part]);
			output_result(output, &parts[part], analysis->options.limit);
		}
		return NULL;
	}
	for (size_t row = 0; row < result_rows(&parts[TRACES]); row++)
		show_trace(output, &parts[TRACES], row);
	show_events(output, &parts[EVENTS]);
	show_quality(output, &parts[QUALITY], 0);
	show_unread(output, &parts[UNREAD]);
	show_faults(output, &parts[TRUNCATED], "Truncated stacks", analysis->options.limit);
	show_faults(output, &parts[UNNAMED], "Frames without a name", analysis->options.limit);
	return NULL;
}

const struct report info_report = {
	.name = "info",
	.summary = "what was recorded, and how good its stacks and names are",
	.sql = sql,
	.show = show,
	.details = "samples frames remedy",
	.terminal_rows = WORST_BINARIES,
};
