/**
 * @file
 * The events of a plan that BPF hooks stand in for. None is opened: their records are made here,
 * from the hooks' messages, on the thread that drains the rings.
 */
#pragma once

#include "record/batch.h"
#include "record/proc_snapshot.h"

struct hooks;

/** Leaves `hooks` NULL if no event is hooked. It is to be destroyed even on failure. */
MUST_CHECK struct error *hooks_create(const struct plan *plan, struct trace_info *info,
				      struct hooks **hooks);
void hooks_destroy(struct hooks *hooks);

/** Readable when it is time for hooks_drain(); or -1. */
int hooks_fd(const struct hooks *hooks);

struct hooks_output {
	struct batch *batch;
	bool dropping; // the records are only counted, as lost
	struct proc_snapshot *snapshot;
	const struct record_builder *builder; // for the snapshot's records, and for LOST
};

void hooks_drain(struct hooks *hooks, struct hooks_output output);
