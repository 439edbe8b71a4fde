/**
 * @file
 * For fuzzers: runs xconv's work in this process, with options that the fuzzer's bytes choose.
 *
 * SQLite needs a file with a name, so each output passes through `fuzz.out` in the current folder.
 */
#pragma once

#include <sqlite3.h>

#include "convert/formats.h"

/** Takes four bytes. The values fit the traces of scripted_trace.h. */
void fuzzed_options_read(struct cursor *c, struct profile_options *options);

/** Every format has some number. */
const char *fuzzed_format(uint8_t number);

/** Appends the output. Aborts if that is in a JSON format and is not valid JSON. */
MUST_CHECK struct error *fuzzed_convert(struct span input, const struct profile_options *options,
					const char *format_name, struct buffer *output);

/** For a conversion that must succeed: aborts with its error. */
void fuzzed_require(struct error *err);

/** A writable copy in memory, which the caller closes. */
sqlite3 *fuzzed_database_open(struct span bytes);
