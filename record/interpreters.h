/**
 * @file
 * Notices the processes that run an interpreter, whose frames must be read at the very sample, and
 * tells whatever reads them. It looks into their binaries on a thread of its own.
 */
#pragma once

#include "record/plan.h"

/** NULL if the plan has no use for it. The arguments must outlive it. */
struct interpreters *interpreters_create(const struct plan *plan, struct binary_set *binaries);
void interpreters_destroy(struct interpreters *interpreters);

/** Takes each side-band record, once its file is pinned. */
void interpreters_take(struct interpreters *interpreters, const struct record *record);

/** Waits until all that it has taken is dealt with. */
void interpreters_settle(struct interpreters *interpreters);
