/**
 * @file
 * Splits an x86-64 instruction into the fields of its encoding, without knowing what it does.
 *
 *	prefixes  REX or VEX  map and opcode  ModRM  SIB  displacement  immediate
 *
 * Following epilogues and IFUNC resolvers needs no more, in every program on every machine. A
 * disassembler would be either optional, or a third of the time that it takes to record `true`.
 */
#pragma once

#include "base/compiler.h"

/** As instructions number them, which is not as DWARF does. */
enum x86_register {
	X86_RBX = 3,
	X86_RSP,
	X86_RBP,
	X86_R12 = 12,
	X86_R13,
	X86_R14,
	X86_R15,
	X86_NO_REGISTER,
};

enum x86_map {
	X86_MAP_ONE_BYTE,
	X86_MAP_0F,
	X86_MAP_OTHER, // 0F 38, 0F 3A, and all that has a VEX or EVEX prefix
};

struct x86_instruction {
	unsigned size;
	enum x86_map map;
	uint8_t opcode;
	bool is_wide;	   // REX.W
	uint8_t extension; // ModRM.reg, for the opcodes that it completes
	// The operands that are registers: in the opcode's last bits, in ModRM.reg and in ModRM.rm.
	enum x86_register in_opcode, reg, rm;
	enum x86_register base; // of a memory operand that is only this plus the displacement
	int64_t displacement, immediate;
};

/** Returns false if the code ends too soon, or starts with an encoding that is not known. */
bool x86_instruction_decode(struct span code, struct x86_instruction *instruction);
