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

/** What an instruction does to a path. */
struct effect {
	enum {
		DOES_NOTHING,
		ENDS_PATH,
		RETURN,
		CALL,
		PUSH,
		POP, // the register `operand`
		LEAVE,
		JUMP, // to `operand`
		BRANCH,
		SET_FP,
		SP_FROM_SP, // plus `operand`
		SP_FROM_FP,
	} kind;
	uint32_t size;
	int64_t operand;
};

struct epilogue_finder {
	struct disassembler disassembler;
	// Decoding takes a microsecond, and the paths from a function's addresses soon join.
	struct hash_map effect_ids; // by file offset
	VECTOR(struct effect) effects;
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
	hash_map_deinit(&finder->effect_ids);
	vector_deinit(&finder->effects);
	vector_deinit(&finder->branches);
	hash_map_deinit(&finder->visited);
	free(finder);
}

static bool is_register(const cs_x86_op *operand, x86_reg name)
{
	return operand->type == X86_OP_REG && operand->reg == name;
}

static struct effect sp_from(x86_reg base, int64_t offset)
{
	if (base != X86_REG_RSP && base != X86_REG_RBP)
		return (struct effect){ ENDS_PATH };
	return (struct effect){ base == X86_REG_RSP ? SP_FROM_SP : SP_FROM_FP,
				.operand = (int32_t)offset };
}

static struct effect effect_on_sp(unsigned id, const cs_x86_op *source)
{
	if ((id == X86_INS_ADD || id == X86_INS_SUB) && source->type == X86_OP_IMM)
		return sp_from(X86_REG_RSP, id == X86_INS_ADD ? source->imm : -source->imm);
	if (id == X86_INS_LEA && source->mem.index == X86_REG_INVALID)
		return sp_from(source->mem.base, source->mem.disp);
	if (id == X86_INS_MOV && source->type == X86_OP_REG)
		return sp_from(source->reg, 0);
	return (struct effect){ id == X86_INS_CMP ? DOES_NOTHING : ENDS_PATH };
}

static struct effect effect_of(const cs_insn *instruction)
{
	const cs_detail *detail = instruction->detail;
	const cs_x86_op *operands = detail->x86.operands;
	switch (instruction->id) {
	case X86_INS_RET:
		return (struct effect){ RETURN };
	case X86_INS_CALL:
		return (struct effect){ CALL };
	case X86_INS_PUSH:
	case X86_INS_PUSHFQ:
		return (struct effect){ PUSH };
	case X86_INS_POP:
		return (struct effect){ POP, .operand = operands->type == X86_OP_REG
								? operands->reg
								: X86_REG_INVALID };
	case X86_INS_POPFQ:
		return (struct effect){ POP, .operand = X86_REG_INVALID };
	case X86_INS_LEAVE:
		return (struct effect){ LEAVE };
	case X86_INS_JMP:
		return (struct effect){ operands->type == X86_OP_IMM ? JUMP : ENDS_PATH,
					.operand = operands->imm };
	case X86_INS_HLT:
	case X86_INS_INT3:
	case X86_INS_UD2:
		return (struct effect){ ENDS_PATH };
	}
	if (memchr(detail->groups, CS_GRP_JUMP, detail->groups_count) &&
	    operands->type == X86_OP_IMM)
		return (struct effect){ BRANCH, .operand = operands->imm };
	if (detail->x86.op_count < 2)
		return (struct effect){ DOES_NOTHING };
	if (instruction->id == X86_INS_MOV && is_register(&operands[0], X86_REG_RBP) &&
	    is_register(&operands[1], X86_REG_RSP))
		return (struct effect){ SET_FP };
	return is_register(operands, X86_REG_RSP) ? effect_on_sp(instruction->id, &operands[1])
						  : (struct effect){ DOES_NOTHING };
}

static struct effect effect_at(struct epilogue_finder *finder, struct span file,
			       uint64_t file_offset)
{
	uint32_t *id = hash_map_slot(&finder->effect_ids, file_offset, 0);
	if (!*id) {
		struct span code = { file.data + file_offset, file.size - file_offset };
		const cs_insn *instruction =
			disassembler_next(&finder->disassembler, &code, file_offset);
		struct effect effect =
			instruction ? effect_of(instruction) : (struct effect){ ENDS_PATH };
		effect.size = instruction ? instruction->size : 0;
		vector_push(&finder->effects, effect);
		*id = finder->effects.count;
	}
	return finder->effects.items[*id - 1];
}

enum outcome {
	GOES_ON,
	DEAD_END,
	RETURNS,
	HOPELESS, // the frame has no fixed size, or a frame pointer from before the path began
};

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

static enum outcome set_sp_from_fp(struct path *path, int64_t offset)
{
	return path->has_set_fp ? move_sp(path, path->fp + offset) : HOPELESS;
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

static enum outcome execute(struct epilogue_finder *finder, struct path *path, struct effect effect)
{
	path->file_offset += effect.size;
	switch (effect.kind) {
	case DOES_NOTHING:
		return GOES_ON;
	case RETURN:
		return path->sp == path->highest_sp && is_aligned(path, path->sp + WORD) ? RETURNS
											 : DEAD_END;
	case CALL:
		if (!is_aligned(path, path->sp))
			return DEAD_END;
		path->has_called = true;
		path->sp_at_call = path->sp;
		return GOES_ON;
	case PUSH:
		return move_sp(path, path->sp - WORD);
	case POP:
		return pop(path, effect.operand);
	case LEAVE:
		return set_sp_from_fp(path, 0) ?: pop(path, X86_REG_RBP);
	case JUMP:
		path->file_offset = effect.operand;
		return GOES_ON;
	case BRANCH:
		vector_push(&finder->branches, *path)->file_offset = effect.operand;
		return disagrees(finder, path, effect.operand) ? HOPELESS : GOES_ON;
	case SET_FP:
		path->has_set_fp = true;
		path->fp = path->sp;
		return GOES_ON;
	case SP_FROM_SP:
		return move_sp(path, path->sp + effect.operand);
	case SP_FROM_FP:
		return set_sp_from_fp(path, effect.operand);
	default:
		return DEAD_END;
	}
}

static enum outcome follow(struct epilogue_finder *finder, struct span file, struct path *path)
{
	enum outcome outcome = GOES_ON;
	while (outcome == GOES_ON) {
		if (path->file_offset >= file.size || finder->visited.count == MAX_INSTRUCTIONS ||
		    hash_map_get(&finder->visited, path->file_offset, 0))
			return DEAD_END;
		hash_map_set(&finder->visited, path->file_offset, 0, mark_of(path));
		outcome = execute(finder, path, effect_at(finder, file, path->file_offset));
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
