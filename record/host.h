/**
 * @file
 * Fills in a trace's description of the host, its clocks and the command line.
 */
#pragma once

#include "format/trace_info.h"
#include "record/options.h"

/** Says what is wrong with /proc, if it cannot describe the tasks that are to be recorded. */
MUST_CHECK struct error *host_check_proc(const struct record_options *options);

/** `arguments` are the recorder's, with a NULL after them. `clock` is that of the records. */
void host_describe(struct trace_info *info, char *const *arguments, int clock);
