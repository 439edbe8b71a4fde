#include "resolve/unwind/cfi.h"

#include <dwarf.h>

#include "base/memory.h"

enum {
	PLT_PUSH_SIZE = 16
};

static unsigned slot_of(const struct architecture *arch, uint64_t column)
{
	if (arch->lr != NO_SLOT && column == arch->lr_column)
		return arch->lr;
	return column < MIN(arch->slot_count, 32) ? column : NO_SLOT;
}

/** libdw gives every rule as an expression. The usual ones become a base and an offset. */
static struct register_location location_of(const Dwarf_Op *ops, size_t count,
					    const struct architecture *arch, struct arena *arena)
{
	if (count == 1 && ops->atom == DW_OP_bregx)
		return (struct register_location){ .base = slot_of(arch, ops->number),
						   .offset = ops->number2 };
	if (count == 1 && ops->atom == DW_OP_call_frame_cfa)
		return (struct register_location){ .base = BASE_CFA };
	if (count == 2 && ops->atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
		return (struct register_location){ .base = BASE_CFA, .offset = ops[1].number };

	struct dwarf_expression *copy = arena_alloc(arena, sizeof(*copy) + count * sizeof(*ops));
	copy->count = count;
	if (count)
		memcpy(copy->ops, ops, count * sizeof(*ops));
	return (struct register_location){ .base = BASE_EXPRESSION, .expression = copy };
}

enum column_state {
	COLUMN_UNDEFINED,
	COLUMN_UNCHANGED,
	COLUMN_SAVED,
};

static enum column_state read_column(Dwarf_Frame *frame, unsigned column,
				     const struct architecture *arch, struct arena *arena,
				     struct register_location *location)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	if (dwarf_frame_register(frame, column, room, &ops, &count)) {
		*location = (struct register_location){ .base = NO_SLOT };
	} else if (!count) {
		return ops ? COLUMN_UNDEFINED : COLUMN_UNCHANGED;
	} else if (count == 1 && ops->atom == DW_OP_regx) {
		*location = (struct register_location){ .base = slot_of(arch, ops->number) };
	} else {
		bool is_value = ops[count - 1].atom == DW_OP_stack_value;
		*location = location_of(ops, count - is_value, arch, arena);
		location->in_memory = !is_value;
	}
	return COLUMN_SAVED;
}

/**
 * aarch64's PLT pushes x16 and the link register before it enters the lazy binder. glibc 2.36
 * describes that slot as above the CFA, so there the caller's stack pointer is not the CFA. It
 * still does at the last instruction, when all has been popped.
 */
static void pop_plt_words(struct rule *draft, const struct architecture *arch)
{
	struct register_location *pc = &draft->saved[0];
	if (arch->elf_machine != EM_AARCH64 || draft->is_signal_frame || !pc->in_memory ||
	    pc->base != BASE_CFA || pc->offset != 8 || rule_location(draft, arch->sp))
		return;
	if (draft->cfa.base == arch->sp && draft->cfa.offset == -PLT_PUSH_SIZE) {
		*pc = (struct register_location){ .slot = arch->pc, .base = arch->lr };
		draft->count = 1;
	}
	draft->saved[draft->count++] = (struct register_location){ .slot = arch->sp,
								   .base = BASE_CFA,
								   .offset = PLT_PUSH_SIZE };
}

bool cfi_draft_rule(Dwarf_CFI *cfi, uint64_t elf_vaddr, const struct architecture *arch,
		    struct arena *arena, struct rule *draft)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;
	if (!cfi || dwarf_cfi_addrframe(cfi, elf_vaddr, &frame) ||
	    dwarf_frame_cfa(frame, &ops, &count))
		return false;
	// Its range of addresses is not used: in libdw 0.188 that can be too wide.
	int return_column = dwarf_frame_info(frame, NULL, NULL, &draft->is_signal_frame);

	struct register_location *pc = &draft->saved[0];
	*pc = (struct register_location){ .base = slot_of(arch, return_column) };
	if (read_column(frame, return_column, arch, arena, pc) == COLUMN_UNDEFINED) {
		draft->kind = RULE_ROOT;
		return true;
	}
	pc->slot = arch->pc;
	draft->kind = RULE_TABLE;
	draft->cfa = location_of(ops, count, arch, arena);
	draft->count = 1;

	// A register that is undefined counts as unchanged, since libdw says that of rbx by
	// default.
	for (unsigned slot = 0; slot < arch->slot_count; slot++) {
		unsigned column = slot == arch->lr ? arch->lr_column : slot;
		struct register_location *at = &draft->saved[draft->count];
		if (slot == arch->pc || column == (unsigned)return_column ||
		    read_column(frame, column, arch, arena, at) != COLUMN_SAVED)
			continue;
		at->slot = slot;
		bool is_cfa = at->base == BASE_CFA && !at->offset && !at->in_memory;
		draft->count += slot != arch->sp || !is_cfa;
	}
	pop_plt_words(draft, arch);
	return true;
}
