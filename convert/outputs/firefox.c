/* The Firefox Profiler's processed format. The profiler upgrades this version as it loads it. */
#include <math.h>
#include <stdio.h>

#include "base/json.h"
#include "base/version.h"
#include "convert/code_kind.h"
#include "convert/outputs/firefox_tables.h"
#include "convert/overview.h"
#include "convert/thread_ids.h"
#include "convert/tracks.h"
#include "convert/writers.h"

enum {
	PROCESSED_VERSION = 60, // the first in which threads share their stacks
	GECKO_VERSION = 32,
	GAPS_FOR_MEDIAN = 1 << 16,
};

/* The profiler falls back on the grey one. */
static const char *const categories[CODE_KIND_COUNT][2] = {
	[CODE_PROGRAM] = { "Program", "orange" }, [CODE_LIBRARY] = { "Library", "green" },
	[CODE_KERNEL] = { "Kernel", "blue" },	  [CODE_JIT] = { "JIT", "yellow" },
	[CODE_UNKNOWN] = { "Other", "grey" },
};

struct firefox {
	const struct conversion *conversion;
	const struct profile *profile;
	const struct event_row *event;
	double mean_period;
	struct stream *stream;
	struct json *json; // into `stream`
	struct tracks *tracks;
	const uint32_t *stack_numbers;
	const struct thread_ids *ids;
};

static int compare_gaps(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/** The median time from a sample to its thread's next, or 0. */
static uint64_t usual_gap_ns(const struct firefox *f)
{
	AUTO_VECTOR(uint64_t) gaps = { 0 };
	uint64_t seen = 0, stride = f->profile->sample_count / GAPS_FOR_MEDIAN + 1;
	vector_for_each(track, &f->tracks->all) {
		if (!f->profile->events.items[track->event_id].selected)
			continue;
		uint64_t last_ns = track->first_ns;
		track_for_each(sample, f->tracks, track) {
			if (sample->time_ns > last_ns && seen++ % stride == 0)
				vector_push(&gaps, sample->time_ns - last_ns);
			last_ns = sample->time_ns;
		}
	}
	vector_sort(&gaps, compare_gaps);
	return gaps.count ? gaps.items[gaps.count / 2] : 0;
}

/* The profiler shows a count of samples as that many intervals of time. */
static uint64_t interval_ns(const struct firefox *f)
{
	const struct event_row *event = f->event;
	uint64_t ns = event_has_spans(event)  ? 0
		      : event->in_nanoseconds ? (uint64_t)llround(f->mean_period)
		      : event->frequency      ? NS_PER_S / event->frequency
					      : usual_gap_ns(f);
	return ns ?: NS_PER_MS;
}

static void add_empty_array(struct json *j, const char *key)
{
	json_begin_array(j, key);
	json_end(j);
}

static void add_categories(struct json *j)
{
	json_begin_array(j, "categories");
	for (int kind = 0; kind < CODE_KIND_COUNT; kind++) {
		json_begin_object(j, NULL);
		json_string(j, "name", categories[kind][0]);
		json_string(j, "color", categories[kind][1]);
		json_begin_array(j, "subcategories");
		json_string(j, NULL, "Other");
		json_end(j);
		json_end(j);
	}
	json_end(j);
}

static void add_extra_entry(struct json *j, const char *label, const char *value)
{
	json_begin_object(j, NULL);
	json_string(j, "label", label);
	json_string(j, "value", value ?: "");
	json_string(j, "format", "string");
	json_end(j);
}

static void add_extra(const struct firefox *f, const struct overview *overview)
{
	struct json *j = f->json;
	json_begin_array(j, "extra");
	json_begin_object(j, NULL);
	json_string(j, "label", "Recording");
	json_begin_array(j, "entries");
	add_extra_entry(j, "Event", f->event->label);
	vector_for_each(caveat, &overview->caveats)
		add_extra_entry(j, "Caveat", *caveat);
	json_end(j);
	json_end(j);
	json_end(j);
}

static void add_meta(const struct firefox *f)
{
	struct json *j = f->json;
	const struct trace_row *trace = &f->profile->traces.items[1];
	AUTO_OVERVIEW overview = { 0 };
	overview_init(&overview, f->conversion);
	uint64_t start_ns = trace->wall_offset_ns ? trace->first_time + trace->wall_offset_ns
						  : trace->started_at_ns;

	json_begin_object(j, "meta");
	json_string(j, "product", overview.title);
	json_string(j, "importedFrom", "xtr " XTR_VERSION);
	json_string(j, "arguments", shown_command(f->conversion, trace) ?: "");
	json_int(j, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_int(j, "version", GECKO_VERSION);
	json_uint(j, "startTime", start_ns / NS_PER_MS);
	json_int(j, "processType", 0);
	json_int(j, "stackwalk", 1);
	json_boolean(j, "symbolicated", true);
	json_boolean(j, "symbolicationNotSupported", true);
	json_boolean(j, "usesOnlyOneStackType", true);
	json_boolean(j, "sourceCodeIsNotOnSearchfox", true);
	add_empty_array(j, "markerSchema");
	json_fixed(j, "interval", interval_ns(f), NS_PER_MS);
	add_categories(j);
	add_extra(f, &overview);
	json_end(j);
}

static void add_weights(const struct firefox *f, const struct track *track)
{
	struct json *j = f->json;
	bool is_duration = event_has_spans(f->event);
	json_string(j, "weightType", is_duration ? "tracing-ms" : "samples");
	if (!is_duration &&
	    !(f->mean_period && (track->periods_vary || track->period != f->mean_period))) {
		json_null(j, "weight");
		return;
	}
	// Either way, a weight is written in millionths.
	double scale = is_duration ? 1 : NS_PER_MS / f->mean_period;
	json_begin_array(j, "weight");
	track_for_each(sample, f->tracks, track) {
		json_fixed(j, NULL, llround(sample->period * scale), NS_PER_MS);
		stream_drain(f->stream);
	}
	json_end(j);
}

static void add_samples(const struct firefox *f, const struct track *track)
{
	struct json *j = f->json;
	json_begin_object(j, "samples");
	json_begin_array(j, "stack");
	track_for_each(sample, f->tracks, track) {
		json_int_or_null(j, NULL, sample->stack_id, f->stack_numbers[sample->stack_id] - 1);
		stream_drain(f->stream);
	}
	json_end(j);

	uint64_t last_us = 0;
	json_begin_array(j, "timeDeltas");
	track_for_each(sample, f->tracks, track) {
		json_fixed(j, NULL, sample->time_ns / NS_PER_US - last_us, NS_PER_MS / NS_PER_US);
		last_us = sample->time_ns / NS_PER_US;
		stream_drain(f->stream);
	}
	json_end(j);
	add_weights(f, track);
	json_uint(j, "length", track->samples);
	json_end(j);
}

static void add_no_markers(struct json *j)
{
	static const char *const columns[] = { "name",	  "data",  "startTime",
					       "endTime", "phase", "category" };
	json_begin_object(j, "markers");
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		add_empty_array(j, columns[i]);
	json_int(j, "length", 0);
	json_end(j);
}

static void add_thread(const struct firefox *f, const struct track *track)
{
	struct json *j = f->json;
	const struct thread_row *thread = &f->profile->tasks.threads.items[track->thread_id];
	struct thread_ids ids = f->ids[track->thread_id];
	char pid[16];
	snprintf(pid, sizeof(pid), "%d", ids.pid);
	json_break(j);
	json_begin_object(j, NULL);
	json_string(j, "name", thread_title(f->profile, track->thread_id));
	json_string(j, "processName", thread_process_title(f->profile, track->thread_id));
	json_string(j, "pid", pid);
	json_int(j, "tid", ids.tid);
	json_boolean(j, "isMainThread", thread->pid == thread->tid);
	json_string(j, "processType", "default");
	json_int(j, "processStartupTime", 0);
	json_null(j, "processShutdownTime");
	json_int(j, "registerTime", 0);
	json_null(j, "unregisterTime");
	add_empty_array(j, "pausedRanges");
	add_no_markers(j);
	add_samples(f, track);
	json_end(j);
}

struct error *firefox_write(struct conversion *conversion)
{
	AUTO_TRACKS tracks = { 0 };
	TRY(tracks_read(&tracks, conversion));
	const struct profile *profile = &conversion->profile;
	AUTO_FREE struct thread_ids *ids = thread_ids_make_unique(profile);
	struct json j = { &conversion->stream.buffer };
	struct firefox f = { .conversion = conversion,
			     .profile = profile,
			     .event = &profile->events.items[conversion_pick_event(conversion)],
			     .stream = &conversion->stream,
			     .json = &j,
			     .tracks = &tracks,
			     .ids = ids };
	f.mean_period = conversion_mean_period(conversion);

	json_begin_object(&j, NULL);
	add_meta(&f);
	json_break(&j);
	AUTO_FREE uint32_t *stack_numbers = firefox_write_tables(&j, f.stream, profile);
	f.stack_numbers = stack_numbers;
	json_break(&j);
	json_begin_array(&j, "threads");
	vector_for_each(track, &tracks.all)
		if (profile->events.items[track->event_id].selected)
			add_thread(&f, track);
	json_end(&j);
	json_end(&j);
	json_finish(&j);
	return TAKE(tracks.err);
}
