/**
 * @file
 * How a recorder lets go of the files and JIT code that no process maps any more.
 *
 * The thread that applies the records makes a sweep now and then. It marks each binary that is
 * mapped, has the others expire, releases what it holds of those, and has them forgotten. A binary
 * that is mapped again later is a new one, with a new id.
 *
 * The time of a sweep is one before which all records have been applied. Looking a binary up counts
 * as using it now, so one whose mapping is still on its way to that thread does not expire.
 */
#pragma once

#include "resolve/binaries/binary.h"

/** A binary that is held may expire, but is not forgotten. Any thread may call these two. */
void binary_hold(struct binary *binary);
void binary_release(struct binary *binary);

void binary_mark_mapped(struct binary *binary, uint64_t time);

/** Files that are still on disk are spared for a while, as they may well be run again. */
void binary_set_expire(struct binary_set *set, uint64_t time);

bool binary_has_expired(const struct binary *binary);

/** Frees the binaries that have expired and are not held, each after a call of `forget`. */
void binary_set_forget_expired(struct binary_set *set, uint64_t time,
			       void (*forget)(void *context, const struct binary *binary),
			       void *context);

/** Whether some file could not be kept open or mapped, because too many were at that time. */
bool binary_set_ran_short(const struct binary_set *set);
