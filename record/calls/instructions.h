/**
 * @file
 * Decodes x86-64 code, with capstone, as far as placing probes needs. Capstone is loaded on first
 * use. One thread per decoder.
 */
#pragma once

#include "base/error.h"

enum flow {
	FLOW_NEXT,
	FLOW_PADDING, // it does nothing, and may stand where nothing runs
	FLOW_CALL,
	FLOW_BRANCH, // to its target, or on
	FLOW_JUMP,
	FLOW_INDIRECT, // a jump to anywhere
	FLOW_SWITCH,   // a jump through a table of places in its own function
	FLOW_RETURN,
	FLOW_STOP,
};

struct instruction {
	uint64_t elf_vaddr;
	uint64_t target; // of a direct call, branch or jump; else 0
	uint64_t data;	 // an address that it reads or takes, relative to itself; else 0
	uint8_t size;
	enum flow flow;
	bool probeable; // the kernel can run it out of place. If not, it leaves the stack pointer
			// alone
};

struct decoder;

MUST_CHECK struct error *decoder_create(struct decoder **decoder);
void decoder_destroy(struct decoder *decoder);
DEFINE_CLEANUP(struct decoder, decoder_destroy)

/** Takes one instruction from the front of the code, if it is one. Give them in order. */
bool decoder_next(struct decoder *decoder, struct span *code, uint64_t elf_vaddr,
		  struct instruction *instruction);
