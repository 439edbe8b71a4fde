/**
 * @file
 * Shared libraries that are loaded when they are first needed, because they are large and seldom
 * used: linking one would slow every start. A library stays loaded until the process ends.
 *
 *	struct { LIBRARY_FUNCTION(cos); } m;
 *	TRY(library_load("libm.so.6", "cos", &m));
 */
#pragma once

#include "base/error.h"

#define LIBRARY_FUNCTION(name) __typeof__(name) *name

/** Fills a structure of function pointers. `names` lists its members in order, with spaces. */
MUST_CHECK struct error *library_load(const char *soname, const char *names, void *functions);
