/**
 * @file
 * Sleeps until a recording needs attention, and notices when the attached tasks have all ended.
 */
#pragma once

#include <poll.h>

#include "record/counters.h"

struct watch {
	const ring_list *rings;
	VECTOR(struct pollfd) fds;
	size_t first_side_band;
	uint64_t side_band_rests_until_ns;
	uint64_t side_band_due_ns; // when to look at rings that do not wake us, or UINT64_MAX
	VECTOR(int) living;	   // a counter of each attached thread that may not have ended
	bool tasks_ended;
};

struct wakeup {
	bool signalled, samples, side_band;
};

void watch_init(struct watch *watch, int signal_fd, int hooks_fd, int relay_fd,
		const ring_list *rings, const struct counters *counters, const struct plan *plan);
void watch_deinit(struct watch *watch);

/** Call it after each look at the side-band rings that a wakeup asked for. */
void watch_took_side_band(struct watch *watch, uint64_t now_ns, bool found_any);

/** May return early with nothing to tell. Times are on CLOCK_MONOTONIC. */
struct wakeup watch_wait(struct watch *watch, uint64_t now_ns, uint64_t deadline_ns);
