#include "base/disassembler.h"

#include "base/memory.h"

struct error *disassembler_init(struct disassembler *d, cs_arch arch, cs_mode mode, bool details)
{
	AUTO_FREE char *soname = mem_printf("libcapstone.so.%d", CS_API_MAJOR);
	TRY(library_load(soname, "cs_open cs_option cs_malloc cs_disasm_iter cs_free cs_close",
			 &d->capstone));
	if (d->capstone.cs_open(arch, mode, &d->handle) != CS_ERR_OK)
		return error_new(ERR_UNSUPPORTED, "%s cannot decode code of this architecture",
				 soname);
	// Each syntax orders the operands in its own way, and details are read in Intel's.
	if (details)
		d->capstone.cs_option(d->handle, CS_OPT_DETAIL, CS_OPT_ON);
	else if (arch == CS_ARCH_X86)
		d->capstone.cs_option(d->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	d->current = mem_check(d->capstone.cs_malloc(d->handle));
	return NULL;
}

void disassembler_deinit(struct disassembler *d)
{
	if (!d->current)
		return;
	d->capstone.cs_free(TAKE(d->current), 1);
	d->capstone.cs_close(&d->handle);
}
