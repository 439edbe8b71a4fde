#include "resolve/binaries/x86_instruction.h"

#include "base/cursor.h"

enum {
	MAX_SIZE = 15,
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
};

/*
 * What follows each opcode, in rows of sixteen as in the opcode maps of Intel's and AMD's manuals.
 *
 *	.  nothing	b  1 byte	z  4 bytes, or 2 after prefix 66
 *	m  ModRM	w  2 bytes	v  the same, but 8 with REX.W
 *	x  not known	t  3 bytes	a  8 bytes, or 4 after prefix 67
 *	p  a prefix	d  4 bytes	B, Z  ModRM, and then b or z
 *	r  REX		>  another map
 */
// clang-format off
static const char one_byte_forms[] =
	"mmmmbzxxmmmmbzx>" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx" // 00
	"rrrrrrrrrrrrrrrr" "................" "xx>mppppzZbB...." "bbbbbbbbbbbbbbbb" // 40
	"BZxBmmmmmmmmmmmm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv" // 80
	"BBw.>>BZt.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbddxb...." "p.pp..BZ......mm"; // c0
static const char forms_after_0f[] =
	"mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "xxxxxxxxmmmmmmmm" "......x.>x>xxxxx" // 00
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.xxxxmmmm" // 40
	"dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBmxx...mBmmm" "mmmmmmmmmxBmmmmm" // 80
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmx"; // c0
// clang-format on
_Static_assert(sizeof(one_byte_forms) == 257 && sizeof(forms_after_0f) == 257, "an opcode each");

struct prefixes {
	uint8_t rex;
	bool short_operand, short_address;
};

/** Returns the byte that follows them. */
static uint8_t take_prefixes(struct cursor *c, struct prefixes *prefixes)
{
	for (;;) {
		uint8_t byte = cursor_u8(c);
		char form = one_byte_forms[byte];
		if (form != 'p' && form != 'r')
			return byte;
		prefixes->rex = form == 'r' ? byte : 0; // it counts only if it comes last
		prefixes->short_operand |= byte == 0x66;
		prefixes->short_address |= byte == 0x67;
	}
}

/** Takes the rest of a VEX (c4, c5) or EVEX (62) prefix, and the opcode. Returns the form. */
static char take_vector_opcode(struct cursor *c, uint8_t prefix, uint8_t *opcode)
{
	uint8_t first = cursor_u8(c);
	unsigned map = prefix == 0xc5 ? 1 : first & (prefix == 0xc4 ? 31 : 7);
	cursor_bytes(c, prefix == 0xc5 ? 0 : prefix == 0xc4 ? 1 : 2);
	*opcode = cursor_u8(c);
	if (map == 3 || (map == 1 && forms_after_0f[*opcode] == 'B'))
		return 'B';
	if (map == 1 && *opcode == 0x77) // vzeroupper
		return '.';
	return map == 1 || map == 2 || map == 5 || map == 6 ? 'm' : 'x';
}

/** Returns the form. */
static char take_opcode(struct cursor *c, uint8_t first, struct x86_instruction *out)
{
	out->opcode = first;
	if (one_byte_forms[first] != '>')
		return one_byte_forms[first];
	out->map = X86_MAP_OTHER;
	if (first != 0x0f)
		return take_vector_opcode(c, first, &out->opcode);
	uint8_t second = cursor_u8(c);
	if (forms_after_0f[second] == '>') {
		out->opcode = cursor_u8(c);
		return second == 0x38 ? 'm' : 'B';
	}
	out->map = X86_MAP_0F;
	out->opcode = second;
	return forms_after_0f[second];
}

static int64_t take_signed(struct cursor *c, unsigned size)
{
	uint64_t value = 0;
	for (unsigned i = 0; i < size; i++)
		value |= (uint64_t)cursor_u8(c) << 8 * i;
	return size ? (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size) : 0;
}

static enum x86_register register_of(unsigned bits, bool is_extended)
{
	return (bits & 7) + (is_extended ? 8 : 0);
}

static void take_operands(struct cursor *c, uint8_t rex, struct x86_instruction *out)
{
	uint8_t modrm = cursor_u8(c), mode = modrm >> 6, base = modrm & 7;
	out->extension = modrm >> 3 & 7;
	out->reg = register_of(out->extension, rex & REX_R);
	if (mode == 3) {
		out->rm = register_of(base, rex & REX_B);
		return;
	}
	// Two numbers are escapes: rsp's means a SIB byte, or in that no index; rbp's may mean no
	// base.
	bool has_index = false;
	if (base == X86_RSP) {
		uint8_t sib = cursor_u8(c);
		has_index = register_of(sib >> 3, rex & REX_X) != X86_RSP;
		base = sib & 7;
	}
	bool has_base = mode || base != X86_RBP;
	if (has_base && !has_index)
		out->base = register_of(base, rex & REX_B);
	out->displacement = take_signed(c, mode == 2 || !has_base ? 4 : mode);
}

static unsigned immediate_size(char form, const struct prefixes *prefixes)
{
	bool is_wide = prefixes->rex & REX_W;
	unsigned usual = prefixes->short_operand && !is_wide ? 2 : 4;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 't':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return is_wide ? 8 : usual;
	case 'a':
		return prefixes->short_address ? 4 : 8;
	default:
		return 0;
	}
}

bool x86_instruction_decode(struct span code, struct x86_instruction *out)
{
	*out = (struct x86_instruction){ .reg = X86_NO_REGISTER,
					 .rm = X86_NO_REGISTER,
					 .base = X86_NO_REGISTER };
	struct cursor c = cursor_of(code.data, MIN(code.size, MAX_SIZE), false);
	struct prefixes prefixes = { 0 };
	char form = take_opcode(&c, take_prefixes(&c, &prefixes), out);
	out->is_wide = prefixes.rex & REX_W;
	out->in_opcode = register_of(out->opcode, prefixes.rex & REX_B);
	if (form == 'm' || form == 'B' || form == 'Z')
		take_operands(&c, prefixes.rex, out);
	if (out->map == X86_MAP_ONE_BYTE) {
		if ((out->opcode == 0xf6 || out->opcode == 0xf7) && out->extension > 1)
			form = 'm'; // of this group, only `test` has an immediate
		if (out->opcode == 0x8f && out->extension)
			form = 'x'; // AMD's XOP prefix
	}
	out->immediate = take_signed(&c, immediate_size(form, &prefixes));
	out->size = MIN(code.size, MAX_SIZE) - c.left;
	return form != 'x' && !c.overrun;
}
