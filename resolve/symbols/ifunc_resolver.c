#include "resolve/symbols/ifunc_resolver.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/hash_map.h"
#include "base/vector.h"
#include "resolve/binaries/x86_instruction.h"

enum {
	RESULT_REGISTER = 0, // rax and x0
	MAX_STATES = 4096,   // a loop may add to an address for ever
	X86_CALLER_SAVED = 0x0fc7,
	AARCH64_CALLER_SAVED = 0x4007ffff,
};

/* What one instruction does to the flow of control and to registers. Sets have a bit for each. */
struct effect {
	unsigned size; // 0 if it cannot be decoded
	bool returns, stops, branches;
	uint64_t target;
	uint32_t overwritten;
	// `destination` may become `value`: as a constant, or added to any one of `sources`.
	bool is_constant;
	uint32_t sources;
	unsigned destination;
	uint64_t value;
};

/* Before the instruction at `address`, the register may hold the value. */
struct state {
	uint64_t address, value;
	unsigned reg;
};

typedef struct effect decoder(struct span code, uint64_t address);

static uint32_t x86_set(enum x86_register reg)
{
	return reg == X86_NO_REGISTER ? 0 : BIT(reg);
}

/* Errs on the side of too many, which loses a name but gives no wrong one. */
static uint32_t x86_overwritten(const struct x86_instruction *in)
{
	const uint32_t rax = BIT(0), rdx = BIT(2);
	uint32_t operands = x86_set(in->reg) | x86_set(in->rm);
	if (in->map == X86_MAP_0F) {
		bool is_hint = in->opcode == 0x1e || in->opcode == 0x1f; // endbr64, nop
		if (is_hint || (in->opcode & 0xf0) == 0x80 || in->opcode == 0xa3 ||
		    (in->opcode == 0xba && in->extension == 4)) // jcc, bt
			return 0;
		return (in->opcode & 0xf6) == 0xb6 ? x86_set(in->reg) : UINT32_MAX; // movzx, movsx
	}
	if (in->map != X86_MAP_ONE_BYTE)
		return UINT32_MAX;
	switch (in->opcode) {
	case 0x38 ... 0x3d: // cmp
	case 0x50 ... 0x57: // push
	case 0x70 ... 0x7f: // jcc
	case 0x84 ... 0x85: // test
	case 0xa8 ... 0xa9:
	case 0xe9: // jmp
	case 0xeb:
		return 0;
	case 0x00 ... 0x37: // arithmetic, whose short forms imply rax
		return (in->opcode & 7) >= 4 ? rax : operands;
	case 0x80 ... 0x83:
		return in->extension == 7 ? 0 : x86_set(in->rm);
	case 0x89: // mov
	case 0xc7:
	case 0xc1: // shifts
	case 0xd1:
		return x86_set(in->rm);
	case 0x8b: // mov, lea
	case 0x8d:
		return x86_set(in->reg);
	case 0x58 ... 0x5f: // pop, mov
	case 0xb8 ... 0xbf:
		return x86_set(in->in_opcode);
	case 0x90: // nop, xchg
		return in->in_opcode == 0 ? 0 : UINT32_MAX;
	case 0xc9: // leave
		return BIT(X86_RBP);
	case 0xe8: // call
		return X86_CALLER_SAVED;
	case 0xf6 ... 0xf7: // test, then not, neg, mul and div
		return in->extension == 0 ? 0 : x86_set(in->rm) | rax | rdx;
	default:
		return UINT32_MAX;
	}
}

static struct effect decode_x86_64(struct span code, uint64_t address)
{
	struct x86_instruction in;
	if (!x86_instruction_decode(code, &in))
		return (struct effect){ 0 };
	struct effect effect = { in.size, .target = address + in.size + in.immediate,
				 .overwritten = x86_overwritten(&in), .destination = in.reg };
	if (in.map == X86_MAP_0F) {
		effect.branches = (in.opcode & 0xf0) == 0x80;
		if ((in.opcode & 0xf0) == 0x40) { // cmov
			effect.sources = x86_set(in.rm);
			effect.overwritten = 0;
		}
	}
	if (in.map != X86_MAP_ONE_BYTE)
		return effect;
	effect.returns = in.opcode == 0xc3;
	effect.stops = in.opcode == 0xe9 || in.opcode == 0xeb;
	effect.branches = effect.stops || (in.opcode & 0xf0) == 0x70;
	if (in.opcode == 0x8d && in.is_wide && in.size == 7 && (code.data[2] & 0xc7) == 5) {
		effect.is_constant = true; // lea offset(%rip)
		effect.value = address + in.size + in.displacement;
	} else if (in.opcode == 0x8b && in.is_wide) {
		effect.sources = x86_set(in.rm);
	} else if (in.opcode == 0x89 && in.is_wide && in.rm != X86_NO_REGISTER) {
		effect.sources = x86_set(in.reg);
		effect.destination = in.rm;
	}
	return effect;
}

static int64_t signed_field(uint32_t word, unsigned low_bit, unsigned width)
{
	return (int32_t)(word << (32 - low_bit - width)) >> (32 - width);
}

static void decode_aarch64_control(uint32_t word, uint64_t address, struct effect *effect)
{
	effect->overwritten = 0;
	if ((word & 0xfc000000) == 0x14000000) { // b
		effect->branches = effect->stops = true;
		effect->target = address + 4 * signed_field(word, 0, 26);
	} else if (word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000) { // b.cond, cbz, tbz
		effect->branches = true;
		effect->target = address + 4 * signed_field(word, 5, word & BIT(25) ? 14 : 19);
	} else if ((word & 0xfc000000) == 0x94000000 || (word & 0xfffffc1f) == 0xd63f0000) {
		effect->overwritten = AARCH64_CALLER_SAVED; // bl, blr
	} else if ((word & 0xfffff000) == 0xd65f0000) {	    // ret
		effect->returns = true;
	} else if (word >> 20 == 0xd53) { // mrs
		effect->overwritten = BIT(word & 31);
	} else {
		effect->stops = (word & 0xfffff01f) != 0xd503201f; // all but nop, bti and the like
	}
}

static struct effect decode_aarch64(struct span code, uint64_t address)
{
	if (code.size < 4)
		return (struct effect){ 0 };
	struct cursor cursor = cursor_of(code.data, code.size, false);
	uint32_t word = cursor_u32(&cursor);
	unsigned rd = word & 31, rn = word >> 5 & 31, rm = word >> 16 & 31;
	struct effect effect = { 4, .overwritten = BIT(rd), .destination = rd };
	if ((word & 0x1f000000) == 0x10000000) { // adr, adrp
		int64_t offset = signed_field(word, 5, 19) * 4 + (word >> 29 & 3);
		effect.is_constant = true;
		effect.value = word >> 31 ? (address & ~UINT64_C(0xfff)) + offset * 4096
					  : address + offset;
	} else if ((word & 0xffc00000) == 0x91000000) { // add
		effect.sources = BIT(rn);
		effect.value = word >> 10 & 0xfff;
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0) { // mov
		effect.sources = BIT(rm);
	} else if ((word & 0xffe00c00) == 0x9a800000) { // csel
		effect.sources = BIT(rn) | BIT(rm);
	} else if ((word & 0x3fe00000) == 0x3a400000) { // ccmp, whose last bits are flags
		effect.overwritten = 0;
	} else if ((word & 0x3a400000) == 0x28400000) { // ldp
		effect.overwritten |= BIT(word >> 10 & 31);
	} else if ((word & 0x1c000000) == 0x14000000) {
		decode_aarch64_control(word, address, &effect);
	}
	return effect;
}

struct search {
	decoder *decode;
	struct span code;
	uint64_t start;
	VECTOR(struct state) states;
	struct hash_map seen;
};

static struct effect effect_at(const struct search *search, uint64_t address)
{
	size_t at = address - search->start;
	return search->decode((struct span){ search->code.data + at, search->code.size - at },
			      address);
}

static void reach(struct search *search, struct state state)
{
	uint64_t offset = state.address - search->start;
	if (offset >= search->code.size || search->states.count == MAX_STATES)
		return;
	uint32_t *seen = hash_map_slot(&search->seen, state.value, offset * 32 + state.reg);
	if (!*seen)
		vector_push(&search->states, state);
	*seen = true;
}

static void seed_constants(struct search *search)
{
	for (uint64_t address = search->start; address - search->start < search->code.size;) {
		struct effect effect = effect_at(search, address);
		if (!effect.size)
			return;
		address += effect.size;
		if (effect.is_constant)
			reach(search, (struct state){ address, effect.value, effect.destination });
	}
}

void ifunc_resolver_results(unsigned machine, struct span code, uint64_t elf_vaddr,
			    ifunc_result_visitor *visit, void *context)
{
	if (machine != EM_X86_64 && machine != EM_AARCH64)
		return;
	struct search search = { machine == EM_X86_64 ? decode_x86_64 : decode_aarch64, code,
				 elf_vaddr };
	seed_constants(&search);
	for (size_t i = 0; i < search.states.count; i++) {
		struct state state = search.states.items[i];
		struct effect effect = effect_at(&search, state.address);
		if (effect.returns && state.reg == RESULT_REGISTER)
			visit(context, state.value);
		if (effect.returns || !effect.size)
			continue;
		uint64_t next = state.address + effect.size;
		if (effect.sources & BIT(state.reg))
			reach(&search, (struct state){ next, state.value + effect.value,
						       effect.destination });
		if (effect.overwritten & BIT(state.reg))
			continue;
		if (effect.branches)
			reach(&search, (struct state){ effect.target, state.value, state.reg });
		if (!effect.stops)
			reach(&search, (struct state){ next, state.value, state.reg });
	}
	vector_deinit(&search.states);
	hash_map_deinit(&search.seen);
}
