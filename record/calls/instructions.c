#include "record/calls/instructions.h"

#include "base/memory.h"
#include "record/calls/decoder_state.h"

struct error *decoder_create(struct decoder **decoder)
{
	if (PROBED_MACHINE == EM_NONE)
		return error_new(ERR_UNSUPPORTED, "only x86-64 and arm64 code can be probed");
	AUTO_FREE struct decoder *made = NEW(struct decoder);
	if (PROBED_MACHINE == EM_X86_64)
		TRY(disassembler_init(&made->x86_64.disassembler, CS_ARCH_X86, CS_MODE_64, true));
	*decoder = TAKE(made);
	return NULL;
}

void decoder_destroy(struct decoder *decoder)
{
	if (!decoder)
		return;
	disassembler_deinit(&decoder->x86_64.disassembler);
	free(decoder);
}

bool decoder_next(struct decoder *decoder, struct span *code, uint64_t elf_vaddr,
		  struct instruction *instruction)
{
	return PROBED_MACHINE == EM_X86_64 ? x86_64_decode(decoder, code, elf_vaddr, instruction)
					   : aarch64_decode(decoder, code, elf_vaddr, instruction);
}
