/* The Firefox Profiler's processed format. The profiler upgrades this version as it loads it. */
#include <inttypes.h>
#include <math.h>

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
	const struct profile *profile;
	const struct event_row *event;
	double mean_period;
	struct stream *stream;
	struct tracks *tracks;
	const uint32_t *stack_numbers;
	const struct thread_ids *ids;
};

static void add_milliseconds(struct buffer *out, uint64_t ns)
{
	buffer_add_decimal(out, ns / NS_PER_MS);
	buffer_add_byte(out, '.');
	bool is_whole_us = ns % NS_PER_US == 0;
	buffer_add_padded_decimal(out, ns % NS_PER_MS / (is_whole_us ? NS_PER_US : 1),
				  is_whole_us ? 3 : 6, '0');
}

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

static void add_extra_entry(struct buffer *out, const char *label, const char *value)
{
	buffer_add_byte(out, '{');
	json_add_member(out, "label", label);
	json_add_member(out, "value", value ?: "");
	buffer_add_text(out, "\"format\":\"string\"}");
}

static void add_meta(const struct firefox *f)
{
	struct buffer *out = &f->stream->buffer;
	const struct trace_row *trace = &f->profile->traces.items[1];
	AUTO_OVERVIEW overview = { 0 };
	overview_init(&overview, f->profile);
	uint64_t start_ns = trace->wall_offset_ns ? trace->first_time + trace->wall_offset_ns
						  : trace->started_at_ns;

	buffer_add_text(out, "\"meta\":{");
	json_add_member(out, "product", overview.title);
	json_add_member(out, "importedFrom", "xtr " XTR_VERSION);
	json_add_member(out, "arguments", trace->command ?: "");
	buffer_printf(out,
		      "\"preprocessedProfileVersion\":%d,\"version\":%d,\"startTime\":%" PRIu64
		      ",\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
		      "\"symbolicationNotSupported\":true,\"usesOnlyOneStackType\":true,"
		      "\"sourceCodeIsNotOnSearchfox\":true,\"markerSchema\":[],\"interval\":",
		      PROCESSED_VERSION, GECKO_VERSION, start_ns / NS_PER_MS);
	add_milliseconds(out, interval_ns(f));
	buffer_add_text(out, ",\"categories\":[");
	for (int kind = 0; kind < CODE_KIND_COUNT; kind++)
		buffer_printf(out,
			      "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			      kind ? "," : "", categories[kind][0], categories[kind][1]);
	buffer_add_text(out, "],\"extra\":[{\"label\":\"Recording\",\"entries\":[");
	add_extra_entry(out, "Event", f->event->label);
	vector_for_each(caveat, &overview.caveats) {
		buffer_add_byte(out, ',');
		add_extra_entry(out, "Caveat", *caveat);
	}
	buffer_add_text(out, "]}]}");
}

/* Each cell is followed by a comma, and the last of them gives way to the bracket. */
static void end_column(struct buffer *out)
{
	out->size -= out->size && out->data[out->size - 1] == ',';
	buffer_add_text(out, "],");
}

static void add_samples(const struct firefox *f, const struct track *track)
{
	struct buffer *out = &f->stream->buffer;
	buffer_add_text(out, "\"samples\":{\"stack\":[");
	track_for_each(sample, f->tracks, track) {
		stream_drain(f->stream);
		if (sample->stack_id)
			buffer_add_decimal(out, f->stack_numbers[sample->stack_id] - 1);
		else
			buffer_add_text(out, "null");
		buffer_add_byte(out, ',');
	}
	end_column(out);

	uint64_t last_us = 0;
	buffer_add_text(out, "\"timeDeltas\":[");
	track_for_each(sample, f->tracks, track) {
		stream_drain(f->stream);
		add_milliseconds(out, (sample->time_ns / NS_PER_US - last_us) * NS_PER_US);
		buffer_add_byte(out, ',');
		last_us = sample->time_ns / NS_PER_US;
	}
	end_column(out);

	bool is_duration = event_has_spans(f->event);
	buffer_printf(out, "\"weightType\":\"%s\",", is_duration ? "tracing-ms" : "samples");
	if (is_duration ||
	    (f->mean_period && (track->periods_vary || track->period != f->mean_period))) {
		buffer_add_text(out, "\"weight\":[");
		// Either way, a weight is written in millionths.
		double scale = is_duration ? 1 : NS_PER_MS / f->mean_period;
		track_for_each(sample, f->tracks, track) {
			stream_drain(f->stream);
			add_milliseconds(out, llround(sample->period * scale));
			buffer_add_byte(out, ',');
		}
		end_column(out);
	} else {
		buffer_add_text(out, "\"weight\":null,");
	}
	buffer_printf(out, "\"length\":%" PRIu64 "}", track->samples);
}

static void add_thread(const struct firefox *f, const struct track *track)
{
	struct buffer *out = &f->stream->buffer;
	const struct thread_row *thread = &f->profile->tasks.threads.items[track->thread_id];
	struct thread_ids ids = f->ids[track->thread_id];
	buffer_add_byte(out, '{');
	json_add_member(out, "name", thread_title(f->profile, track->thread_id));
	json_add_member(out, "processName", thread_process_title(f->profile, track->thread_id));
	buffer_printf(
		out,
		"\"pid\":\"%d\",\"tid\":%d,\"isMainThread\":%s,\"processType\":\"default\","
		"\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,"
		"\"unregisterTime\":null,\"pausedRanges\":[],\"markers\":{\"name\":[],\"data\":[],"
		"\"startTime\":[],\"endTime\":[],\"phase\":[],\"category\":[],\"length\":0},",
		ids.pid, ids.tid, thread->pid == thread->tid ? "true" : "false");
	add_samples(f, track);
	buffer_add_byte(out, '}');
}

struct error *firefox_write(struct conversion *conversion)
{
	AUTO_TRACKS tracks = { 0 };
	TRY(tracks_read(&tracks, conversion));
	const struct profile *profile = &conversion->profile;
	AUTO_FREE struct thread_ids *ids = thread_ids_make_unique(profile);
	struct firefox f = { .profile = profile,
			     .event = &profile->events.items[conversion_pick_event(conversion)],
			     .stream = &conversion->stream,
			     .tracks = &tracks,
			     .ids = ids };
	f.mean_period = conversion_mean_period(conversion);

	struct buffer *out = &f.stream->buffer;
	buffer_add_byte(out, '{');
	add_meta(&f);
	buffer_add_text(out, ",\n");
	AUTO_FREE uint32_t *stack_numbers = firefox_write_tables(f.stream, profile);
	f.stack_numbers = stack_numbers;
	buffer_add_text(out, ",\n\"threads\":[");
	const char *separator = "\n";
	vector_for_each(track, &tracks.all) {
		if (!profile->events.items[track->event_id].selected)
			continue;
		buffer_add_text(out, separator);
		separator = ",\n";
		add_thread(&f, track);
	}
	buffer_add_text(out, "]}\n");
	return TAKE(tracks.err);
}
