/* For workloads whose profile is known by construction. */
#pragma once

#include <time.h>

static inline __attribute__((always_inline)) long thread_cpu_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000L + now.tv_nsec / 1000;
}

/* Spins in the calling function for that much of its thread's CPU time. */
#define BURN_MS(ms)                                                                      \
	for (long end_ = thread_cpu_us() + (ms)*BURN_US_PER_MS; thread_cpu_us() < end_;) \
		for (int i_ = 0; i_ < 300000; i_++)                                      \
	__asm__ volatile("")

/* A function that keeps its own frame and name. */
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

/* A test that needs few samples may shorten the work. */
#ifndef BURN_US_PER_MS
#define BURN_US_PER_MS 1000L
#endif
