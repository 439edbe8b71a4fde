/**
 * @file
 * What the decoder of each instruction set remembers of the instructions before the present one.
 */
#pragma once

#include "base/disassembler.h"

struct instruction;

struct decoder {
	struct {
		struct disassembler disassembler;
		x86_reg sum; // the register that the previous instruction added another to
	} x86_64;
	struct {
		uint32_t case_registers; // a bit for each that holds the address of a switch's case
		bool exclusive;		 // between a load-exclusive and its store
	} aarch64;
};

/* Each is `decoder_next` for its instruction set. */
bool x86_64_decode(struct decoder *decoder, struct span *code, uint64_t elf_vaddr,
		   struct instruction *instruction);
bool aarch64_decode(struct decoder *decoder, struct span *code, uint64_t elf_vaddr,
		    struct instruction *instruction);
