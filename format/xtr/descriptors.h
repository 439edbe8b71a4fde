/**
 * @file
 * The coding of a trace_info: a list of tagged entries, of which a reader skips any that it does
 * not know, and any fields at an entry's end that it does not know.
 */
#pragma once

#include "format/trace_info.h"
#include "format/xtr/block.h"

/** Appends a payload, and returns its size when unpacked. */
size_t descriptors_pack(const struct trace_info *info, struct buffer *out);

MUST_CHECK struct error *descriptors_unpack(const struct block *block, struct trace_info *info);
