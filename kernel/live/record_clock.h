/**
 * @file
 * The time as the kernel puts it in records. A time namespace shifts the monotonic and boot clocks
 * that a process reads, but not those. It is thread-safe.
 */
#pragma once

#include "base/clock.h"

uint64_t record_clock_now_ns(clockid_t clock);
