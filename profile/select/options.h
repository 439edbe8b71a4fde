/**
 * @file
 * The options by which xconv and xrep read their inputs.
 */
#pragma once

#include "profile/select/selection.h"

struct profile_options {
	struct selection selection;
	struct binary_search search;
	bool no_inline;
};

/** For a struct cli: the options, kept in `member` of the program's configuration. */
#define PROFILE_OPTION_GROUPS(type, member)                                              \
	{ "Selecting samples", selection_options, offsetof(type, member.selection) },    \
		{ "Frames", profile_frame_options, offsetof(type, member) },             \
	{                                                                                \
		"Finding binaries", binary_search_options, offsetof(type, member.search) \
	}

extern const struct cli_option profile_frame_options[];

void profile_options_deinit(struct profile_options *options);

/** Whether they leave every row as it is. */
bool profile_options_take_everything(const struct profile_options *options);
