/**
 * @file
 * The names in a folder of sysfs or tracefs, in an order that does not depend on the kernel's.
 */
#pragma once

#include "base/vector.h"

/** A zeroed listing is empty. It owns its names. */
struct listing {
	char **items;
	size_t count;
	size_t capacity;
};

/** Appends the names that match a glob, sorted. A folder that cannot be read has none. */
void listing_read(struct listing *names, const char *glob, const char *path_format, ...) PRINTF(3);

void listing_deinit(struct listing *names);

#define AUTO_LISTING CLEANUP(listing_deinit) struct listing
