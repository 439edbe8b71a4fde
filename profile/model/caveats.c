#include "profile/model/caveats.h"

#include "base/text.h"

static void add_count(struct buffer *out, uint64_t count, const char *one, const char *many)
{
	text_add_count(out, count);
	buffer_printf(out, " %s", count == 1 ? one : many);
}

char *throttles_describe(uint64_t count)
{
	struct buffer text = { 0 };
	buffer_add_text(&text, "was throttled by the kernel ");
	add_count(&text, count, "time", "times");
	buffer_add_text(&text, ", so samples are missing: sample less often, or raise "
			       "kernel.perf_event_max_sample_rate");
	return buffer_take_text(&text);
}

static char *describe_losses(const struct trace_row *trace, uint64_t lost)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s lost ", trace->path);
	add_count(&text, lost, "sample or other record", "samples or other records");
	buffer_add_text(&text, " while it was recorded");
	if (trace->blind_ns)
		buffer_printf(&text,
			      "; no wait or call is followed through the %.3g s in which it did",
			      (double)trace->blind_ns / NS_PER_S);
	return buffer_take_text(&text);
}

static char *describe_gaps(const struct trace_row *trace)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s has ", trace->path);
	add_count(&text, trace->gaps, "gap", "gaps");
	buffer_add_text(&text,
			" in its records of names and mappings, so some names may be missing");
	return buffer_take_text(&text);
}

void caveats_list(caveat_list *caveats, const struct profile *profile)
{
	AUTO_FREE uint64_t *lost = NEW_ARRAY(uint64_t, profile->traces.count);
	AUTO_FREE uint64_t *throttles = NEW_ARRAY(uint64_t, profile->traces.count);
	vector_for_each(loss, &profile->losses)
		lost[loss->trace_id] += loss->count;
	vector_for_each(row, &profile->record_counts)
		throttles[row->trace_id] += row->type == RECORD_THROTTLE ? row->count : 0;
	for (size_t id = 1; id < profile->traces.count; id++) {
		const struct trace_row *trace = &profile->traces.items[id];
		if (trace->damage)
			vector_push(caveats,
				    mem_printf("%s is incomplete: %s", trace->path, trace->damage));
		else if (trace->gaps)
			vector_push(caveats, describe_gaps(trace));
		if (lost[id])
			vector_push(caveats, describe_losses(trace, lost[id]));
		AUTO_FREE char *throttling = throttles_describe(throttles[id]);
		if (throttles[id])
			vector_push(caveats, mem_printf("%s %s", trace->path, throttling));
	}
	for (size_t id = 1; id < profile->dsos.count; id++) {
		const struct dso_row *dso = &profile->dsos.items[id];
		if (dso->debug_error && profile_has_row(profile, TABLE_DSOS, id))
			vector_push(caveats, debug_error_describe(dso->path, dso->debug_error));
	}
	vector_for_each(note, &profile->notes)
		vector_push(caveats, mem_strdup(*note));
}

void caveats_deinit(caveat_list *caveats)
{
	vector_for_each(caveat, caveats)
		free(*caveat);
	vector_deinit(caveats);
}

bool caveats_need(enum table_id table)
{
	return table == TABLE_TRACES || table == TABLE_DSOS || table == TABLE_LOSSES ||
	       table == TABLE_RECORD_COUNTS;
}

bool profile_is_damaged(const struct profile *profile)
{
	vector_for_each(trace, &profile->traces)
		if (trace->damage)
			return true;
	return false;
}
