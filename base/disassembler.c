#include "base/disassembler.h"

#include "base/memory.h"

struct error *disassembler_init(struct disassembler *d, cs_arch arch, cs_mode mode, bool details)
{
	if (cs_open(arch, mode, &d->handle) != CS_ERR_OK)
		return error_new(ERR_UNSUPPORTED,
				 "capstone cannot decode code of this architecture");
	// Each syntax orders the operands in its own way, and details are read in Intel's.
	if (details)
		cs_option(d->handle, CS_OPT_DETAIL, CS_OPT_ON);
	else if (arch == CS_ARCH_X86)
		cs_option(d->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	d->current = mem_check(cs_malloc(d->handle));
	return NULL;
}

void disassembler_deinit(struct disassembler *d)
{
	if (!d->current)
		return;
	cs_free(TAKE(d->current), 1);
	cs_close(&d->handle);
}
