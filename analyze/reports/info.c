/**
 * @file
 * xrep info: what was recorded, how good the recording is, and how to make it better.
 */
#include "analyze/show/by_event.h"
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

EMBED(info_sql, "analyze/reports/info.sql");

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
	SHOW_FACT("recorded", "started_at", "", "recorder", "", "sampler", " sampler");
	SHOW_FACT("saved by", "saved_by", "");
	SHOW_FACT("machine", "hostname", "", "arch", "", "kernel", "", "cpu_count", " CPUs");
	SHOW_FACT("labels", "labels", "");
	SHOW_FACT("duration", "duration_ns", "");
	SHOW_FACT("tasks", "processes",
		  result_int(result, row, "processes") == 1 ? " process" : " processes", "threads",
		  result_int(result, row, "threads") == 1 ? " thread" : " threads");
	SHOW_FACT("samples", "samples", "", "lost", " lost", "scope", "");
	SHOW_FACT("CPU time", "cpu_time_ns", "", "unsampled_ns", " unsampled");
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
	bool has_frames = result_get(result, row, "named_frames_percent").kind != VALUE_NULL;
	if (!has_frames && !result_real(result, row, "absent_stacks_percent"))
		return;
	output_title(output, "Quality");
	SHOW_FACT("stacks", "whole_stacks_percent", " whole", "truncated_stacks_percent",
		  " truncated", "unchecked_stacks_percent",
		  " as the kernel gave them, whole or not", "absent_stacks_percent",
		  " not recorded");
	if (has_frames)
		output_remark(output, "  %-10s%.2f%% of all frames, %.2f%% of innermost frames",
			      "named", result_real(result, row, "named_frames_percent"),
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
	.sql = info_sql,
	.show = show,
	.details = "samples frames remedy",
	.terminal_rows = WORST_BINARIES,
};
