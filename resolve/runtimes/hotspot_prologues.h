/**
 * @file
 * How much of its frame HotSpot's compiled code has at an instruction. Its compilers build frames
 * and take them down with a few fixed sequences, and between those the frame has one size.
 */
#pragma once

#include "resolve/runtimes/hotspot_code.h"

struct frame_shape {
	uint64_t size; // from the stack pointer to the caller's
	// Whether the caller's fp and the return address are its top two words. If not, fp is
	// unchanged, and the return address is where the call left it.
	bool has_record;
};

struct frame_shape hotspot_frame_shape(const struct architecture *arch,
				       const struct hotspot_blob *blob, uint64_t address,
				       const struct code_window *code);
