/**
 * @file
 * The state of one walk up a stack, which the ways of taking a step share.
 */
#pragma once

#include "kernel/chain.h"
#include "resolve/unwind/rule_cache.h"

/** What a step returns when the walk goes on. */
#define STEPPED CHAIN_AS_RECORDED

struct walk {
	const struct architecture *arch;
	const struct address_space *space;
	struct rule_cache *rules;
	struct stack_copy stack;
	uint64_t word_below_copy; // a saved frame pointer that was worked out to be there, or 0
	uint64_t address_mask;	  // what is left of a return address without signature and mode

	struct registers registers; // of the present frame
	bool interrupted;	    // its program counter is exact, and not a return address
	bool guessed;		    // the last step stands only if the walk reaches a root
	bool met_runtime;	    // it has been in code that a runtime explained
};

/** What a runtime makes of a frame in code that it generated. */
struct generated_frame {
	enum chain_end end; // or STEPPED, with the walk at the caller
	uint64_t word;	    // takes the place of the frame's address in the chain
};

static inline uint64_t walk_pc(const struct walk *walk)
{
	return walk->registers.values[walk->arch->pc];
}

static inline const struct rule *walk_rule(struct walk *walk, uint64_t address, bool is_return)
{
	return rule_cache_find(walk->rules, walk->space, walk->arch, address, is_return);
}

static inline bool walk_read_code(const struct walk *walk, uint64_t address,
				  struct code_window *code)
{
	const struct mapping *mapping = address_space_find(walk->space, address);
	if (!mapping)
		return false;
	struct binary *binary =
		mapping->binary->kind == BINARY_JIT ? walk->space->jit : mapping->binary;
	return code_window_read(binary, mapping_translate(mapping, address), code);
}

/** Whether the address is in code and, as far as can be told, follows a call. */
static inline bool walk_may_return_to(struct walk *walk, uint64_t address)
{
	const struct rule *rule = walk_rule(walk, address, true);
	return rule->kind != RULE_UNMAPPED && !rule->is_synthetic;
}
