#include "record/watch.h"

#include <sys/eventfd.h>

#include "base/clock.h"

/* Side-band records come in bursts, a dozen for each exec. One wake-up takes a whole burst. */
#define SIDE_BAND_REST_NS (4 * NS_PER_MS)
/* Where only an exec wakes us, this is how long a dlopen() may go unseen. */
#define SIDE_BAND_POLL_NS (20 * NS_PER_MS)
/* A program of higher priority can keep a relay from running. A small ring fills in 16 ms. */
#define RELAYED_POLL_NS (5 * NS_PER_MS)

/* The order of the descriptors. Side-band rings come last, so that they can be left out. */
enum {
	SIGNALS,
	LIVING_TASK,
	HOOKS,
	RELAY,
	FIRST_RING,
};

static void add_rings(struct watch *watch, const ring_list *rings, bool side_band)
{
	vector_for_each(ring, rings)
		if (ring->is_side_band == side_band)
			vector_push(&watch->fds, (struct pollfd){ ring->ring.fd, POLLIN });
}

void watch_init(struct watch *watch, int signal_fd, int hooks_fd, int relay_fd,
		const ring_list *rings, const struct counters *counters, const struct plan *plan)
{
	*watch = (struct watch){ rings, .side_band_due_ns = plan->wakes_at_exec ? 0 : UINT64_MAX };
	vector_push(&watch->fds, (struct pollfd){ signal_fd, POLLIN });
	vector_push(&watch->fds, (struct pollfd){ .fd = -1 });
	vector_push(&watch->fds, (struct pollfd){ hooks_fd, POLLIN });
	vector_push(&watch->fds, (struct pollfd){ relay_fd, POLLIN });
	add_rings(watch, rings, false);
	watch->first_side_band = watch->fds.count;
	add_rings(watch, rings, true);

	// A counter with a ring hangs up when its thread, and all that inherited it, have ended.
	uint32_t last = UINT32_MAX;
	vector_for_each(counter, &counters->all)
		if (plan->targets.scope == SCOPE_TASKS && counter->ring && !counter->is_on_cpu &&
		    counter->target != last && plan->targets.all.items[counter->target].measured) {
			last = counter->target;
			vector_push(&watch->living, counter->fd);
		}
}

void watch_deinit(struct watch *watch)
{
	vector_deinit(&watch->fds);
	vector_deinit(&watch->living);
}

void watch_took_side_band(struct watch *watch, uint64_t now_ns, bool found_any)
{
	if (found_any)
		watch->side_band_rests_until_ns = now_ns + SIDE_BAND_REST_NS;
	if (watch->side_band_due_ns != UINT64_MAX)
		watch->side_band_due_ns =
			now_ns + (found_any ? SIDE_BAND_REST_NS : SIDE_BAND_POLL_NS);
}

/** Returns whether there are any. */
static bool leave_out_relayed(struct watch *watch)
{
	struct pollfd *fd = &watch->fds.items[FIRST_RING];
	bool any = false;
	vector_for_each(ring, watch->rings)
		if (!ring->is_side_band) {
			fd->fd = ring->is_relayed ? -1 : ring->ring.fd;
			any |= fd++->fd < 0;
		}
	return any;
}

static bool is_relay_late(const struct watch *watch)
{
	vector_for_each(ring, watch->rings)
		if (ring->is_relayed && ring_unread(&ring->ring) > ring->ring.size / 4)
			return true;
	return false;
}

struct wakeup watch_wait(struct watch *watch, uint64_t now_ns, uint64_t deadline_ns)
{
	struct pollfd *fds = watch->fds.items;
	size_t count = watch->fds.count;
	deadline_ns = MIN(deadline_ns, watch->side_band_due_ns);
	if (now_ns < watch->side_band_rests_until_ns) {
		count = watch->first_side_band;
		deadline_ns = MIN(deadline_ns, watch->side_band_rests_until_ns);
	}
	if (leave_out_relayed(watch))
		deadline_ns = MIN(deadline_ns, now_ns + RELAYED_POLL_NS);
	// One living thread is enough to go on. Polling its counter also polls that counter's
	// ring, and takes the wake-up that the ring's own descriptor would have given.
	fds[LIVING_TASK] =
		(struct pollfd){ watch->living.count ? *vector_last(&watch->living) : -1, POLLIN };

	uint64_t wait_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
	struct timespec timeout = { wait_ns / NS_PER_S, wait_ns % NS_PER_S };
	int ready = ppoll(fds, count, &timeout, NULL);
	struct wakeup wakeup = { .side_band =
					 clock_now_ns(CLOCK_MONOTONIC) >= watch->side_band_due_ns };
	wakeup.samples = is_relay_late(watch);
	if (ready <= 0)
		return wakeup;

	wakeup.signalled = fds[SIGNALS].revents;
	if (fds[LIVING_TASK].revents & (POLLHUP | POLLERR))
		watch->tasks_ended = !--watch->living.count;
	else
		wakeup.samples |= !!fds[LIVING_TASK].revents;
	if (fds[RELAY].revents)
		eventfd_read(fds[RELAY].fd, &(eventfd_t){ 0 });
	for (size_t i = HOOKS; i < count; i++)
		*(i < watch->first_side_band ? &wakeup.samples : &wakeup.side_band) |=
			!!fds[i].revents;
	return wakeup;
}
