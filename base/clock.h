/**
 * @file
 * The time now.
 */
#pragma once

#include <time.h>

#include "base/compiler.h"

static inline uint64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static inline uint64_t clock_now_ns(clockid_t clock)
{
	struct timespec now = { 0 };
	clock_gettime(clock, &now);
	return timespec_ns(now);
}
