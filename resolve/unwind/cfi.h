/**
 * @file
 * Makes rules from DWARF call frame information, which libdw parses.
 */
#pragma once

#include "base/arena.h"
#include "resolve/unwind/rule.h"

/**
 * Drafts a RULE_TABLE or a RULE_ROOT, with its expressions in `arena`. Returns false, and leaves
 * the draft alone, if `cfi` is NULL or has nothing for the address.
 */
bool cfi_draft_rule(Dwarf_CFI *cfi, uint64_t elf_vaddr, const struct architecture *arch,
		    struct arena *arena, struct rule *draft);
