#include "resolve/unwind/epilogue.h"

#include "base/disassembler.h"
#include "base/hash_map.h"
#include "base/vector.h"

enum {
	MAX_INSTRUCTIONS = 1000, // for one address, on all paths together
	WORD = 8,
	CALL_ALIGNMENT = 16,
};

static const struct {
	x86_reg name;
	uint8_t slot;
} preserved[] = { { X86_REG_RBX, 3 },  { X86_REG_RBP, 6 },  { X86_REG_R12, 12 },
		  { X86_REG_R13, 13 }, { X86_REG_R14, 14 }, { X86_REG_R15, 15 } };

/** One way through the code. Places on the stack count from the stack pointer at its start. */
struct path {
	uint64_t file_offset;
	int64_t sp;
	int64_t highest_sp; // what lies below it has been pushed on this path
	int64_t sp_at_call, fp;
	bool has_called, has_set_fp;
	uint8_t popped; // a bit for each of `preserved`
	int64_t places[ARRAY_SIZE(preserved)];
};

struct epilogue_finder {
	struct disassembler disassembler;
	VECTOR(struct path) branches; // that are yet to be followed
	struct hash_map visited;      // from a file offset to its mark
};

struct epilogue_finder *epilogue_finder_create(void)
{
	AUTO_FREE struct epilogue_finder *finder = NEW(struct epilogue_finder);
	CLEANUP(error_destroy_at)
	struct error *err = disassembler_init(&finder->disassembler, CS_ARCH_X86, CS_MODE_64, true);
	return err ? NULL : TAKE(finder);
}

void epilogue_finder_destroy(struct epilogue_finder *finder)
{
	if (!finder)
		return;
	disassembler_deinit(&finder->disassembler);
	vector_deinit(&finder->branches);
	hash_map_deinit(&finder->visited);
	free(finder);
}

enum outcome {
	GOES_ON,
	DEAD_END,
	RETURNS,
	HOPELESS, // the frame has no fixed size, or a frame pointer that was set before the path
		  // began
};

static bool is_register(const cs_x86_op *operand, x86_reg name)
{
	return operand->type == X86_OP_REG && operand->reg == name;
}

static enum outcome move_sp(struct path *path, int64_t sp)
{
	path->sp = sp;
	path->highest_sp = MAX(path->highest_sp, sp);
	return GOES_ON;
}

static enum outcome pop(struct path *path, x86_reg name)
{
	for (size_t i = 0; i < ARRAY_SIZE(preserved); i++)
		if (preserved[i].name == name && path->sp == path->highest_sp) {
			path->popped |= 1 << i;
			path->places[i] = path->sp;
		}
	return name == X86_REG_RSP ? DEAD_END : move_sp(path, path->sp + WORD);
}

static enum outcome set_sp_from(struct path *path, x86_reg base, int64_t offset)
{
	if (base == X86_REG_RSP)
		return move_sp(path, path->sp + (int32_t)offset);
	if (base != X86_REG_RBP)
		return DEAD_END;
	return path->has_set_fp ? move_sp(path, path->fp + (int32_t)offset) : HOPELESS;
}

static enum outcome write_sp(struct path *path, unsigned id, const cs_x86_op *source)
{
	if ((id == X86_INS_ADD || id == X86_INS_SUB) && source->type == X86_OP_IMM)
		return set_sp_from(path, X86_REG_RSP,
				   id == X86_INS_ADD ? source->imm : -source->imm);
	if (id == X86_INS_LEA && source->mem.index == X86_REG_INVALID)
		return set_sp_from(path, source->mem.base, source->mem.disp);
	if (id == X86_INS_MOV && source->type == X86_OP_REG)
		return set_sp_from(path, source->reg, 0);
	return id == X86_INS_CMP ? GOES_ON : DEAD_END;
}

/**
 * A call that never returns may be followed by another function, which is the likeliest way to go
 * wrong. It shows, since the stack is aligned at each call and a word off at each return.
 */
static bool is_aligned(const struct path *path, int64_t sp)
{
	return !path->has_called || (sp - path->sp_at_call) % CALL_ALIGNMENT == 0;
}

static uint32_t mark_of(const struct path *path)
{
	return path->sp | 1;
}

/** Two ways to an instruction that disagree about the stack mean a loop that pushes or pops. */
static bool disagrees(const struct epilogue_finder *finder, const struct path *path,
		      uint64_t target)
{
	uint32_t mark = hash_map_get(&finder->visited, target, 0);
	return mark && mark != mark_of(path);
}

static enum outcome execute(struct epilogue_finder *finder, struct path *path)
{
	const cs_insn *instruction = finder->disassembler.current;
	const cs_detail *detail = instruction->detail;
	const cs_x86_op *operands = detail->x86.operands;
	switch (instruction->id) {
	case X86_INS_RET:
		return path->sp == path->highest_sp && is_aligned(path, path->sp + WORD) ? RETURNS
											 : DEAD_END;
	case X86_INS_CALL:
		if (!is_aligned(path, path->sp))
			return DEAD_END;
		path->has_called = true;
		path->sp_at_call = path->sp;
		return GOES_ON;
	case X86_INS_PUSH:
	case X86_INS_PUSHFQ:
		return move_sp(path, path->sp - WORD);
	case X86_INS_POP:
		return pop(path, operands->type == X86_OP_REG ? operands->reg : X86_REG_INVALID);
	case X86_INS_POPFQ:
		return pop(path, X86_REG_INVALID);
	case X86_INS_LEAVE:
		return set_sp_from(path, X86_REG_RBP, 0) ?: pop(path, X86_REG_RBP);
	case X86_INS_JMP:
		path->file_offset = operands->imm;
		return operands->type == X86_OP_IMM ? GOES_ON : DEAD_END;
	case X86_INS_HLT:
	case X86_INS_INT3:
	case X86_INS_UD2:
		return DEAD_END;
	}
	if (memchr(detail->groups, CS_GRP_JUMP, detail->groups_count) &&
	    operands->type == X86_OP_IMM) {
		vector_push(&finder->branches, *path)->file_offset = operands->imm;
		return disagrees(finder, path, operands->imm) ? HOPELESS : GOES_ON;
	}
	if (detail->x86.op_count < 2)
		return GOES_ON;
	if (instruction->id == X86_INS_MOV && is_register(&operands[0], X86_REG_RBP) &&
	    is_register(&operands[1], X86_REG_RSP)) {
		path->has_set_fp = true;
		path->fp = path->sp;
	}
	return is_register(operands, X86_REG_RSP) ? write_sp(path, instruction->id, &operands[1])
						  : GOES_ON;
}

static enum outcome follow(struct epilogue_finder *finder, struct span file, struct path *path)
{
	enum outcome outcome = GOES_ON;
	while (outcome == GOES_ON) {
		if (path->file_offset >= file.size || finder->visited.count == MAX_INSTRUCTIONS ||
		    hash_map_get(&finder->visited, path->file_offset, 0))
			return DEAD_END;
		hash_map_set(&finder->visited, path->file_offset, 0, mark_of(path));
		struct span code = { file.data + path->file_offset, file.size - path->file_offset };
		if (!disassembler_next(&finder->disassembler, &code, path->file_offset))
			return DEAD_END;
		path->file_offset = code.data - file.data;
		outcome = execute(finder, path);
	}
	return outcome;
}

void epilogue_draft_rule(struct epilogue_finder *finder, struct span file, uint64_t file_offset,
			 bool is_return, struct rule *draft)
{
	hash_map_clear(&finder->visited);
	finder->branches.count = 0;
	struct path path = { .file_offset = file_offset, .has_called = is_return };
	enum outcome outcome;
	while ((outcome = follow(finder, file, &path)) == DEAD_END && finder->branches.count)
		path = finder->branches.items[--finder->branches.count];
	if (outcome != RETURNS)
		return;

	int64_t cfa = path.sp + WORD;
	draft->cfa = (struct location){ .base = x86_64_architecture.sp, .offset = cfa };
	draft->saved[0] =
		(struct location){ x86_64_architecture.pc, BASE_CFA, true, .offset = -WORD };
	draft->count = 1;
	for (size_t i = 0; i < ARRAY_SIZE(preserved); i++)
		if (path.popped >> i & 1)
			draft->saved[draft->count++] =
				(struct location){ preserved[i].slot, BASE_CFA, true,
						   .offset = path.places[i] - cfa };
}
