#include "record/rings.h"

#include <errno.h>
#include <unistd.h>

#include "resolve/unwind/unwinder.h"

enum {
	KB = 1 << 10,
	MB = 1 << 20,

	SMALLEST_SIDE_BAND_RING = 16 * KB,
	LARGEST_SIDE_BAND_RING = 512 * KB,
	ALL_SIDE_BAND_RINGS = 16 * MB,

	SMALLEST_SAMPLE_RING = 512 * KB, // which kernel.perf_event_mlock_kb grants for each CPU
	LARGEST_SAMPLE_RING = 32 * MB,
	UNKNOWN_RATE_RING = 16 * MB, // for events that come as fast as the program makes them
	WHOLE_STACK_RING = 8 * MB,   // at any rate
	ALL_SAMPLE_RINGS = 128 * MB,

	// On a busy machine our thread may wait tens of milliseconds for its turn.
	RING_FILLS_A_SECOND = 5,
	// At any frequency, a hardware counter fires in a burst until the kernel finds its period.
	SAMPLES_IN_A_BURST = 30,
	// The kernel writes one while we read another. Only for this is a stack copy shrunk.
	FEWEST_SAMPLES_IN_A_RING = 2,
	// With room for so long of them, copies are made as large as the kernel allows.
	ROOM_FOR_LARGE_COPIES_MS = 50,
	SAMPLE_WITHOUT_STACK = 512, // bytes, roughly
};

struct ring_sizes {
	size_t samples, side_band;
};

static uint64_t bytes_needed(const struct plan *plan, int cpu)
{
	uint64_t needed = 0;
	vector_for_each(event, &plan->events) {
		const struct attr *attr = &event->attr;
		if (event->role != ROLE_SAMPLED || !attr->period || job_is_hook(event->bpf_job) ||
		    !cpu_list_has(&event->cpus, cpu))
			continue;
		uint64_t sample = SAMPLE_WITHOUT_STACK + attr->sample_stack_user;
		uint64_t samples = MAX(attr->period / RING_FILLS_A_SECOND, SAMPLES_IN_A_BURST);
		needed += attr->flags & ATTR_FREQ ? samples * sample : UNKNOWN_RATE_RING;
		if (job_copies(event->bpf_job))
			needed = MAX(needed, WHOLE_STACK_RING);
	}
	return needed;
}

/** Doubles `size` until it reaches `needed`, or until `count` such rings would exceed `total`. */
static size_t grow_within(size_t size, uint64_t needed, size_t count, uint64_t total)
{
	while (size < needed && 2 * (uint64_t)size * count <= total)
		size *= 2;
	return size;
}

static struct ring_sizes wanted_sizes(const struct plan *plan)
{
	const struct targets *targets = &plan->targets;
	uint64_t needed = 0;
	vector_for_each(cpu, &targets->chosen)
		needed = MAX(needed, bytes_needed(plan, *cpu));
	size_t samples = grow_within(SMALLEST_SAMPLE_RING, MIN(needed, LARGEST_SAMPLE_RING),
				     targets->chosen.count, ALL_SAMPLE_RINGS);
	size_t side_band =
		grow_within(MAX(getpagesize(), SMALLEST_SIDE_BAND_RING), LARGEST_SIDE_BAND_RING,
			    targets->online.count, ALL_SIDE_BAND_RINGS);
	return (struct ring_sizes){ plan->options->ring_size ?: samples, side_band };
}

size_t rings_size_for_messages(const struct plan *plan)
{
	return plan->options->ring_size
		       ?: grow_within(SMALLEST_SAMPLE_RING, UNKNOWN_RATE_RING,
				      plan->targets.chosen.count, ALL_SAMPLE_RINGS);
}

/** The next sizes to try. Returns false if there are no smaller ones. */
static bool shrink(struct ring_sizes *sizes)
{
	size_t page = getpagesize();
	// Where even the smallest sample rings do not fit, they still go ahead of the others.
	size_t share = sizes->samples > SMALLEST_SAMPLE_RING ? sizes->samples / 16 : 0;
	if (sizes->side_band > MAX(share, MAX(page, SMALLEST_SIDE_BAND_RING)))
		sizes->side_band /= 2;
	else if (sizes->samples > page)
		sizes->samples /= 2;
	else
		return false;
	return true;
}

static struct error *add_ring(ring_list *rings, int cpu, size_t size, bool is_side_band,
			      const struct plan *plan)
{
	// A side-band record wakes us at once, since its file must be pinned while it exists. A
	// small sample ring wakes us early, which leaves more of it for the wait for our turn.
	size_t wake_bytes = is_side_band && !plan->wakes_at_exec
				    ? 1
				    : size / (size <= 2 * SMALLEST_SAMPLE_RING ? 8 : 4);
	struct record_ring ring = { .is_side_band = is_side_band };
	TRY(ring_init(&ring.ring, cpu, size, wake_bytes, plan->options->clock));
	vector_push(rings, ring);
	return NULL;
}

/** The first `doubled` sample rings are twice the size. */
static struct error *add_rings(ring_list *rings, const struct plan *plan, struct ring_sizes sizes,
			       size_t doubled)
{
	size_t made = 0;
	rings_deinit(rings);
	vector_for_each(cpu, &plan->targets.online) {
		if (cpu_list_has(&plan->targets.chosen, *cpu))
			TRY(add_ring(rings, *cpu, sizes.samples << (made++ < doubled), false,
				     plan));
		TRY(add_ring(rings, *cpu, sizes.side_band, true, plan));
	}
	return NULL;
}

/** How many more rings of this size can be locked, up to `most`. */
static size_t count_spare(const struct plan *plan, size_t size, size_t most)
{
	CLEANUP(rings_deinit) ring_list spare = { 0 };
	struct error *err = NULL;
	while (!err && spare.count < most)
		err = add_ring(&spare, plan->targets.chosen.items[0], size, false, plan);
	error_destroy(err);
	return spare.count;
}

/** Sizes are powers of two, so up to half of what may be locked is left. Some CPUs get that. */
static struct error *use_spare_memory(ring_list *rings, const struct plan *plan,
				      struct ring_sizes sizes)
{
	size_t doubled = count_spare(plan, sizes.samples, plan->targets.chosen.count);
	CLEANUP(error_destroy_at)
	struct error *taken_meanwhile = doubled ? add_rings(rings, plan, sizes, doubled) : NULL;
	return taken_meanwhile ? add_rings(rings, plan, sizes, 0) : NULL;
}

const char *ring_limit_remedy(enum ring_limit limit)
{
	static const char *const remedies[] = {
		[RING_LIMIT_CHOSEN] = "give a larger -m",
		[RING_LIMIT_LOCKED_MEMORY] = "raise 'ulimit -l'",
		[RING_LIMIT_MEMORY] = "free some memory",
	};
	return remedies[limit];
}

/** Joins need some time to be believed, so a short program's deep stacks rely on the copy. */
static void enlarge_stack_copies(struct plan *plan, size_t ring_size)
{
	uint64_t rate = 0;
	vector_for_each(event, &plan->events) {
		if (event->role != ROLE_SAMPLED || !event->attr.period || event->bpf_job)
			continue;
		if (!(event->attr.flags & ATTR_FREQ))
			return;
		rate += event->attr.period;
	}
	if (MAX(rate * ROOM_FOR_LARGE_COPIES_MS / 1000, SAMPLES_IN_A_BURST) * LARGEST_SURE_COPY >
	    ring_size)
		return;
	vector_for_each(event, &plan->events)
		if (event->wants_whole_stacks && !event->bpf_job && event->spec.leader < 0)
			event->attr.sample_stack_user = LARGEST_SURE_COPY;
}

static void fit_stack_copies(struct plan *plan, size_t ring_size, enum ring_limit limit)
{
	size_t most = ring_size / FEWEST_SAMPLES_IN_A_RING - SAMPLE_WITHOUT_STACK;
	bool shrunk = false;
	vector_for_each(event, &plan->events)
		if (event->attr.sample_stack_user > most) {
			event->attr.sample_stack_user = most;
			shrunk = true;
		}
	if (shrunk)
		cli_note(
			"copying only %zu bytes of each stack, to fit rings of %zu KB; %s for more",
			most, ring_size / KB, ring_limit_remedy(limit));
}

struct error *rings_init(ring_list *rings, struct plan *plan, enum ring_limit *limit)
{
	// What may be locked depends on the user's other recordings too, so only trying tells.
	const struct ring_sizes wanted = wanted_sizes(plan);
	struct ring_sizes sizes = wanted;
	*limit = RING_LIMIT_CHOSEN;
	for (struct error *err; (err = add_rings(rings, plan, sizes, 0));) {
		if ((err->number != ENOMEM && err->number != EDQUOT) || !shrink(&sizes))
			return err;
		*limit = err->number == EDQUOT ? RING_LIMIT_LOCKED_MEMORY : RING_LIMIT_MEMORY;
		error_destroy(err);
	}
	if (sizes.samples < plan->options->ring_size)
		cli_note("using rings of %zu KB, as no more memory can be locked; %s for more",
			 sizes.samples / KB, ring_limit_remedy(*limit));
	else if (sizes.samples < wanted.samples && *limit == RING_LIMIT_LOCKED_MEMORY)
		TRY(use_spare_memory(rings, plan, sizes));
	enlarge_stack_copies(plan, sizes.samples);
	fit_stack_copies(plan, sizes.samples, *limit);
	return NULL;
}

void rings_deinit(ring_list *rings)
{
	vector_for_each(ring, rings) {
		ring_deinit(&ring->ring);
		sample_parts_deinit(&ring->parts);
		vector_deinit(&ring->aliases);
	}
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
