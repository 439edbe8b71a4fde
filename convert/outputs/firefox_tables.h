/**
 * @file
 * The part of a Firefox profile that its threads share: libraries, functions, frames and stacks.
 */
#pragma once

#include "base/json.h"
#include "base/stream.h"
#include "profile/model/profile.h"

/**
 * Writes the members `libs` and `shared` with `j`, whose buffer is the stream's. A frame's category
 * is its code_kind. Returns each stack's index in the stack table, plus 1, by stack id; 0 for one
 * that no selected event's samples use. The caller frees the array.
 */
uint32_t *firefox_write_tables(struct json *j, struct stream *stream,
			       const struct profile *profile);
