/**
 * @file
 * `xconv --append`: adds to a database what it does not hold yet of the inputs.
 *
 * Each new trace, or stretch of one, is converted into a scratch database and merged from there.
 * All merges are one transaction of SQLite's. A database that does not exist yet is made under
 * another name, as any output is.
 */
#pragma once

#include "convert/conversion.h"

/** The conversion's inputs are listed, and none is open. */
MUST_CHECK struct error *append_inputs(struct conversion *conversion);
