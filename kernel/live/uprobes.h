/**
 * @file
 * One tracepoint that fires at many places in programs' code, defined through tracefs.
 *
 * The uprobe PMU would need no definition, but with `inherit` it makes its target's fork() fail.
 * One tracepoint serves all places because the kernel takes tens of milliseconds to release each.
 *
 * A definition outlives a process that is killed, though it does nothing once its events are
 * closed. Its owner therefore locks a byte of tracefs's uprobe_events, whose number is in the
 * tracepoint's name: whoever can take that lock may remove it, from any pid namespace.
 */
#pragma once

#include "base/error.h"

struct uprobes;

/** `tracefs` is from tracefs_find(). The tracepoint exists once it has a place. */
MUST_CHECK struct error *uprobes_create(const char *tracefs, struct uprobes **uprobes);

/** Such as "xtr_123:calls". */
const char *uprobes_tracepoint(const struct uprobes *uprobes);

/** Adds a place in an open file. All must fetch fields of the same names and types. */
MUST_CHECK struct error *uprobes_add(struct uprobes *uprobes, int fd, uint64_t file_offset,
				     const char *fields);

/** Removes the tracepoint, whose events must have been closed. */
void uprobes_destroy(struct uprobes *uprobes);

/** Removes the tracepoints of processes that are gone, if there are any and we may. */
void uprobes_remove_stale(void);
