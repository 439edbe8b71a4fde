#include "resolve/unwind/epilogue.h"

#include <dwarf.h>

#include "base/hash_map.h"
#include "base/vector.h"
#include "resolve/binaries/x86_instruction.h"

enum {
	MAX_INSTRUCTIONS = 8000, // for one address, on all paths: BLAS kernels are that long
	MAX_CALLEE_INSTRUCTIONS = 100,
	WORD = 8,
	CALL_ALIGNMENT = 16,
	DIRECT_CALL_SIZE = 5,
	REGISTERS = X86_NO_REGISTER,
};

static const enum x86_register preserved[] = {
	X86_RBX, X86_RBP, X86_R12, X86_R13, X86_R14, X86_R15
};
static const uint8_t slot_of[REGISTERS] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

/** An offset from what a register, or a word of the frame, held at the start of the path. */
struct value {
	enum {
		UNKNOWN,
		FROM_REGISTER,
		FROM_FRAME,
	} kind;
	int64_t origin; // the register, or the word's distance from the stack pointer
	int64_t offset;
};

static const struct value first_sp = { FROM_REGISTER, X86_RSP },
			  first_fp = { FROM_REGISTER, X86_RBP };

static bool same_origin(struct value a, struct value b)
{
	return a.kind && a.kind == b.kind && a.origin == b.origin;
}

static struct value plus(struct value value, int64_t offset)
{
	value.offset += value.kind ? offset : 0;
	return value;
}

/** One way through the code. */
struct path {
	uint64_t file_offset;
	struct value values[REGISTERS + 1]; // the last is never known
	struct value highest_sp;	    // what lies below it has been pushed on this path
	struct value sp_at_call;
	uint64_t stored; // the words of the frame that it has written: see bit_of_word
	struct value places[ARRAY_SIZE(preserved)]; // from which each was restored
};

/** What an instruction does to a path. */
struct effect {
	enum {
		DOES_NOTHING,
		ENDS_PATH,
		RETURN,
		CALL, // to `operand`, or 0 if that is unknown
		PUSH,
		POP, // into `target`
		LEAVE,
		JUMP, // to `operand`
		BRANCH,
		MOVE,  // `source` plus `operand` into `target`
		LOAD,  // the word at that address
		STORE, // something at that address
	} kind;
	enum x86_register target, source;
	int64_t operand;
	uint32_t size;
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

/** For an instruction whose result cannot be followed. */
static struct effect overwrite(enum x86_register target)
{
	return (struct effect){ MOVE, target, X86_NO_REGISTER };
}

static struct effect move(const struct x86_instruction *in, enum x86_register target,
			  enum x86_register source, int64_t offset)
{
	return in->is_wide ? (struct effect){ MOVE, target, source, offset } : overwrite(target);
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
		return (struct effect){ POP, in->in_opcode };
	case 0x8f:
	case 0x9d:
		return (struct effect){ POP, in->rm };
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return (struct effect){ BRANCH, .operand = target };
	case 0x81:
	case 0x83:
		return arithmetic_with_immediate(in);
	case 0x89:
		if (in->base != X86_NO_REGISTER)
			return (struct effect){ STORE, .source = in->base, in->displacement };
		return move(in, in->rm, in->reg, 0);
	case 0x8b:
		if (in->base != X86_NO_REGISTER && in->is_wide)
			return (struct effect){ LOAD, in->reg, in->base, in->displacement };
		return move(in, in->reg, in->rm, 0);
	case 0x8d: // lea
		return move(in, in->reg, in->base, in->displacement);
	case 0x87: // xchg
		return overwrite(in->reg == X86_RSP ? in->reg : in->rm);
	case 0x94:	    // xchg
	case 0xb8 ... 0xbf: // mov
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
		return (struct effect){ POP, X86_NO_REGISTER };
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
	HOPELESS, // the frame has no fixed size
};

static struct path path_from(uint64_t file_offset)
{
	struct path path = { file_offset, .highest_sp = first_sp };
	for (int name = 0; name < REGISTERS; name++)
		path.values[name] = (struct value){ FROM_REGISTER, name };
	return path;
}

static struct value sp_of(const struct path *path)
{
	return path->values[X86_RSP];
}

static void set(struct path *path, enum x86_register name, struct value value)
{
	if (name != X86_NO_REGISTER)
		path->values[name] = value;
	if (name == X86_RSP && value.kind &&
	    (!same_origin(value, path->highest_sp) || value.offset > path->highest_sp.offset))
		path->highest_sp = value;
}

static bool has_pushed(const struct path *path)
{
	return sp_of(path).offset != path->highest_sp.offset;
}

static void note_restored(struct path *path, enum x86_register name, struct value place)
{
	for (size_t i = 0; i < ARRAY_SIZE(preserved); i++)
		if (preserved[i] == name)
			path->places[i] = place;
}

static void pop(struct path *path, enum x86_register name)
{
	note_restored(path, name, has_pushed(path) ? (struct value){ UNKNOWN } : sp_of(path));
	set(path, X86_RSP, plus(sp_of(path), WORD));
	set(path, name, (struct value){ UNKNOWN });
}

/** Words that are far apart share a bit, which at worst loses a rule. */
static uint64_t bit_of_word(struct value address)
{
	return same_origin(address, first_sp) ? BIT((uint64_t)address.offset / WORD % 64) : 0;
}

static void load(struct path *path, enum x86_register name, struct value address)
{
	// Registers are often restored without a pop.
	note_restored(path, name,
		      bit_of_word(address) & path->stored ? (struct value){ UNKNOWN } : address);
	bool is_in_sample = bit_of_word(address) & ~path->stored;
	set(path, name, (struct value){ is_in_sample ? FROM_FRAME : UNKNOWN, address.offset });
}

static void forget_scratch_registers(struct path *path)
{
	for (int name = 0; name < X86_R12; name++)
		if (name != X86_RBX && name != X86_RSP && name != X86_RBP)
			set(path, name, (struct value){ UNKNOWN });
}

/**
 * A call that never returns may be followed by another function, which is the likeliest way to go
 * wrong. It shows, since the stack is aligned at each call and a word off at each return.
 */
static bool is_aligned(const struct path *path, struct value sp)
{
	return !same_origin(sp, path->sp_at_call) ||
	       (sp.offset - path->sp_at_call.offset) % CALL_ALIGNMENT == 0;
}

static uint32_t mark_of(const struct path *path)
{
	return sp_of(path).offset | 1;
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
	struct path path = path_from(entry);
	return entry && find_return(search, file, &path) && same_origin(sp_of(&path), first_sp) &&
	       !sp_of(&path).offset;
}

static enum outcome call(struct path_search *search, struct span file, struct path *path,
			 uint64_t callee)
{
	if (!search->callees)
		return DEAD_END;
	forget_scratch_registers(path);
	if (returns_unaided(search->callees, file, callee))
		return GOES_ON;
	if (!is_aligned(path, sp_of(path)))
		return DEAD_END;
	if (!path->sp_at_call.kind)
		path->sp_at_call = sp_of(path);
	return GOES_ON;
}

static bool can_return(const struct path *path)
{
	return sp_of(path).kind && !has_pushed(path) && is_aligned(path, plus(sp_of(path), WORD));
}

static enum outcome execute(struct path_search *search, struct span file, struct path *path,
			    struct effect effect)
{
	path->file_offset += effect.size;
	struct value operand = plus(path->values[effect.source], effect.operand);
	switch (effect.kind) {
	case DOES_NOTHING:
		break;
	case ENDS_PATH:
		return DEAD_END;
	case RETURN:
		return can_return(path) ? RETURNS : DEAD_END;
	case CALL:
		return call(search, file, path, effect.operand);
	case PUSH:
		set(path, X86_RSP, plus(sp_of(path), -WORD));
		path->stored |= bit_of_word(sp_of(path));
		break;
	case POP:
		pop(path, effect.target);
		break;
	case LEAVE:
		set(path, X86_RSP, path->values[X86_RBP]);
		pop(path, X86_RBP);
		break;
	case JUMP:
		path->file_offset = effect.operand;
		break;
	case BRANCH:
		vector_push(&search->branches, *path)->file_offset = effect.operand;
		return disagrees(search, path, effect.operand) ? HOPELESS : GOES_ON;
	case MOVE:
		set(path, effect.target, operand);
		break;
	case LOAD:
		load(path, effect.target, operand);
		break;
	case STORE:
		path->stored |= bit_of_word(operand);
		break;
	}
	return GOES_ON;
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

static struct register_location location_of(struct value value, struct arena *arena)
{
	if (value.kind == FROM_REGISTER)
		return (struct register_location){ .base = slot_of[value.origin],
						   .offset = value.offset };
	const Dwarf_Op ops[] = { { DW_OP_breg0 + slot_of[X86_RSP], value.origin },
				 { DW_OP_deref },
				 { DW_OP_plus_uconst, value.offset } };
	struct dwarf_expression *expression = arena_alloc(arena, sizeof(*expression) + sizeof(ops));
	expression->count = ARRAY_SIZE(ops);
	memcpy(expression->ops, ops, sizeof(ops));
	return (struct register_location){ .base = BASE_EXPRESSION, .expression = expression };
}

void epilogue_draft_rule(struct epilogue_finder *finder, struct span file, uint64_t file_offset,
			 bool is_return, struct arena *arena, struct rule *draft)
{
	struct path path = path_from(file_offset);
	if (is_return) {
		forget_scratch_registers(&path);
		if (!returns_unaided(&finder->callee, file, callee_before(file, file_offset)))
			path.sp_at_call = first_sp;
	}
	if (!find_return(&finder->function, file, &path))
		return;

	struct value cfa = plus(sp_of(&path), WORD);
	if (same_origin(cfa, first_fp) && cfa.offset == 2 * WORD)
		return; // a frame record, which needs no rule
	draft->cfa = location_of(cfa, arena);
	draft->saved[0] = (struct register_location){ x86_64_architecture.pc, BASE_CFA, true,
						      .offset = -WORD };
	draft->count = 1;
	for (size_t i = 0; i < ARRAY_SIZE(preserved); i++)
		if (same_origin(path.places[i], cfa))
			draft->saved[draft->count++] =
				(struct register_location){ slot_of[preserved[i]], BASE_CFA, true,
							    .offset = path.places[i].offset -
								      cfa.offset };
}
