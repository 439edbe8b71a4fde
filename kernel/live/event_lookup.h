/**
 * @file
 * From the text of one event to its specs: the part of the syntax that asks the machine.
 */
#pragma once

#include "kernel/live/event_spec.h"

/** An event is HEAD[/TERMS/][MODIFIERS]. Without terms, modifiers are still part of the head. */
struct event_text {
	const char *whole;
	char *head;
	const char *terms;     // or NULL
	const char *modifiers; // or NULL
};

/** Appends the specs, outside any group. May cut the head short. */
MUST_CHECK struct error *event_lookup(struct event_specs *specs, struct event_text *text);
