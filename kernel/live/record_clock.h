/**
 * @file
 * The time as the kernel puts it in records. A time namespace shifts the monotonic and boot clocks
 * that a process reads, but not those. It is thread-safe.
 */
#pragma once

#include "base/clock.h"

uint64_t record_clock_now_ns(clockid_t clock);

/** By how much a process's CLOCK_MONOTONIC is ahead of the records'; 0 if it is gone. */
int64_t record_clock_monotonic_offset_ns(int32_t pid, int32_t parent);
