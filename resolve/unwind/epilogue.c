#include "resolve/unwind/epilogue.h"

#include "base/hash_map.h"
#include "base/vector.h"
#include "resolve/unwind/x86_instruction.h"

enum {
	MAX_INSTRUCTIONS = 1000, // for one address, on all paths together
	MAX_CALLEE_INSTRUCTIONS = 100,
	WORD = 8,
	CALL_ALIGNMENT = 16,
	DIRECT_CALL_SIZE = 5,
};

static const struct {
	enum x86_register name;
	uint8_t slot;
} preserved[] = { { X86_RBX, 3 },  { X86_RBP, 6 },  { X86_R12, 12 },
		  { X86_R13, 13 }, { X86_R14, 14 }, { X86_R15, 15 } };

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
		CALL, // to `operand`, or 0 if that is unknown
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

struct path_search {
	VECTOR(struct path) branches; // that are yet to be followed
	struct hash_map visited;      // from a file offset to its mark
	size_t max_instructions;
	struct path_search *callees; // looks into what is called; without it a call ends the path
};

struct epilogue_finder {
	struct path_search function, callee;
};

struct epilogue_finder *epilogue_finder_create(void)
{
	struct epilogue_finder *finder = NEW(struct epilogue_finder);
	finder->function.max_instructions = MAX_INSTRUCTIONS;
	finder->function.callees = &finder->callee;
	finder->callee.max_instructions = MAX_CALLEE_INSTRUCTIONS;
	return finder;
}

static void search_deinit(struct path_search *search)
{
	vector_deinit(&search->branches);
	hash_map_deinit(&search->visited);
}

void epilogue_finder_destroy(struct epilogue_finder *finder)
{
	if (!finder)
		return;
	search_deinit(&finder->function);
	search_deinit(&finder->callee);
	free(finder);
}

static struct effect sp_from(enum x86_register base, int64_t offset)
{
	if (base != X86_RSP && base != X86_RBP)
		return (struct effect){ ENDS_PATH };
	return (struct effect){ base == X86_RSP ? SP_FROM_SP : SP_FROM_FP, .operand = offset };
}

/** For an instruction whose result cannot be followed. */
static struct effect overwrite(enum x86_register target)
{
	return (struct effect){ target == X86_RSP ? ENDS_PATH : DOES_NOTHING };
}

static struct effect move(const struct x86_instruction *in, enum x86_register target,
			  enum x86_register source, int64_t offset)
{
	if (in->is_wide && target == X86_RBP && source == X86_RSP && !offset)
		return (struct effect){ SET_FP };
	return in->is_wide && target == X86_RSP ? sp_from(source, offset) : overwrite(target);
}

static struct effect arithmetic_with_immediate(const struct x86_instruction *in)
{
	enum {
		ADD = 0,
		SUB = 5,
		CMP = 7,
	};
	if (in->extension == ADD || in->extension == SUB)
		return move(in, in->rm, in->rm,
			    in->extension == ADD ? in->immediate : -in->immediate);
	return overwrite(in->extension == CMP ? X86_NO_REGISTER : in->rm);
}

static struct effect effect_of_one_byte(const struct x86_instruction *in, uint64_t target)
{
	// inc, dec, call, far call, jmp, far jmp and push share an opcode.
	static const uint8_t group[] = { DOES_NOTHING, DOES_NOTHING, CALL, ENDS_PATH,
					 ENDS_PATH,    ENDS_PATH,    PUSH, ENDS_PATH };
	switch (in->opcode) {
	case 0x00 ... 0x37: // add, or, adc, sbb, and, sub, xor: of bytes if even
		return overwrite(!(in->opcode & 1) ? X86_NO_REGISTER
				 : in->opcode & 2  ? in->reg
						   : in->rm);
	case 0x50 ... 0x57:
	case 0x68:
	case 0x6a:
	case 0x9c:
		return (struct effect){ PUSH };
	case 0x58 ... 0x5f:
		return (struct effect){ POP, .operand = in->in_opcode };
	case 0x8f:
	case 0x9d:
		return (struct effect){ POP, .operand = in->rm };
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return (struct effect){ BRANCH, .operand = target };
	case 0x81:
	case 0x83:
		return arithmetic_with_immediate(in);
	case 0x89:
		return move(in, in->rm, in->reg, 0);
	case 0x8b:
		return move(in, in->reg, in->rm, 0);
	case 0x8d: // lea
		return move(in, in->reg, in->base, in->displacement);
	case 0x87: // xchg
		return overwrite(in->reg == X86_RSP ? in->reg : in->rm);
	case 0x94: // xchg
	case 0xbc: // mov
		return overwrite(in->in_opcode);
	case 0xc1: // shifts
	case 0xd1:
	case 0xd3:
	case 0xc7: // mov
		return overwrite(in->rm);
	case 0xc2:
	case 0xc3:
		return (struct effect){ RETURN };
	case 0xc9:
		return (struct effect){ LEAVE };
	case 0xe8:
		return (struct effect){ CALL, .operand = target };
	case 0xe9:
	case 0xeb:
		return (struct effect){ JUMP, .operand = target };
	case 0xc8:	    // enter
	case 0xca ... 0xcc: // far returns, int3
	case 0xcf:	    // iret
	case 0xf4:	    // hlt
		return (struct effect){ ENDS_PATH };
	case 0xff:
		return (struct effect){ group[in->extension] };
	default:
		return (struct effect){ DOES_NOTHING };
	}
}

static struct effect effect_after_0f(const struct x86_instruction *in, uint64_t target)
{
	switch (in->opcode) {
	case 0x0b: // ud2
		return (struct effect){ ENDS_PATH };
	case 0x40 ... 0x4f: // cmov
		return overwrite(in->reg);
	case 0x80 ... 0x8f:
		return (struct effect){ BRANCH, .operand = target };
	case 0xa0: // fs
	case 0xa8: // gs
		return (struct effect){ PUSH };
	case 0xa1:
	case 0xa9:
		return (struct effect){ POP, .operand = X86_NO_REGISTER };
	default:
		return (struct effect){ DOES_NOTHING };
	}
}

static struct effect effect_at(struct span file, uint64_t file_offset)
{
	struct x86_instruction in;
	if (!x86_instruction_decode(
		    (struct span){ file.data + file_offset, file.size - file_offset }, &in))
		return (struct effect){ ENDS_PATH };
	uint64_t target = file_offset + in.size + in.immediate; // if it is a jump
	struct effect effect = { DOES_NOTHING };
	if (in.map == X86_MAP_ONE_BYTE)
		effect = effect_of_one_byte(&in, target);
	else if (in.map == X86_MAP_0F)
		effect = effect_after_0f(&in, target);
	effect.size = in.size;
	return effect;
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

static enum outcome pop(struct path *path, enum x86_register name)
{
	for (size_t i = 0; i < ARRAY_SIZE(preserved); i++)
		if (preserved[i].name == name && path->sp == path->highest_sp) {
			path->popped |= 1 << i;
			path->places[i] = path->sp;
		}
	return name == X86_RSP ? DEAD_END : move_sp(path, path->sp + WORD);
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
static bool disagrees(const struct path_search *search, const struct path *path, uint64_t target)
{
	uint32_t mark = hash_map_get(&search->visited, target, 0);
	return mark && mark != mark_of(path);
}

static bool find_return(struct path_search *search, struct span file, struct path *path);

/**
 * Whether a function has a way to return that calls nothing. Its callers go on after the call, and
 * GCC does not align the stack for a leaf.
 */
static bool returns_unaided(struct path_search *search, struct span file, uint64_t entry)
{
	struct path path = { .file_offset = entry };
	return entry && find_return(search, file, &path) && !path.sp;
}

static enum outcome execute(struct path_search *search, struct span file, struct path *path,
			    struct effect effect)
{
	path->file_offset += effect.size;
	switch (effect.kind) {
	case DOES_NOTHING:
		return GOES_ON;
	case RETURN:
		return path->sp == path->highest_sp && is_aligned(path, path->sp + WORD) ? RETURNS
											 : DEAD_END;
	case CALL:
		if (!search->callees)
			return DEAD_END;
		if (returns_unaided(search->callees, file, effect.operand))
			return GOES_ON;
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
		return set_sp_from_fp(path, 0) ?: pop(path, X86_RBP);
	case JUMP:
		path->file_offset = effect.operand;
		return GOES_ON;
	case BRANCH:
		vector_push(&search->branches, *path)->file_offset = effect.operand;
		return disagrees(search, path, effect.operand) ? HOPELESS : GOES_ON;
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

static enum outcome follow(struct path_search *search, struct span file, struct path *path)
{
	enum outcome outcome = GOES_ON;
	while (outcome == GOES_ON) {
		if (path->file_offset >= file.size ||
		    search->visited.count == search->max_instructions ||
		    hash_map_get(&search->visited, path->file_offset, 0))
			return DEAD_END;
		hash_map_set(&search->visited, path->file_offset, 0, mark_of(path));
		outcome = execute(search, file, path, effect_at(file, path->file_offset));
	}
	return outcome;
}

/** Follows `path` and its branches. If one returns, `path` becomes that one. */
static bool find_return(struct path_search *search, struct span file, struct path *path)
{
	hash_map_clear(&search->visited);
	search->branches.count = 0;
	enum outcome outcome;
	while ((outcome = follow(search, file, path)) == DEAD_END && search->branches.count)
		*path = search->branches.items[--search->branches.count];
	return outcome == RETURNS;
}

/** The target of the direct call that returns to `file_offset`, or 0. */
static uint64_t callee_before(struct span file, uint64_t file_offset)
{
	if (file_offset < DIRECT_CALL_SIZE || file_offset > file.size)
		return 0;
	struct effect effect = effect_at(file, file_offset - DIRECT_CALL_SIZE);
	return effect.kind == CALL && effect.size == DIRECT_CALL_SIZE ? effect.operand : 0;
}

void epilogue_draft_rule(struct epilogue_finder *finder, struct span file, uint64_t file_offset,
			 bool is_return, struct rule *draft)
{
	struct path path = {
		.file_offset = file_offset,
		.has_called = is_return && !returns_unaided(&finder->callee, file,
							    callee_before(file, file_offset)),
	};
	if (!find_return(&finder->function, file, &path))
		return;

	int64_t cfa = path.sp + WORD;
	draft->cfa = (struct register_location){ .base = x86_64_architecture.sp, .offset = cfa };
	draft->saved[0] = (struct register_location){ x86_64_architecture.pc, BASE_CFA, true,
						      .offset = -WORD };
	draft->count = 1;
	for (size_t i = 0; i < ARRAY_SIZE(preserved); i++)
		if (path.popped >> i & 1)
			draft->saved[draft->count++] =
				(struct register_location){ preserved[i].slot, BASE_CFA, true,
							    .offset = path.places[i] - cfa };
}
