/* x86-64 instructions, through capstone. */
#include <string.h>

#include "record/calls/decoder_state.h"
#include "record/calls/instructions.h"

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
		return insn->bytes[0] == X86_PREFIX_DS || (operand->type == X86_OP_REG &&
							   operand->reg == decoder->x86_64.sum)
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

/** The kernel emulates relative branches and calls, and the push of a register. */
static bool is_emulated(const cs_insn *insn)
{
	const cs_x86 *x86 = &insn->detail->x86;
	if (insn->id == X86_INS_PUSH)
		return x86->operands[0].type == X86_OP_REG;
	return in_group(insn, CS_GRP_BRANCH_RELATIVE);
}

static bool is_trivial(const cs_insn *insn)
{
	static const x86_reg frame_registers[] = { X86_REG_RSP, X86_REG_ESP, X86_REG_SP,
						   X86_REG_SPL, X86_REG_RBP, X86_REG_EBP,
						   X86_REG_BP,	X86_REG_BPL };
	switch (insn->id) {
	case X86_INS_ENDBR64:
		return true;
	case X86_INS_MOV:
	case X86_INS_MOVABS:
	case X86_INS_MOVSX:
	case X86_INS_MOVSXD:
	case X86_INS_MOVZX:
	case X86_INS_LEA:
	case X86_INS_ADD:
	case X86_INS_SUB:
	case X86_INS_AND:
	case X86_INS_OR:
	case X86_INS_XOR:
	case X86_INS_SHL:
	case X86_INS_SHR:
	case X86_INS_SAR:
	case X86_INS_CMP:
	case X86_INS_TEST:
		break;
	default:
		return false;
	}
	const cs_x86 *x86 = &insn->detail->x86;
	for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
	     operand++) {
		if (operand->type == X86_OP_MEM && insn->id != X86_INS_LEA)
			return false;
		for (size_t i = 0; i < ARRAY_SIZE(frame_registers); i++)
			if (operand->type == X86_OP_REG && operand->reg == frame_registers[i])
				return false;
	}
	return true;
}

bool x86_64_decode(struct decoder *decoder, struct span *code, uint64_t elf_vaddr,
		   struct instruction *instruction)
{
	const cs_insn *insn = disassembler_next(&decoder->x86_64.disassembler, code, elf_vaddr);
	if (!insn)
		return false;
	*instruction = (struct instruction){ .elf_vaddr = elf_vaddr,
					     .size = insn->size,
					     .flow = flow_of(decoder, insn),
					     .probeable = is_probeable(insn),
					     .is_emulated = is_emulated(insn),
					     .is_trivial = is_trivial(insn) };
	const cs_x86 *x86 = &insn->detail->x86;
	bool transfers = instruction->flow >= FLOW_CALL && instruction->flow <= FLOW_JUMP;
	for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
	     operand++) {
		if (operand->type == X86_OP_IMM && transfers)
			instruction->target = operand->imm;
		else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
			instruction->data = elf_vaddr + insn->size + operand->mem.disp;
	}
	bool adds_registers = insn->id == X86_INS_ADD && x86->operands[0].type == X86_OP_REG &&
			      x86->operands[1].type == X86_OP_REG;
	decoder->x86_64.sum = adds_registers ? x86->operands[0].reg : X86_REG_INVALID;
	return true;
}
