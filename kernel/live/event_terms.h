/**
 * @file
 * The two ways to qualify an event: terms, as in "/umask=1,period=1000/", and modifiers, as in
 * ":upp". Strings that a spec keeps are put in the arena.
 */
#pragma once

#include "kernel/live/event_spec.h"
#include "kernel/live/pmu.h"

/**
 * Applies the text between the slashes. Without a PMU, only the terms that every event has are
 * known. With one, so are its format, its aliases and, for a core, the generic events.
 */
MUST_CHECK struct error *event_terms_apply(const char *terms, const struct pmus *pmus,
					   const struct pmu *pmu, struct arena *arena,
					   struct event_spec *spec);

/** Whether the text is made of modifiers alone. */
bool event_modifiers_valid(const char *letters);

/** Adds to the modifiers that the spec has, as a group's add to its members'. */
MUST_CHECK struct error *event_modifiers_apply(const char *letters, struct event_spec *spec);

/** Reads a whole decimal or 0x number. */
bool event_number_parse(const char *text, uint64_t *number);

/** Reads a whole raw event, such as "r1a8". */
bool event_raw_parse(const char *text, uint64_t *config);
