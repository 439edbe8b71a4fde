/**
 * @file
 * A rule: how to get from a frame at one address to its caller's, in a form that is quick to
 * follow.
 */
#pragma once

#include "resolve/unwind/architecture.h"
#include "resolve/unwind/expression.h"

/** Where one of the caller's registers is. The CFA is the caller's stack pointer, as a rule. */
struct register_location {
	uint8_t slot;	// of the register that it gives
	uint8_t base;	// a slot, or one of BASE_*
	bool in_memory; // it is the address of the value, and not the value
	union {
		int64_t offset; // from the base
		const struct dwarf_expression *expression;
	};
};

enum {
	BASE_CFA = NO_SLOT + 1,
	BASE_EXPRESSION,
};

enum rule_kind {
	RULE_TABLE,	// from an unwind table: the locations are complete
	RULE_ROOT,	// there is no caller
	RULE_STUB,	// a linker's stub that no table describes
	RULE_NONE,	// other code that no table describes; any locations were inferred
	RULE_NO_BINARY, // the file was not found
	RULE_UNMAPPED,
};

struct rule {
	uint8_t kind;
	bool is_signal_frame; // its caller did not call it, but was interrupted
	bool is_synthetic;    // for a return address: it is known that no call precedes it
	bool is_stub;
	bool near_entry;   // the address may be in the code at which its program starts
	bool keeps_record; // the frame pointer points to this function's frame record
	bool is_go;	   // Go keeps frame pointers, but its tables do not mention them
	bool is_plain;	   // every location is in memory, at an offset from the CFA
	uint8_t count;
	struct register_location cfa;
	// The program counter's comes first. A register without one keeps its value.
	struct register_location saved[];
};

/** Room for a rule while it is being made. */
union rule_draft {
	struct rule rule;
	uint8_t room[sizeof(struct rule) + MAX_SLOTS * sizeof(struct register_location)];
};

/** The rule's location for the register, or NULL. */
const struct register_location *rule_location(const struct rule *rule, unsigned slot);

/** Whether the caller's frame pointer is saved just below the return address. */
static inline bool rule_saves_fp_on_top(const struct rule *rule, const struct architecture *arch)
{
	const struct register_location *fp = rule_location(rule, arch->fp);
	return fp && fp->offset == -2 * arch->word_size;
}

/** Code without a table is given the benefit of the doubt, unless its epilogue shows otherwise. */
static inline bool rule_may_keep_record(const struct rule *rule, const struct architecture *arch)
{
	if (rule->kind != RULE_NONE || !rule->count)
		return rule->keeps_record || rule->kind == RULE_NONE;
	return rule->cfa.base == arch->sp && rule_saves_fp_on_top(rule, arch);
}

/** Works out `keeps_record` and `is_plain`, once the locations are in place. */
void rule_finish(struct rule *rule, const struct architecture *arch);

/**
 * Turns a frame's registers into its caller's, by a rule that has locations. On failure they stay
 * as they were.
 */
enum evaluation rule_apply(const struct rule *rule, const struct architecture *arch,
			   const struct stack_copy *stack, struct registers *registers);

/** The same, with a CFA that was found in some other way. */
enum evaluation rule_apply_at(const struct rule *rule, const struct architecture *arch,
			      const struct stack_copy *stack, uint64_t cfa,
			      struct registers *registers);
