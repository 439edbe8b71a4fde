/**
 * @file
 * Which traces the user asked for, by host and label. A zeroed filter takes all.
 *
 * A trace that it does not take is left out whole, as if it had not been given.
 */
#pragma once

#include "base/cli.h"
#include "profile/model/profile.h"

struct host_filter {
	cli_words hosts;  // lists as they were typed; owned
	cli_words labels; // each is KEY=VALUE; owned. Values of one key are alternatives.
};

cli_parser host_filter_parse_label; // cli_words

static inline bool host_filter_takes_all(const struct host_filter *filter)
{
	return !filter->hosts.count && !filter->labels.count;
}

/** The profile needs only its traces, and its labels in the order of their traces. */
bool host_filter_takes_row(const struct host_filter *filter, const struct profile *profile,
			   uint32_t trace_id);

bool host_filter_takes_trace(const struct host_filter *filter, const struct trace *trace);

/** For a filter that took no input. */
MUST_CHECK struct error *host_filter_error(const struct host_filter *filter);
