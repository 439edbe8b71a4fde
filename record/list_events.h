/**
 * @file
 * `xrec --list`: the events that this machine offers.
 */
#pragma once

#include "base/cli.h"

/** Prints one event a line: those whose name or kind holds one of the globs, or all for none. */
MUST_CHECK struct error *list_events_print(const cli_words *globs);
