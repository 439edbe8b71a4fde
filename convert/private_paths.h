/**
 * @file
 * Takes the folders out of caveats, for outputs that are made to be sent to others.
 */
#pragma once

#include "base/string_pool.h"
#include "profile/model/profile.h"

/** The paths that caveats may mention. Zeroed, there are none. */
struct private_paths {
	struct string_pool all;
};

void private_paths_add(struct private_paths *paths, const char *path);

/** Adds its traces, and the binaries whose debug information could not be read. */
void private_paths_add_profile(struct private_paths *paths, const struct profile *profile);

/** The text with each of the paths cut to its last name. The caller frees it. */
char *private_paths_shorten(const struct private_paths *paths, const char *text);

void private_paths_deinit(struct private_paths *paths);
