/**
 * @file
 * One recording from start to end. The calling thread drains the rings.
 */
#pragma once

#include "record/modes.h"

/**
 * Records, says on standard error how it went, and returns xrec's exit status. `arguments` are
 * xrec's own, for the trace. After a signal, it may end the process by that instead.
 */
int session_run(struct record_options *options, struct modes *modes, char *const *arguments);
