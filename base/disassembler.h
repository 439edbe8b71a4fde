/**
 * @file
 * Decodes machine code through capstone, which is loaded when the first disassembler is made.
 */
#pragma once

#include <capstone/capstone.h>

#include "base/library.h"

struct disassembler {
	struct {
		LIBRARY_FUNCTION(cs_open);
		LIBRARY_FUNCTION(cs_option);
		LIBRARY_FUNCTION(cs_malloc);
		LIBRARY_FUNCTION(cs_disasm_iter);
		LIBRARY_FUNCTION(cs_free);
		LIBRARY_FUNCTION(cs_close);
	} capstone;
	csh handle;
	cs_insn *current;
};

/** With `details`, instructions have their operands and groups; else x86 text is objdump's. */
MUST_CHECK struct error *disassembler_init(struct disassembler *d, cs_arch arch, cs_mode mode,
					   bool details);

/** A zeroed structure is fine. */
void disassembler_deinit(struct disassembler *d);

/** Takes an instruction off the code, which holds until the next call, or returns NULL. */
static inline const cs_insn *disassembler_next(struct disassembler *d, struct span *code,
					       uint64_t address)
{
	return d->capstone.cs_disasm_iter(d->handle, &code->data, &code->size, &address, d->current)
		       ? d->current
		       : NULL;
}
