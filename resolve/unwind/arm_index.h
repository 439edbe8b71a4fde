/**
 * @file
 * Makes rules from .ARM.exidx, which 32-bit Arm programs have in place of .eh_frame.
 *
 * An entry describes its function's body only, and is wrong within a prologue or an epilogue.
 */
#pragma once

#include "resolve/binaries/elf_image.h"
#include "resolve/unwind/rule.h"

struct arm_index {
	const struct elf_image *image;
	uint64_t elf_vaddr, size; // of the index; zero if there is none
};

/** Drafts a RULE_TABLE. Returns false, and leaves the draft alone, if the index has none. */
bool arm_index_draft_rule(const struct arm_index *index, uint64_t elf_vaddr, struct rule *draft);
