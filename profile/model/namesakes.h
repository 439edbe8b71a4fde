/**
 * @file
 * Tells apart the functions of one binary that have one name, by the first of these that does:
 *
 *     area(int)       overloads, by their parameters
 *     helper@a.c      static functions, by their source files
 *     main@db/app.py  a runtime's functions, by as much of their paths as it takes
 *     helper@0x1139   any others, by their addresses
 */
#pragma once

#include "profile/model/profile.h"

/**
 * Gives them labels, and takes away those of all other symbols. Rows left out do not count. The
 * frames of a static function's inlined copies and clones may move to another of its name.
 */
void namesakes_label(struct profile *profile);

/** Adds the symbols that only their source files could tell apart. */
void namesakes_find_static(const struct profile *profile, id_set *symbols);
