/**
 * @file
 * Follows each thread onto and off its CPU, for a reading, and derives the event `off-cpu`.
 *
 * A spell is shown to the observers when it ends. An `off-cpu` sample has that time too, which
 * keeps samples in order. A spell whose end was lost is left out, since its length is unknown.
 */
#pragma once

#include "profile/model/observer.h"

/** NULL if the trace has no switch records. Call it after selection_narrow(). */
struct spells *spells_create(struct reading *reading, struct trace *trace,
			     const struct selection *selection);
void spells_destroy(struct spells *spells);

/** Samples of these events only serve to explain spells. They are nobody else's. */
enum spell_clue {
	CLUE_NONE,
	CLUE_STACK,
	CLUE_WAKEUP,
};

enum spell_clue spells_clue(const struct spells *spells, const struct event *event);
void spells_take_stack(struct spells *spells, const struct sample *sample);
void spells_take_wakeup(struct spells *spells, uint64_t time, const struct sample_fields *fields);

/** Takes every record but samples, after the tasks have. */
void spells_take_record(struct spells *spells, const struct record *record);

/** Ends all spells, unfinished. */
void spells_cut(struct spells *spells, uint64_t time);
