/**
 * @file
 * The names of the files that xrec leaves in a folder. They sort by time, and tell which belong
 * together without being opened:
 *
 *     2027-01-02T17-58-45.700Z-3fa9c2d1-17.xtr    piece 17, from 1, of a recording that rotates
 *     2027-01-02T17-58-45.700Z-3fa9c2d1.xtr       what its flight recorder saved
 */
#pragma once

#include "base/compiler.h"

struct piece_name {
	uint64_t wall_ns; // when it starts, rounded down to a millisecond
	uint32_t recording;
	uint32_t number; // or 0 if it is whole by itself
};

/** The caller frees it. */
char *piece_name_format(const struct piece_name *name);

/** Returns false for any name that piece_name_format() would not give. */
bool piece_name_parse(const char *text, struct piece_name *name);
