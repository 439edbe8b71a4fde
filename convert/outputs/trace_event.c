/*
 * The Trace Event Format, for Perfetto's UI and speedscope: a flame chart for each thread, in which
 * a frame that successive samples share is one complete ("X") event.
 *
 * Of slices that start together, Perfetto takes the first in the file for the outermost. So a
 * thread is written from its end to its start: a slice's length is then known as soon as its start
 * is.
 */
#include <inttypes.h>

#include "base/json.h"
#include "convert/overview.h"
#include "convert/short_name.h"
#include "convert/thread_ids.h"
#include "convert/tracks.h"
#include "convert/writers.h"
#include "profile/model/call_tree.h"

/*
 * Readers add `ts` and `dur` as floating-point microseconds. Eighths are exact there, so a callee
 * never ends after its caller by a rounding error.
 */
enum {
	TICK_NS = 125,
	TICKS_PER_US = NS_PER_US / TICK_NS,
	LONGEST_GUESS_NS = 20 * NS_PER_MS,
	LONGEST_FULL_NAME = 100, // every slice repeats its name
	MANY_SLICES = 3000000,
};

struct open_slice {
	uint32_t node_id;
	uint64_t end; // in ticks, as all times here
};

struct flame_chart {
	const struct profile *profile;
	struct stream *stream;
	struct json json; // into `stream`
	struct call_tree tree;
	uint32_t *depths;	     // by node id; the root's is 0
	struct buffer names;	     // each function's members, as a piece of JSON
	VECTOR(size_t) name_offsets; // by function id, and one more
	uint64_t slice_count;

	struct buffer head; // a piece: what the slices of the present thread share, then times
	size_t thread_size; // of that first part
	VECTOR(struct open_slice) open;
	uint64_t now;
};

static void make_times(struct flame_chart *c, uint64_t end)
{
	c->head.size = c->thread_size;
	struct json j = { &c->head, .needs_comma = true };
	json_fixed(&j, "ts", c->now * TICK_NS, NS_PER_US);
	json_fixed(&j, "dur", (end - c->now) * TICK_NS, NS_PER_US);
}

/* Slices that end together too share the text of their times. */
static void close_slices(struct flame_chart *c, size_t kept)
{
	struct json j = c->json; // a copy can stay in registers
	for (size_t i = kept; i < c->open.count; i++) {
		const struct open_slice *slice = &c->open.items[i];
		if (i == kept || slice->end != slice[-1].end)
			make_times(c, slice->end);
		const size_t *name =
			&c->name_offsets.items[c->tree.nodes.items[slice->node_id].function_id];
		json_break(&j);
		json_begin_object(&j, NULL);
		json_piece(&j, buffer_span(&c->head));
		json_piece(&j, (struct span){ c->names.data + name[0], name[1] - name[0] });
		json_end(&j);
	}
	c->json = j;
	c->slice_count += c->open.count - kept;
	c->open.count = kept;
	stream_drain(c->stream);
}

/* Makes the open slices those of the node's stack, in time that follows the difference. */
static void enter_stack(struct flame_chart *c, uint32_t node_id)
{
	const struct call_node *nodes = c->tree.nodes.items;
	size_t depth = c->depths[node_id], shared = depth;
	for (uint32_t id = node_id;
	     shared && (shared > c->open.count || c->open.items[shared - 1].node_id != id);
	     id = nodes[id].parent_id)
		shared--;
	close_slices(c, shared);
	vector_reserve(&c->open, depth);
	c->open.count = depth;
	for (uint32_t id = node_id; depth > shared; id = nodes[id].parent_id)
		c->open.items[--depth] = (struct open_slice){ id, c->now };
}

/*
 * A sample leads straight into the next if it ends within one length of it, so that jitter neither
 * splits slices nor changes totals. A wait's times are exact, and it is not moved.
 */
static void add_sample(struct flame_chart *c, const struct track *track,
		       const struct track_sample *sample, uint64_t length_ns)
{
	uint64_t time = sample->time_ns / TICK_NS;
	uint64_t length = MAX(length_ns / TICK_NS + (length_ns % TICK_NS > TICK_NS / 2), 1);
	if (time + length + (track->has_waits ? 1 : length) <= c->now) {
		close_slices(c, 0);
		c->now = time + length;
	}
	enter_stack(c, c->tree.node_of_stack[sample->stack_id]);
	// Samples that crowd each other are squeezed, lest they drift from their times.
	uint64_t room = c->now + length > time ? c->now + length - time : 1;
	c->now -= MIN(c->now, MIN(length, room));
}

/* A period that is no time lasts until the thread's next sample, if that comes soon enough. */
static void add_samples(struct flame_chart *c, struct tracks *tracks, const struct track *track)
{
	bool is_timed = c->profile->events.items[track->event_id].in_nanoseconds;
	uint64_t mean_gap_ns = (track->last_ns - track->first_ns) / MAX(track->samples - 1, 1);
	uint64_t usual_ns = MIN(mean_gap_ns, LONGEST_GUESS_NS), next_ns = track->last_ns + usual_ns;
	c->now = UINT64_MAX;
	track_for_each_backwards(sample, tracks, track) {
		add_sample(c, track, sample,
			   is_timed ? sample->period
				    : MIN(next_ns - sample->time_ns, 2 * usual_ns));
		next_ns = sample->time_ns;
	}
	close_slices(c, 0);
}

/* A call's times are exact, so it is a slice of its own. Backwards, it comes before its callees. */
static void add_calls(struct flame_chart *c, struct tracks *tracks, const struct track *track)
{
	track_for_each_backwards(call, tracks, track) {
		c->now = call->time_ns / TICK_NS;
		vector_push(&c->open,
			    (struct open_slice){ c->tree.node_of_stack[call->stack_id],
						 (call->time_ns + call->period) / TICK_NS });
		close_slices(c, 0);
	}
}

static void add_phase_and_ids(struct json *j, const char *phase, struct thread_ids ids)
{
	json_string(j, "ph", phase);
	json_int(j, "pid", ids.pid);
	json_int(j, "tid", ids.tid);
}

static void add_name(struct json *j, const char *kind, struct thread_ids ids, const char *name)
{
	json_break(j);
	json_begin_object(j, NULL);
	add_phase_and_ids(j, "M", ids);
	json_int(j, "ts", 0);
	json_string(j, "name", kind);
	json_begin_object(j, "args");
	json_string(j, "name", name);
	json_end(j);
	json_end(j);
}

static void add_thread(struct flame_chart *c, uint32_t thread_id, struct thread_ids ids)
{
	add_name(&c->json, "process_name", ids, thread_process_title(c->profile, thread_id));
	add_name(&c->json, "thread_name", ids, thread_title(c->profile, thread_id));
	c->head.size = 0;
	add_phase_and_ids(&(struct json){ &c->head }, "X", ids);
	c->thread_size = c->head.size;
}

static void flame_chart_init(struct flame_chart *c, struct conversion *conversion)
{
	*c = (struct flame_chart){ &conversion->profile,
				   &conversion->stream,
				   { &conversion->stream.buffer } };
	call_tree_init(&c->tree, c->profile);
	c->depths = NEW_ARRAY(uint32_t, c->tree.nodes.count);
	for (uint32_t id = 1; id < c->tree.nodes.count; id++)
		c->depths[id] = c->depths[c->tree.nodes.items[id].parent_id] + 1;

	AUTO_BUFFER label = { 0 };
	AUTO_BUFFER name = { 0 };
	vector_push(&c->name_offsets, 0);
	vector_for_each(function, &c->tree.functions) {
		label.size = name.size = 0;
		call_function_add_label(&label, c->profile, function->dso_id, function->symbol_id);
		short_name_add(&name, buffer_text(&label), LONGEST_FULL_NAME);
		struct json j = { &c->names };
		json_string(&j, "name", buffer_text(&name));
		if (function->in_kernel)
			json_string(&j, "cat", "kernel");
		vector_push(&c->name_offsets, c->names.size);
	}
}

static void flame_chart_deinit(struct flame_chart *c)
{
	call_tree_deinit(&c->tree);
	free(c->depths);
	buffer_deinit(&c->names);
	vector_deinit(&c->name_offsets);
	buffer_deinit(&c->head);
	vector_deinit(&c->open);
}

struct error *trace_event_write(struct conversion *conversion)
{
	AUTO_TRACKS tracks = { .wants_whole_calls = true };
	TRY(tracks_read(&tracks, conversion));
	conversion_pick_event(conversion);
	CLEANUP(flame_chart_deinit) struct flame_chart chart;
	flame_chart_init(&chart, conversion);
	AUTO_FREE struct thread_ids *ids = thread_ids_make_unique(chart.profile);

	json_begin_object(&chart.json, NULL);
	json_begin_array(&chart.json, "traceEvents");
	vector_for_each(track, &tracks.all) {
		if (!chart.profile->events.items[track->event_id].selected ||
		    stream_failed(chart.stream))
			continue;
		add_thread(&chart, track->thread_id, ids[track->thread_id]);
		(track->has_whole_calls ? add_calls : add_samples)(&chart, &tracks, track);
	}
	json_break(&chart.json);
	json_end(&chart.json);
	const char *command = shown_command(conversion, &chart.profile->traces.items[1]);
	if (command) {
		json_begin_object(&chart.json, "otherData");
		json_string(&chart.json, "command", command);
		json_end(&chart.json);
	}
	json_end(&chart.json);
	json_finish(&chart.json);
	if (chart.slice_count > MANY_SLICES)
		conversion_note(
			conversion,
			"%" PRIu64
			" slices may be more than a viewer can open; --time or --tid selects fewer",
			chart.slice_count);
	return TAKE(tracks.err);
}
