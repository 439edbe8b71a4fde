/**
 * @file
 * The two rings of each CPU: one for samples, and one for side-band records, which a flood of
 * samples then cannot push out. They are as large as the plan needs and locked memory allows.
 */
#pragma once

#include "kernel/live/ring.h"
#include "record/plan.h"
#include "record/sample_parts.h"

enum {
	WHOLE_STACKS_IN_A_RING = 4 // of the deepest that BPF copies
};

/** An event that was opened anew has an id that the trace does not know. */
struct id_alias {
	uint64_t in_ring, in_trace;
};

struct record_ring {
	struct ring ring;
	bool is_side_band;
	_Atomic bool is_relayed;   // another thread polls it for the drain: see cpu_readers.h
	bool was_full;		   // at some time, or so nearly that a record may not have fitted
	uint64_t announced_losses; // the sum of the LOST records that it has given
	uint64_t bpf_output_id;	   // of the event through which BPF writes to it, or 0
	struct sample_parts parts;
	VECTOR(struct id_alias) aliases;
};

typedef VECTOR(struct record_ring) ring_list;

/** Why the rings are no larger. */
enum ring_limit {
	RING_LIMIT_CHOSEN, // by -m, or by us
	RING_LIMIT_LOCKED_MEMORY,
	RING_LIMIT_MEMORY,
};

/** What the user can do for larger rings, such as "give a larger -m". */
const char *ring_limit_remedy(enum ring_limit limit);

/**
 * Whole stacks matter more than room for many samples, so the plan's stack copies are shrunk only
 * if a ring could not hold two. The list is to be released even on failure.
 */
MUST_CHECK struct error *rings_init(ring_list *rings, struct plan *plan, enum ring_limit *limit);
void rings_deinit(ring_list *rings);

/** Of the BPF ring buffer that each CPU has for hooks. */
size_t rings_size_for_messages(const struct plan *plan);

/** The ring that the event writes to on one of its CPUs, or NULL if it is only counted. */
struct record_ring *rings_find(const ring_list *rings, const struct planned_event *event, int cpu);
