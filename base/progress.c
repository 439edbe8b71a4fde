#include "base/progress.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define FIRST_DELAY_NS (500 * NS_PER_MS)
#define INTERVAL_NS (100 * NS_PER_MS)

static uint64_t next_ns;
static atomic_bool shown;

void progress_show(const char *what, uint64_t done, uint64_t total)
{
	uint64_t now = clock_now_ns(CLOCK_MONOTONIC_COARSE);
	if (!next_ns)
		next_ns = isatty(STDERR_FILENO) ? now + FIRST_DELAY_NS : UINT64_MAX;
	if (now < next_ns)
		return;
	next_ns = now + INTERVAL_NS;
	shown = true;
	fprintf(stderr, "\r%s: %s %.0f%%\033[K", program_invocation_short_name, what,
		100.0 * done / MAX(total, 1));
}

void progress_clear(void)
{
	if (atomic_exchange(&shown, false))
		fputs("\r\033[K", stderr);
}
