#include "convert/tracks.h"

#include <errno.h>

#include "base/file.h"

enum {
	BATCH_SAMPLES = 1 << 16
};

/* A counting sort, which keeps each track's samples in their order. */
static void spool_batch(struct tracks *t)
{
	uint32_t next = 0;
	vector_for_each(index, &t->in_batch) {
		struct track *track = &t->all.items[*index];
		uint32_t count = track->waiting;
		vector_push(&track->runs, (struct track_run){ t->spooled + next, count });
		track->waiting = next;
		next += count;
	}
	vector_reserve(&t->sorted, t->batch.count);
	vector_for_each(sample, &t->batch)
		t->sorted.items[t->all.items[sample->track].waiting++] = *sample;
	vector_for_each(index, &t->in_batch)
		t->all.items[*index].waiting = 0;

	if (!t->err && !file_write_all(t->fd, t->sorted.items, next * sizeof(*t->sorted.items)))
		t->err = error_hint(error_errno("cannot write samples to a temporary file"),
				    "set TMPDIR to a folder with more room");
	t->spooled += next;
	t->batch.count = t->in_batch.count = 0;
}

static void take_sample(struct observer *observer, const struct sample *sample)
{
	struct tracks *t = CONTAINER_OF(observer, struct tracks, observer);
	const struct event_row *event = &t->profile->events.items[sample->event_id];
	uint32_t *id = hash_map_slot(&t->ids, sample->thread_id, event->first_kind_id);
	bool is_wait = event_has_spans(event),
	     is_whole_call = t->wants_whole_calls && event->kind == EVENT_CALLS;
	uint64_t period = is_whole_call ? sample->time - sample->start : sample->period;
	uint64_t start = sample->time - (is_wait ? MIN(period, sample->time) : 0);
	if (!*id) {
		vector_push(&t->all, (struct track){ .event_id = sample->event_id,
						     .thread_id = sample->thread_id,
						     .has_waits = is_wait,
						     .has_whole_calls = is_whole_call,
						     .period = sample->period,
						     .first_ns = start });
		*id = t->all.count;
	}
	uint32_t index = *id - 1;
	struct track *track = &t->all.items[index];
	// No viewer takes time that runs backwards, as it can in a damaged trace.
	track->last_ns = MAX(track->last_ns, start);
	track->first_ns = is_whole_call ? MIN(track->first_ns, start) : track->first_ns;
	track->end_ns = MAX(track->end_ns, sample->time);
	track->samples++;
	track->periods_vary |= sample->period != track->period;
	if (!track->waiting++)
		vector_push(&t->in_batch, index);
	vector_push(&t->batch, (struct track_sample){ is_whole_call ? start : track->last_ns,
						      period, sample->stack_id, index });
	if (t->batch.count == BATCH_SAMPLES)
		spool_batch(t);
}

static bool has_failed(const struct observer *observer)
{
	return CONTAINER_OF(observer, const struct tracks, observer)->err;
}

static void start_times_at_zero(struct tracks *t)
{
	const struct profile *profile = t->profile;
	AUTO_FREE uint64_t *origins = NEW_ARRAY(uint64_t, profile->traces.count);
	vector_for_each(track, &t->all) {
		uint64_t *origin = &origins[profile->events.items[track->event_id].trace_id];
		if (track->first_ns != NO_TIME && (*origin == NO_TIME || track->first_ns < *origin))
			*origin = track->first_ns;
	}
	vector_for_each(track, &t->all) {
		track->origin_ns = origins[profile->events.items[track->event_id].trace_id];
		track->first_ns -= MIN(track->first_ns, track->origin_ns);
		track->last_ns -= MIN(track->last_ns, track->origin_ns);
		t->end_ns = MAX(t->end_ns, track->end_ns - MIN(track->end_ns, track->origin_ns));
	}
}

struct error *tracks_read(struct tracks *t, struct conversion *conversion)
{
	TRY(file_open_scratch(&t->fd));
	t->profile = &conversion->profile;
	t->observer = (struct observer){ .sample = take_sample, .failed = has_failed };
	TRY(conversion_observe(conversion, NAME_AT_END, &t->observer));
	spool_batch(t);
	start_times_at_zero(t);
	return TAKE(t->err);
}

bool track_pass_refill(struct track_pass *pass)
{
	struct tracks *t = pass->tracks;
	size_t left = pass->track->runs.count - pass->runs_done;
	if (t->err || !left)
		return false;
	struct track_run run =
		pass->track->runs.items[pass->backwards ? left - 1 : pass->runs_done];
	pass->runs_done++;
	struct track_sample *samples = t->sorted.items;
	ssize_t size = run.count * sizeof(*samples);
	errno = EIO; // for a short read
	if (pread(t->fd, samples, size, run.first * sizeof(*samples)) != size) {
		t->err = error_errno("cannot read samples back from a temporary file");
		return false;
	}
	for (uint32_t i = 0; i < run.count; i++)
		samples[i].time_ns -= MIN(samples[i].time_ns, pass->track->origin_ns);
	pass->start = samples;
	pass->end = samples + run.count;
	return true;
}

void tracks_deinit(struct tracks *t)
{
	if (t->observer.sample)
		close(t->fd);
	vector_for_each(track, &t->all)
		vector_deinit(&track->runs);
	vector_deinit(&t->all);
	vector_deinit(&t->batch);
	vector_deinit(&t->sorted);
	vector_deinit(&t->in_batch);
	hash_map_deinit(&t->ids);
	error_destroy(t->err);
}
