#include "format/perf_data/ordering.h"

#include <stdio.h>

#include "base/heap.h"

enum {
	// Shorter rounds are taken together, which is cheaper and forgives a late record.
	SMALLEST_ROUND = 256 << 10,
	// How much of the file a scan, and the merge, may each keep resident.
	RESIDENT_BYTES = 12 << 20,
	// A round that needs more memory than this is ended by force.
	MOST_HELD_BYTES = 128 << 20,
	MOST_RUNS = 1 << 20,
};

/** One stream of records: the data section of a file, or one ring's file in a folder. */
struct lane {
	struct record_stream stream;
	bool is_ring; // then it has no rounds, but is nearly in order as it is
	struct mapped_file own_file;
	bool ended;
	uint64_t last_time, newest, newest_last_round;
	uint64_t complete_until;		    // nothing earlier is still to come
	size_t round_bytes, round_held, round_runs; // of the round that is being scanned
	uintptr_t touched_from, touched_to;	    // by the merge, since the last release
};

/** Neighbouring records whose times do not fall. */
struct run {
	uint64_t time; // of its first record, or the last time before that
	uint64_t number;
	const uint8_t *at, *end;
	struct record_chunk *chunk;
	struct lane *lane;
};

struct ordering {
	struct record_source source;
	struct trace *trace;
	const struct event_list *events;
	const struct event *common_layout; // if all events have their time in the same place
	bool side_band_untimed;

	VECTOR(struct lane *) lanes;
	VECTOR(struct run) heap;
	uint64_t runs_made;
	uint64_t complete_until;
	struct record_chunk *spent; // holds the record that was given last
	size_t touched_bytes;
};

static inline uint64_t time_of(const struct ordering *o, const uint8_t *bytes, uint32_t size)
{
	if (unlikely(!o->common_layout)) {
		struct record record;
		record_parse(o->events, bytes, size, &record);
		return record.time;
	}
	uint32_t type = load_u32(bytes, o->events->big_endian);
	uint32_t at = type == RECORD_SAMPLE ? o->common_layout->sample_time_at
					    : size - o->common_layout->trailer_time_at;
	if (unlikely(type >= RECORD_FIRST_USER_TYPE || at - 1 >= size - RECORD_HEADER_SIZE))
		return NO_TIME;
	return record_time_of(load_u64(bytes + at, o->events->big_endian));
}

static inline bool precedes(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->number < b->number);
}

static void push_run(struct ordering *o, struct run run)
{
	if (run.at == run.end) {
		record_chunk_release(run.chunk);
		return;
	}
	run.number = o->runs_made++;
	run.lane->round_runs++;
	heap_push(&o->heap, run, precedes);
}

/** Every ring was drained since the round before, so what was seen by then is now complete. */
static void end_round(struct lane *lane)
{
	lane->complete_until = lane->newest_last_round;
	lane->newest_last_round = lane->newest;
	lane->round_bytes = lane->round_held = lane->round_runs = 0;
}

static inline bool round_is_over(const struct lane *lane, uint32_t type)
{
	return lane->round_bytes >= SMALLEST_ROUND &&
	       (type == RECORD_FINISHED_ROUND || lane->is_ring ||
		lane->round_held >= MOST_HELD_BYTES || lane->round_runs >= MOST_RUNS);
}

/** Finds the runs up to the end of a round, or in as much of it as may be resident. */
static void scan(struct ordering *o, struct lane *lane)
{
	struct run run = { .lane = lane };
	uint64_t last_time = lane->last_time;
	const uint8_t *timed_end = NULL; // untimed records from here on go with a run that follows
	size_t enough = lane->round_bytes + RESIDENT_BYTES;
	struct raw_record raw;
	while (!(lane->ended = !record_stream_next(&lane->stream, &raw))) {
		// A marker between two compressed pieces must not break the run that they hold.
		if (unlikely(raw.type == RECORD_FINISHED_ROUND && raw.bytes != run.end) &&
		    !round_is_over(lane, raw.type))
			continue;
		uint64_t time = time_of(o, raw.bytes, raw.size);
		bool follows_on = unlikely(!time) &&
				  (o->side_band_untimed || perf_record_is_container(raw.type));
		if (follows_on)
			time = last_time;

		if (unlikely(raw.bytes != run.end || time < last_time)) {
			const uint8_t *start = raw.bytes;
			if (start == run.end)
				start = run.end = timed_end;
			push_run(o, run);
			run = (struct run){ .time = time, .at = start, .lane = lane };
			run.chunk = record_chunk_share(raw.chunk);
			timed_end = start;
		}
		run.end = raw.bytes + raw.size;
		if (!follows_on)
			timed_end = run.end;
		last_time = time;
		lane->newest = MAX(lane->newest, time);
		lane->round_bytes += raw.size;
		lane->round_held += raw.chunk ? raw.size : 0;
		if (unlikely(round_is_over(lane, raw.type))) {
			end_round(lane);
			break;
		}
		if (unlikely(lane->round_bytes >= enough)) {
			record_stream_release(&lane->stream);
			break;
		}
	}
	push_run(o, run);
	lane->last_time = last_time;
}

/** Scans on in the lane that holds the others back. Returns false if all have ended. */
static __attribute__((noinline, flatten)) bool scan_more(struct ordering *o)
{
	struct lane *slowest = NULL;
	vector_for_each(lane, &o->lanes)
		if (!(*lane)->ended &&
		    (!slowest || (*lane)->complete_until < slowest->complete_until))
			slowest = *lane;
	if (!slowest)
		return false;
	scan(o, slowest);
	if (slowest->ended && mapped_file_was_cut(&slowest->own_file))
		trace_note_damage(o->trace, "%s shrank while it was being read",
				  slowest->stream.name);
	o->complete_until = UINT64_MAX;
	vector_for_each(lane, &o->lanes)
		if (!(*lane)->ended)
			o->complete_until = MIN(o->complete_until, (*lane)->complete_until);
	return true;
}

static void release_touched(struct ordering *o)
{
	vector_for_each(item, &o->lanes) {
		struct lane *lane = *item;
		const struct mapped_file *file = lane->stream.file;
		if (lane->touched_to)
			mapped_file_release(file, lane->touched_from - (uintptr_t)file->bytes.data,
					    lane->touched_to - lane->touched_from);
		lane->touched_from = UINTPTR_MAX;
		lane->touched_to = 0;
	}
	o->touched_bytes = 0;
}

static inline void note_touched(struct ordering *o, const struct run *run, size_t size)
{
	if (unlikely(o->touched_bytes >= RESIDENT_BYTES))
		release_touched(o);
	run->lane->touched_from = MIN(run->lane->touched_from, (uintptr_t)run->at);
	run->lane->touched_to = MAX(run->lane->touched_to, (uintptr_t)run->at + size);
	o->touched_bytes += size;
	o->trace->bytes_read += size;
}

/**
 * The size of the run's first record. It is 0 at its end, or if the file changed since the scan.
 */
static inline uint32_t first_size(const struct ordering *o, const struct run *run)
{
	size_t left = run->end - run->at;
	uint64_t size = perf_record_size(run->at, left, o->events->big_endian);
	return likely(size <= left) ? size : 0;
}

static __attribute__((flatten)) bool next(struct record_source *source, struct record *record)
{
	struct ordering *o = CONTAINER_OF(source, struct ordering, source);
	for (;;) {
		if (unlikely(o->spent))
			record_chunk_release(TAKE(o->spent));
		while (unlikely(!o->heap.count || o->heap.items->time > o->complete_until))
			if (!scan_more(o))
				return false;

		struct run run = o->heap.items[0];
		uint32_t size = first_size(o, &run);
		if (likely(size))
			record_parse(o->events, run.at, size, record);
		if (!run.chunk)
			note_touched(o, &run, size);

		run.at += size;
		uint32_t next_size = first_size(o, &run);
		if (likely(next_size)) {
			uint64_t time = time_of(o, run.at, next_size);
			run.time = MAX(run.time, time);
			heap_replace_first(&o->heap, run, precedes);
		} else {
			o->spent = run.chunk;
			heap_remove_first(&o->heap, precedes);
		}
		if (likely(size && (record->type < RECORD_FIRST_USER_TYPE ||
				    !perf_record_is_container(record->type))))
			return true;
	}
}

static bool finds(struct record_source *source, uint32_t type)
{
	struct ordering *o = CONTAINER_OF(source, struct ordering, source);
	vector_for_each(lane, &o->lanes) {
		size_t resident = 0;
		for (struct raw_record raw; record_stream_next(&(*lane)->stream, &raw);) {
			if (raw.type == type)
				return true;
			if (unlikely((resident += raw.size) >= RESIDENT_BYTES)) {
				record_stream_release(&(*lane)->stream);
				resident = 0;
			}
		}
	}
	return false;
}

static void destroy(struct record_source *source)
{
	struct ordering *o = CONTAINER_OF(source, struct ordering, source);
	record_chunk_release(o->spent);
	vector_for_each(run, &o->heap)
		record_chunk_release(run->chunk);
	vector_deinit(&o->heap);
	vector_for_each(lane, &o->lanes) {
		record_stream_deinit(&(*lane)->stream);
		mapped_file_deinit(&(*lane)->own_file);
		free(*lane);
	}
	vector_deinit(&o->lanes);
	free(o);
}

static const struct event *find_common_layout(const struct event_list *events)
{
	const struct event *first = events->all.count ? events->all.items[0] : NULL;
	vector_for_each(event, &events->all)
		if ((*event)->sample_time_at != first->sample_time_at ||
		    (*event)->trailer_time_at != first->trailer_time_at)
			return NULL;
	return first;
}

struct ordering *ordering_create(struct trace *trace)
{
	struct ordering *o = NEW(struct ordering);
	const struct event_list *events = &trace->info.events;
	o->source = (struct record_source){ .next = next, .destroy = destroy, .finds = finds };
	o->trace = trace;
	o->events = events;
	o->common_layout = find_common_layout(events);
	o->side_band_untimed = events->all.count && !events->all.items[0]->trailer_time_at;
	return o;
}

/** The records are all of `own_file`, which is taken over, if there is one. */
static struct lane *add_lane(struct ordering *o, const struct mapped_file *own_file,
			     struct span records)
{
	struct lane *lane = *vector_push(&o->lanes, NEW(struct lane));
	if (own_file)
		lane->own_file = *own_file;
	record_stream_init(&lane->stream, own_file ? &lane->own_file : &o->trace->input.file,
			   records, o->events->big_endian);
	lane->stream.trace = o->trace;
	lane->is_ring = own_file;
	lane->touched_from = UINTPTR_MAX;
	return lane;
}

void ordering_add(struct ordering *o, struct span records)
{
	add_lane(o, NULL, records);
}

void ordering_add_ring(struct ordering *o, const struct mapped_file *file, const char *name)
{
	struct record_stream *stream = &add_lane(o, file, file->bytes)->stream;
	snprintf(stream->name, sizeof(stream->name), "%s", name);
	o->trace->bytes_total += file->bytes.size;
}

struct record_source *ordering_source(struct ordering *o)
{
	return &o->source;
}
