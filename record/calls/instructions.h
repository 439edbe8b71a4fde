/**
 * @file
 * Decodes this machine's code as far as placing probes needs. One thread per decoder.
 */
#pragma once

#include <elf.h>

#include "base/error.h"

/* The code that can be probed here, Debian's name for it, and where a first argument is. */
#if defined(__x86_64__)
#define PROBED_MACHINE EM_X86_64
#define PROBED_TRIPLET "x86_64-linux-gnu"
#define PROBED_ARGUMENT "%di"
#elif defined(__AARCH64EL__)
#define PROBED_MACHINE EM_AARCH64
#define PROBED_TRIPLET "aarch64-linux-gnu"
#define PROBED_ARGUMENT "%x0"
#else
#define PROBED_MACHINE EM_NONE
#define PROBED_TRIPLET ""
#define PROBED_ARGUMENT ""
#endif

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
	bool probeable;	  // the kernel can run it out of place. If not, it leaves the stack pointer
			  // alone
	bool is_emulated; // so a probe on it takes one trap, and not a second for a single step
	bool is_trivial;  // it takes a cycle or so, and touches no memory, stack or frame pointer
	bool has_known_pop;
	uint32_t pop; // by how much it raises the stack pointer
};

struct decoder;

MUST_CHECK struct error *decoder_create(struct decoder **decoder);
void decoder_destroy(struct decoder *decoder);
DEFINE_CLEANUP(struct decoder, decoder_destroy)

/** Takes one instruction from the front of the code, if it is one. Give them in order. */
bool decoder_next(struct decoder *decoder, struct span *code, uint64_t elf_vaddr,
		  struct instruction *instruction);
