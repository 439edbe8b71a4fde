#include "record/rings.h"

#include <errno.h>
#include <unistd.h>

enum {
	KB = 1 << 10,
	MB = 1 << 20,

	SIDE_BAND_RING = 512 * KB,
	SMALLEST_SIDE_BAND_RING = 16 * KB,
	SMALLEST_SAMPLE_RING = 512 * KB,
	LARGEST_SAMPLE_RING = 32 * MB,
	UNKNOWN_RATE_RING = 16 * MB, // for events that come as fast as the program makes them
	ALL_SAMPLE_RINGS = 1024 * MB,

	// On a busy machine our thread may wait tens of milliseconds for its turn.
	RING_FILLS_A_SECOND = 5,
	SAMPLES_IN_A_RING = 64,
	SAMPLE_WITHOUT_STACK = 512, // bytes, roughly
	SMALLEST_STACK_COPY = 512,
};

static size_t wanted_size(const struct plan *plan)
{
	uint64_t needed = 0;
	vector_for_each(event, &plan->events) {
		const struct attr *attr = &event->attr;
		uint64_t sample = SAMPLE_WITHOUT_STACK + attr->sample_stack_user;
		if (event->role != ROLE_SAMPLED || !attr->period)
			continue;
		needed += attr->flags & ATTR_FREQ ? attr->period * sample / RING_FILLS_A_SECOND
						  : UNKNOWN_RATE_RING;
	}
	size_t size = SMALLEST_SAMPLE_RING;
	while (size < MIN(needed, LARGEST_SAMPLE_RING) &&
	       2 * size * plan->targets.chosen.count <= ALL_SAMPLE_RINGS)
		size *= 2;
	return size;
}

static struct error *add_ring(ring_list *rings, int cpu, size_t size, bool is_side_band, int clock)
{
	// A side-band record wakes us at once, since its file must be held while it can be.
	struct record_ring ring = { .is_side_band = is_side_band };
	TRY(ring_init(&ring.ring, cpu, size, is_side_band ? 1 : size / 4, clock));
	vector_push(rings, ring);
	return NULL;
}

static struct error *add_rings(ring_list *rings, const struct plan *plan, size_t sample_size,
			       size_t side_band_size)
{
	vector_for_each(cpu, &plan->targets.online) {
		if (cpu_list_has(&plan->targets.chosen, *cpu))
			TRY(add_ring(rings, *cpu, sample_size, false, plan->options->clock));
		TRY(add_ring(rings, *cpu, side_band_size, true, plan->options->clock));
	}
	return NULL;
}

static void fit_stack_copies(struct plan *plan, size_t ring_size)
{
	size_t share = ring_size / SAMPLES_IN_A_RING;
	uint32_t most =
		MAX(share, SAMPLE_WITHOUT_STACK + SMALLEST_STACK_COPY) - SAMPLE_WITHOUT_STACK;
	bool shrunk = false;
	vector_for_each(event, &plan->events)
		if (event->attr.sample_stack_user > MAX(share, most)) {
			event->attr.sample_stack_user = most;
			shrunk = true;
		}
	if (shrunk)
		cli_note("copying only %u bytes of each stack, to fit rings of %zu KB; %s", most,
			 ring_size / KB,
			 plan->options->ring_size == ring_size ? "give a larger -m for more"
							       : "raise 'ulimit -l' for more");
}

struct error *rings_init(ring_list *rings, struct plan *plan)
{
	// What may be locked depends on the user's other recordings too, so only trying tells.
	size_t page = getpagesize(), asked = plan->options->ring_size;
	size_t size = asked ?: wanted_size(plan), side_band_size = SIDE_BAND_RING;
	for (struct error *err; (err = add_rings(rings, plan, size, side_band_size));) {
		rings_deinit(rings);
		if (err->number != ENOMEM || size == page)
			return err;
		error_destroy(err);
		if (side_band_size > MAX(size / 16, MAX(page, SMALLEST_SIDE_BAND_RING)))
			side_band_size /= 2;
		else
			size /= 2;
	}
	if (size < asked)
		cli_note("using rings of %zu KB, as no more memory can be locked; see 'ulimit -l'",
			 size / KB);
	fit_stack_copies(plan, size);
	return NULL;
}

void rings_deinit(ring_list *rings)
{
	vector_for_each(ring, rings)
		ring_deinit(&ring->ring);
	vector_deinit(rings);
}

struct record_ring *rings_find(const ring_list *rings, const struct planned_event *event, int cpu)
{
	if (event->role == ROLE_COUNTED)
		return NULL;
	struct record_ring *ring =
		rings->items + BISECT(rings->items, rings->count, it, it->ring.cpu < cpu);
	return ring->is_side_band == (event->role == ROLE_SIDE_BAND) ? ring : ring + 1;
}
