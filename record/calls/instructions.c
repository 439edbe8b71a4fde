#include "record/calls/instructions.h"

#include <capstone/capstone.h>
#include <string.h>

#include "base/library.h"
#include "base/memory.h"

struct decoder {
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
	x86_reg sum; // the register that the previous instruction added another to
};

struct error *decoder_create(struct decoder **decoder)
{
	AUTO_FREE struct decoder *made = NEW(struct decoder);
	AUTO_FREE char *soname = mem_printf("libcapstone.so.%d", CS_API_MAJOR);
	TRY(library_load(soname, "cs_open cs_option cs_malloc cs_disasm_iter cs_free cs_close",
			 &made->capstone));
	if (made->capstone.cs_open(CS_ARCH_X86, CS_MODE_64, &made->handle) != CS_ERR_OK)
		return error_new(ERR_UNSUPPORTED, "%s cannot decode x86-64 code", soname);
	made->capstone.cs_option(made->handle, CS_OPT_DETAIL, CS_OPT_ON);
	made->current = mem_check(made->capstone.cs_malloc(made->handle));
	*decoder = TAKE(made);
	return NULL;
}

void decoder_destroy(struct decoder *decoder)
{
	if (!decoder)
		return;
	decoder->capstone.cs_free(decoder->current, 1);
	decoder->capstone.cs_close(&decoder->handle);
	free(decoder);
}

static bool in_group(const cs_insn *insn, uint8_t group)
{
	return memchr(insn->detail->groups, group, insn->detail->groups_count);
}

static enum flow flow_of(const struct decoder *decoder, const cs_insn *insn)
{
	const cs_x86_op *operand = &insn->detail->x86.operands[0];
	switch (insn->id) {
	case X86_INS_NOP:
	case X86_INS_INT3:
		return FLOW_PADDING;
	case X86_INS_UD2:
	case X86_INS_HLT:
		return FLOW_STOP;
	case X86_INS_RET:
		return FLOW_RETURN;
	case X86_INS_CALL:
		return FLOW_CALL;
	case X86_INS_JMP:
		if (operand->type == X86_OP_IMM)
			return FLOW_JUMP;
		// Compilers mark a switch with `notrack`, or add its table's address to an entry.
		return insn->bytes[0] == X86_PREFIX_DS ||
				       (operand->type == X86_OP_REG && operand->reg == decoder->sum)
			       ? FLOW_SWITCH
			       : FLOW_INDIRECT;
	default:
		return in_group(insn, CS_GRP_BRANCH_RELATIVE) || in_group(insn, CS_GRP_JUMP)
			       ? FLOW_BRANCH
			       : FLOW_NEXT;
	}
}

/**
 * The kernel refuses `lock` and most segment prefixes. Some versions take the opcodes of vector
 * instructions for jumps, and then emulate those.
 */
static bool is_probeable(const cs_insn *insn)
{
	static const uint8_t allowed_prefixes[] = { 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3 };
	static const uint8_t refused[] = { 0xf0, 0x26, 0x2e, 0x36, 0x3e, 0xc4, 0xc5, 0x62, 0x8f };
	const uint8_t *byte = insn->bytes;
	while (byte < insn->bytes + insn->size - 1 &&
	       memchr(allowed_prefixes, *byte, sizeof(allowed_prefixes)))
		byte++;
	return !memchr(refused, *byte, sizeof(refused));
}

bool decoder_next(struct decoder *decoder, struct span *code, uint64_t elf_vaddr,
		  struct instruction *instruction)
{
	cs_insn *insn = decoder->current;
	uint64_t next = elf_vaddr;
	if (!decoder->capstone.cs_disasm_iter(decoder->handle, &code->data, &code->size, &next,
					      insn))
		return false;
	*instruction = (struct instruction){ .elf_vaddr = elf_vaddr,
					     .size = insn->size,
					     .flow = flow_of(decoder, insn),
					     .probeable = is_probeable(insn) };
	const cs_x86 *x86 = &insn->detail->x86;
	bool transfers = instruction->flow >= FLOW_CALL && instruction->flow <= FLOW_JUMP;
	for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
	     operand++) {
		if (operand->type == X86_OP_IMM && transfers)
			instruction->target = operand->imm;
		else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
			instruction->data = next + operand->mem.disp;
	}
	bool adds_registers = insn->id == X86_INS_ADD && x86->operands[0].type == X86_OP_REG &&
			      x86->operands[1].type == X86_OP_REG;
	decoder->sum = adds_registers ? x86->operands[0].reg : X86_REG_INVALID;
	return true;
}
