/**
 * @file
 * What a trace tells of the machine and the moment of its recording.
 */
#pragma once

#include "format/trace_info.h"

/** `arguments` are the recorder's, with a NULL after them. `clock` is that of the records. */
void host_describe(struct trace_info *info, char *const *arguments, int clock);
