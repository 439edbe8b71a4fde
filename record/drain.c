#include "record/drain.h"

#include <limits.h>

#include "kernel/live/record_clock.h"
#include "record/bpf/stack_pieces.h"
#include "resolve/runtimes/runtimes.h"

enum {
	// A record has its time before it has a place in the ring, and a virtual CPU can be stopped
	// in between.
	LATEST_ARRIVAL_MS = 50,

	// Backlogs. From the first, each further step halves the stack copies.
	SHORTENING_STEP = 32 << 20,
	DROP_SAMPLES = 256 << 20,
	DROP_EVERYTHING = 320 << 20,
	FIRST_STACK_LIMIT = 16384,

	LARGEST_SIDE_BAND_RECORD = PATH_MAX + 256,
};

static uint64_t now(const struct drain *drain)
{
	return record_clock_now_ns(drain->plan->options->clock);
}

static void forget_ended_hasty(struct drain *drain)
{
	size_t kept = 0;
	vector_for_each(pid, &drain->hasty_pids)
		if (proc_exists(*pid))
			drain->hasty_pids.items[kept++] = *pid;
	drain->hasty_pids.count = kept;
}

static void note_haste(struct drain *drain, const struct record *record)
{
	struct mmap_record mmap;
	if (record->type == RECORD_MMAP2 && !drain->plan->options->no_runtimes &&
	    record_decode_mmap(record, &mmap) && runtimes_need_haste(mmap.file.path)) {
		forget_ended_hasty(drain);
		vector_push(&drain->hasty_pids, mmap.pid);
	}
}

/** Returns whether there was any. */
static bool send_side_band(struct drain *drain)
{
	if (!drain->side_band->bytes.size)
		return false;
	pinner_add_side_band(drain->pinner, drain->side_band);
	drain->side_band = NEW(struct batch);
	return true;
}

static void add_synthesized(struct drain *drain)
{
	struct buffer *synthesized = &drain->synthesized;
	struct record record;
	for (size_t at = 0; at < synthesized->size; at += record.size) {
		const uint8_t *bytes = synthesized->data + at;
		record_parse(drain->events, bytes, load_u16(bytes + 6, HOST_BIG_ENDIAN), &record);
		note_haste(drain, &record);
		batch_add(drain->side_band, &record, true);
	}
	synthesized->size = 0;
}

void drain_add_sleeper(struct drain *drain, struct span sample, int32_t pid, int32_t tid,
		       uint64_t sp)
{
	struct record record;
	record_parse(drain->events, sample.data, sample.size, &record);
	// Records of the same time keep their order.
	add_synthesized(drain);
	uint64_t ran_ns = proc_cpu_time_ns(tid);
	struct span frames =
		interpreters_read_sleeper(drain->interpreters, pid, tid, sp, drain->batch);
	if (frames.size && proc_cpu_time_ns(tid) == ran_ns)
		batch_add_runtime_reading(
			drain->batch, (struct runtime_reading){ frames, .time = record.time, tid });
	batch_add(drain->side_band, &record, true);
}

static void add_loss(struct drain *drain, const struct record_ring *ring, uint64_t id,
		     uint64_t count)
{
	struct record_builder builder = drain->builder;
	builder.time = now(drain);
	builder.cpu = ring->ring.cpu;
	record_build_lost(&builder, id, count);
}

static void note_gap(struct drain *drain, uint64_t time)
{
	drain->gap_time = MIN(drain->gap_time ?: UINT64_MAX, time);
}

static void take_side_band(struct drain *drain, struct record *record)
{
	if (plan_is_from_witness(drain->plan, record))
		return;
	note_haste(drain, record);
	proc_snapshot_note_record(&drain->snapshot, record);
	spawners_take(&drain->spawners, record);
	cpu_time_note_record(drain->cpu_time, record);
}

static void cover_sample(struct drain *drain, const struct record *record)
{
	struct sample_fields fields;
	if (record->type == RECORD_SAMPLE && sample_decode(record, &fields) && fields.pid > 0)
		proc_snapshot_add_process(&drain->snapshot, &drain->builder, fields.pid);
}

static void resolve_alias(const struct record_ring *ring, uint8_t *id)
{
	vector_for_each(alias, &ring->aliases)
		if (!memcmp(id, &alias->in_ring, sizeof(uint64_t)))
			memcpy(id, &alias->in_trace, sizeof(uint64_t));
}

/** Returns a copy of the record that has the trace's ids. */
static const uint8_t *resolve_aliases(struct drain *drain, const struct record_ring *ring,
				      struct span bytes)
{
	uint8_t *copy = memmove(drain->scratch, bytes.data, bytes.size);
	uint8_t *body = copy + RECORD_HEADER_SIZE;
	uint32_t type = load_u32(copy, HOST_BIG_ENDIAN);
	if (type == RECORD_SAMPLE || type == RECORD_LOST)
		resolve_alias(ring, body);
	if (type == RECORD_THROTTLE || type == RECORD_UNTHROTTLE) {
		resolve_alias(ring, body + sizeof(uint64_t));	  // after the time
		resolve_alias(ring, body + 2 * sizeof(uint64_t)); // the stream's
	}
	if (type != RECORD_SAMPLE)
		resolve_alias(ring, copy + bytes.size - sizeof(uint64_t));
	return copy;
}

static bool is_bpf_output(const struct record_ring *ring, struct span bytes)
{
	return ring->bpf_output_id && load_u32(bytes.data, HOST_BIG_ENDIAN) == RECORD_SAMPLE &&
	       load_u64(bytes.data + RECORD_HEADER_SIZE, HOST_BIG_ENDIAN) == ring->bpf_output_id;
}

static void add_record(struct drain *drain, const struct record_ring *ring, struct record *record)
{
	enum bpf_job job = drain->plan->bpf && record->event
				   ? drain->plan->events.items[record->event->index].bpf_job
				   : JOB_NONE;
	if (record->type == RECORD_SAMPLE && job_copies(job)) {
		sample_parts_add(&ring->parts, drain->batch, record, false);
		return;
	}
	// Such as THROTTLE passes no filter, and is stamped with whichever task was running.
	if (record->type != RECORD_SAMPLE && job_filters(job)) {
		record->bytes = memmove(drain->scratch, record->bytes, record->size);
		memset(drain->scratch + record->size - record->event->trailer_size, 0xff,
		       2 * sizeof(int32_t));
	}
	batch_add(ring->is_side_band ? drain->side_band : drain->batch, record, false);
}

/** Returns the time of the last record, or NO_TIME. */
static uint64_t read_ring(struct drain *drain, struct record_ring *ring)
{
	bool dropping = ring->is_side_band ? drain->overwhelmed : drain->dropping;
	uint64_t dropped = 0;
	struct record record = { 0 };
	ring_begin(&ring->ring);
	for (struct span bytes; ring_next(&ring->ring, drain->scratch, &bytes);) {
		if (unlikely(ring->aliases.count))
			bytes.data = resolve_aliases(drain, ring, bytes);
		if (is_bpf_output(ring, bytes)) {
			sample_parts_take(&ring->parts, stack_piece_in(bytes.data), drain->batch);
			continue;
		}
		record_parse(drain->events, bytes.data, bytes.size, &record);
		uint64_t count = 1;
		if (unlikely(record.type == RECORD_LOST) && record_decode_lost(&record, &count))
			ring->announced_losses += count;
		if (unlikely(record.type == RECORD_THROTTLE)) {
			drain->throttles++;
			// An idle CPU has no ticks, so there any rate looks too high.
			drain->throttled_work |= record_sample_id(&record).pid != 0;
		}
		if (unlikely(dropping)) {
			dropped += count;
			if (ring->is_side_band)
				note_gap(drain, record.time);
			continue;
		}
		if (ring->is_side_band)
			take_side_band(drain, &record);
		else if (unlikely(drain->snapshot.after_gap))
			cover_sample(drain, &record);
		if (drain->cpu_readers)
			cpu_readers_count(drain->cpu_readers, &record);
		add_record(drain, ring, &record);
	}
	if (dropped)
		add_loss(drain, ring, 0, dropped);
	return record.time;
}

/**
 * The kernel announces a loss only with the next record that fits, which may be long in coming and
 * is too late to keep samples from a stale map. So a ring that was nearly full counts as a gap.
 */
static void drain_ring(struct drain *drain, struct record_ring *ring)
{
	uint64_t old_tail = ring->ring.tail;
	uint64_t time = read_ring(drain, ring);
	ring_end(&ring->ring);
	ring_begin(&ring->ring);
	size_t largest = ring->is_side_band ? LARGEST_SIDE_BAND_RECORD : LARGEST_RECORD;
	if (ring->ring.head - old_tail + largest <= ring->ring.size)
		return;
	ring->was_full = true;
	if (ring->is_side_band)
		note_gap(drain, time ?: now(drain));
	else if (drain->plan->has_spans)
		add_loss(drain, ring, 0, 0); // whatever it has lost, it loses no more
}

bool drain_side_band(struct drain *drain)
{
	vector_for_each(ring, drain->rings)
		if (ring->is_side_band)
			drain_ring(drain, ring);
	return send_side_band(drain);
}

static void pass_on(struct drain *drain, uint64_t complete_until)
{
	cpu_readers_collect(drain->cpu_readers, drain->batch, drain->dropping);
	add_synthesized(drain);
	send_side_band(drain);
	drain->batch->complete_until = complete_until;
	drain->batch->needs_haste = drain->hasty_pids.count;
	// One that lives is enough.
	if (drain->hasty_pids.count && !proc_exists(drain->hasty_pids.items[0]))
		forget_ended_hasty(drain);
	pinner_pass_on(drain->pinner, drain->batch, drain->worker);
	drain->batch = worker_take_batch(drain->worker);
}

static void adapt_to_backlog(struct drain *drain)
{
	size_t backlog = pinner_backlog(drain->pinner) + worker_backlog(drain->worker);
	size_t steps = MIN(backlog, DROP_SAMPLES) / SHORTENING_STEP;
	drain->batch->stack_limit = steps ? FIRST_STACK_LIMIT >> (steps - 1) : 0;
	drain->dropping = backlog >= DROP_SAMPLES;
	drain->overwhelmed = backlog >= DROP_EVERYTHING;
}

static void mend_gap(struct drain *drain)
{
	if (!drain->gap_time)
		return;
	batch_add_gap(drain->side_band, drain->gap_time);
	// With no room for a description, the gap goes on.
	drain->gap_time = drain->overwhelmed ? now(drain) : NO_TIME;
	if (!drain->overwhelmed)
		proc_snapshot_retake(&drain->snapshot, &drain->builder);
}

static void take_all(struct drain *drain)
{
	drain_side_band(drain);
	mend_gap(drain);
	vector_for_each(ring, drain->rings)
		if (!ring->is_side_band)
			drain_ring(drain, ring);
	if (drain->hooks)
		hooks_drain(drain->hooks,
			    (struct hooks_output){ drain->batch, drain->dropping, &drain->snapshot,
						   &drain->builder });
}

void drain_all(struct drain *drain)
{
	uint64_t complete_until = now(drain) - LATEST_ARRIVAL_MS * NS_PER_MS;
	adapt_to_backlog(drain);
	take_all(drain);
	pass_on(drain, complete_until);
}

void drain_finish(struct drain *drain)
{
	cpu_readers_stop(drain->cpu_readers);
	uint64_t skipped = drain->plan->bpf ? bpf_programs_stop(drain->plan->bpf) : 0;
	drain->dropping = drain->overwhelmed = false;
	take_all(drain);
	if (skipped)
		add_loss(drain, drain->rings->items, 0, skipped);
	vector_for_each(counter, &drain->counters->all) {
		struct counter_reading reading;
		if (!counter->ring || !counter_read(counter, drain->plan, &reading))
			continue;
		uint64_t announced = MIN(reading.own.lost, counter->ring->announced_losses);
		counter->ring->announced_losses -= announced;
		uint64_t untold = reading.own.lost - announced;
		// With room in the ring, those are a timer's overruns, which the next sample
		// carries.
		if (untold && counter->ring->was_full)
			add_loss(drain, counter->ring, counter->id, untold);
	}
	pass_on(drain, UINT64_MAX);
	pinner_settle(drain->pinner);
	cpu_readers_note_misses(drain->cpu_readers);
}

void drain_start(struct drain *drain)
{
	drain->builder =
		(struct record_builder){ .out = &drain->synthesized, .events = drain->events };
	drain->batch = NEW(struct batch);
	drain->side_band = NEW(struct batch);
	drain->snapshot.plan = drain->spawners.plan = drain->plan;
	drain->interpreters =
		interpreters_create(drain->plan, drain->events, drain->counters, drain->binaries);
	drain->cpu_readers = interpreters_cpu_readers(drain->interpreters);
	drain->pinner =
		pinner_start(drain->plan, drain->events, drain->binaries, drain->interpreters);
	drain->scratch = mem_alloc(LARGEST_RECORD);
	// The description has no time, so it comes first, and the kernel's records override it.
	drain_side_band(drain);
	proc_snapshot_take(&drain->snapshot, &drain->builder);
	add_synthesized(drain);
	send_side_band(drain);
	pinner_settle(drain->pinner);
	interpreters_settle(drain->interpreters);
}

void drain_deinit(struct drain *drain)
{
	pinner_destroy(drain->pinner);
	interpreters_destroy(drain->interpreters);
	batch_destroy(drain->batch);
	batch_destroy(drain->side_band);
	proc_snapshot_deinit(&drain->snapshot);
	spawners_deinit(&drain->spawners);
	buffer_deinit(&drain->synthesized);
	vector_deinit(&drain->hasty_pids);
	free(drain->scratch);
}
