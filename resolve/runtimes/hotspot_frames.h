/**
 * @file
 * Takes a walk through one frame of HotSpot's generated code, on x86-64 or arm64.
 */
#pragma once

#include "resolve/runtimes/hotspot_code.h"
#include "resolve/unwind/walk.h"

/** As the `step` of a struct generated_code, for an address in the code cache. */
enum chain_end hotspot_step(struct hotspot_code *code, struct walk *walk, uint64_t *word);
