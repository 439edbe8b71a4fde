#include "format/print_expression.h"

#include <ctype.h>

#include "base/text.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
	MAX_DEPTH = 256
};

/** The binary operators come first, each ahead of any that its spelling starts with. */
enum operation {
	OP_OR,
	OP_AND,
	OP_BIT_OR,
	OP_BIT_XOR,
	OP_BIT_AND,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_LESS,
	OP_MORE,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_NUMBER,
	OP_STRING,
	OP_FIELD,    // `a` is the index
	OP_CHOICE,   // a ? b : c
	OP_FLAGS,    // `a` is the value, `b` the first name, and `text` goes between names
	OP_SYMBOLIC, // likewise
	OP_NAME,     // `number` is called `text`; `b` is the next name
};

static const struct {
	const char *spelling;
	unsigned precedence;
} operators[OP_NUMBER] = {
	{ "||", 1 }, { "&&", 2 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "==", 6 },
	{ "!=", 6 }, { "<<", 8 }, { ">>", 8 }, { "<=", 7 }, { ">=", 7 }, { "<", 7 },
	{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
};

struct expression {
	enum operation operation;
	unsigned height;
	const struct expression *a, *b, *c;
	int64_t number;
	const char *text;
	const struct tracepoint_field *field;
};

static const struct expression zero = { OP_NUMBER }, all_ones = { OP_NUMBER, .number = -1 };

static const struct expression *fail(struct expression_parser *p)
{
	p->failed = true;
	p->at = "";
	return &zero;
}

static bool comes_next(struct expression_parser *p, const char *token)
{
	p->at += strspn(p->at, " \t\n");
	return text_starts_with(p->at, token);
}

bool expression_accept(struct expression_parser *p, const char *token)
{
	if (!comes_next(p, token))
		return false;
	p->at += strlen(token);
	return true;
}

static void expect(struct expression_parser *p, const char *token)
{
	if (!expression_accept(p, token))
		fail(p);
}

static unsigned height_of(const struct expression *e)
{
	return e ? e->height : 0;
}

/** Works out what needs no sample: the kernel's macros expand to long sums of constants. */
static const struct expression *make(struct expression_parser *p, struct expression e)
{
	if (e.operation < OP_NUMBER && e.a->operation == OP_NUMBER && e.b->operation == OP_NUMBER)
		e = (struct expression){ OP_NUMBER,
					 .number = expression_integer(&e, (struct span){ 0 }) };
	e.height = 1 + MAX(height_of(e.a), MAX(height_of(e.b), height_of(e.c)));
	return e.height > MAX_DEPTH ? fail(p) : arena_copy(p->arena, &e, sizeof(e));
}

const char *expression_parse_string(struct expression_parser *p)
{
	AUTO_BUFFER text = { 0 };
	expect(p, "\"");
	do {
		for (; *p->at && *p->at != '"'; p->at++) {
			bool escaped = *p->at == '\\' && p->at[1];
			p->at += escaped;
			bool is_blank = escaped ? strchr("nt", *p->at) : strchr("\n\t", *p->at);
			buffer_add_byte(&text, is_blank ? ' ' : *p->at);
		}
		expect(p, "\"");
	} while (expression_accept(p, "\""));
	return arena_strdup(p->arena, buffer_text(&text));
}

static const struct expression *parse_field(struct expression_parser *p)
{
	comes_next(p, "");
	size_t length = strspn(p->at, WORD_CHARACTERS);
	AUTO_FREE char *name = mem_strndup(p->at, length);
	p->at += length;
	struct expression e = { OP_FIELD, .a = &zero,
				.field = tracepoint_find_field(p->tracepoint, name) };
	if (expression_accept(p, "[")) {
		e.a = expression_parse(p);
		expect(p, "]");
	}
	return e.field ? make(p, e) : fail(p);
}

/** What follows the "(" of __print_flags or __print_symbolic. */
static const struct expression *parse_names(struct expression_parser *p, enum operation operation)
{
	struct expression e = { operation, .a = expression_parse(p) };
	if (operation == OP_FLAGS) {
		expect(p, ",");
		e.text = expression_parse_string(p);
	}
	const struct expression **link = &e.b;
	while (expression_accept(p, ",") && expression_accept(p, "{")) {
		if (expression_accept(p, "}"))
			continue;
		// The kernel leaves some enumerators unresolved, and ends some lists in a null
		// pointer.
		bool is_unresolved = isupper((uint8_t)*p->at);
		p->at += is_unresolved ? strcspn(p->at, ",") : 0;
		const struct expression *value = is_unresolved ? NULL : expression_parse(p);
		expect(p, ",");
		const struct expression *name = expression_parse(p);
		expect(p, "}");
		if (!value || value->operation != OP_NUMBER || name->operation != OP_STRING)
			continue;
		struct expression *item = ARENA_NEW(p->arena, struct expression, OP_NAME,
						    .number = value->number, .text = name->text);
		*link = item;
		link = &item->b;
	}
	expect(p, ")");
	return make(p, e);
}

static const struct expression *parse_operand(struct expression_parser *p);

/** What follows a "(". A cast changes nothing: the conversion says how wide a value is. */
static const struct expression *parse_group(struct expression_parser *p)
{
	comes_next(p, "");
	size_t length = strspn(p->at, WORD_CHARACTERS " *");
	if (length && !isdigit((uint8_t)*p->at) && p->at[length] == ')') {
		p->at += length + 1;
		return parse_operand(p);
	}
	const struct expression *inner = expression_parse(p);
	expect(p, ")");
	return inner;
}

static const struct expression *parse_number(struct expression_parser *p)
{
	char *end;
	struct expression e = { OP_NUMBER, .number = strtoull(p->at, &end, 0) };
	p->at = end + strspn(end, "uUlL");
	return make(p, e);
}

static const struct expression *parse_unnested_operand(struct expression_parser *p)
{
	if (expression_accept(p, "REC->") || expression_accept(p, "(REC)->"))
		return parse_field(p);
	if (expression_accept(p, "("))
		return parse_group(p);
	if (expression_accept(p, "-"))
		return make(p, (struct expression){ OP_SUBTRACT, .a = &zero, parse_operand(p) });
	if (expression_accept(p, "!"))
		return make(p, (struct expression){ OP_EQUAL, .a = &zero, parse_operand(p) });
	if (expression_accept(p, "~"))
		return make(p, (struct expression){ OP_BIT_XOR, .a = &all_ones, parse_operand(p) });
	if (expression_accept(p, "__print_flags("))
		return parse_names(p, OP_FLAGS);
	if (expression_accept(p, "__print_symbolic("))
		return parse_names(p, OP_SYMBOLIC);
	if (expression_accept(p, "__get_str(") || expression_accept(p, "__get_rel_str(")) {
		const struct expression *field = parse_field(p);
		expect(p, ")");
		return field;
	}
	if (*p->at == '"')
		return make(p,
			    (struct expression){ OP_STRING, .text = expression_parse_string(p) });
	if (*p->at == '\'' && p->at[1] && p->at[2] == '\'') {
		p->at += 3;
		return make(p, (struct expression){ OP_NUMBER, .number = p->at[-2] });
	}
	return isdigit((uint8_t)*p->at) ? parse_number(p) : fail(p);
}

/** All recursion passes through here. */
static const struct expression *nest(struct expression_parser *p,
				     const struct expression *(*parse)(struct expression_parser *))
{
	const struct expression *e = ++p->depth > MAX_DEPTH ? fail(p) : parse(p);
	p->depth--;
	return e;
}

static const struct expression *parse_operand(struct expression_parser *p)
{
	return nest(p, parse_unnested_operand);
}

static const struct expression *parse_binary(struct expression_parser *p, unsigned precedence)
{
	const struct expression *left = parse_operand(p);
	for (;;) {
		enum operation op = 0;
		while (op < OP_NUMBER && !comes_next(p, operators[op].spelling))
			op++;
		if (op == OP_NUMBER || operators[op].precedence < precedence)
			return left;
		expect(p, operators[op].spelling);
		left = make(p,
			    (struct expression){ op, .a = left,
						 parse_binary(p, operators[op].precedence + 1) });
	}
}

const struct expression *expression_parse(struct expression_parser *p)
{
	struct expression e = { OP_CHOICE, .a = parse_binary(p, 0) };
	if (!expression_accept(p, "?"))
		return e.a;
	e.b = nest(p, expression_parse);
	expect(p, ":");
	e.c = nest(p, expression_parse);
	if (e.a->operation == OP_NUMBER)
		return e.a->number ? e.b : e.c;
	return make(p, e);
}

static uint64_t compute(enum operation operation, uint64_t a, uint64_t b)
{
	switch (operation) {
	case OP_OR:
		return a || b;
	case OP_AND:
		return a && b;
	case OP_BIT_OR:
		return a | b;
	case OP_BIT_XOR:
		return a ^ b;
	case OP_BIT_AND:
		return a & b;
	case OP_EQUAL:
		return a == b;
	case OP_UNEQUAL:
		return a != b;
	case OP_SHIFT_LEFT:
		return b < 64 ? a << b : 0;
	case OP_SHIFT_RIGHT:
		return b < 64 ? a >> b : 0;
	case OP_AT_MOST:
		return (int64_t)a <= (int64_t)b;
	case OP_AT_LEAST:
		return (int64_t)a >= (int64_t)b;
	case OP_LESS:
		return (int64_t)a < (int64_t)b;
	case OP_MORE:
		return (int64_t)a > (int64_t)b;
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return (int64_t)b > 0 ? (int64_t)a / (int64_t)b : 0;
	default:
		return (int64_t)b > 0 ? (int64_t)a % (int64_t)b : 0;
	}
}

int64_t expression_integer(const struct expression *e, struct span raw)
{
	if (e->operation < OP_NUMBER)
		return compute(e->operation, expression_integer(e->a, raw),
			       expression_integer(e->b, raw));
	if (e->operation == OP_CHOICE)
		return expression_integer(expression_integer(e->a, raw) ? e->b : e->c, raw);
	int64_t value = e->number;
	if (e->operation == OP_FIELD)
		tracepoint_field_integer(e->field, raw, expression_integer(e->a, raw), &value);
	return value;
}

static void add_unnamed(struct buffer *out, uint64_t value)
{
	buffer_add_text(out, "0x");
	buffer_add_hex(out, value);
}

static void add_flags(const struct expression *e, uint64_t value, struct buffer *out)
{
	const char *separator = "";
	for (const struct expression *name = e->b; name; name = name->b) {
		uint64_t mask = name->number;
		if (!mask || (value & mask) != mask)
			continue;
		buffer_add_text(out, separator);
		buffer_add_text(out, name->text);
		separator = e->text;
		value &= ~mask;
	}
	if (value) {
		buffer_add_text(out, separator);
		add_unnamed(out, value);
	}
}

void expression_add_text(const struct expression *e, struct span raw, const struct tracepoints *set,
			 struct buffer *out)
{
	if (e->operation == OP_STRING) {
		buffer_add_text(out, e->text);
	} else if (e->operation == OP_CHOICE) {
		expression_add_text(expression_integer(e->a, raw) ? e->b : e->c, raw, set, out);
	} else if (e->operation == OP_FLAGS) {
		add_flags(e, expression_integer(e->a, raw), out);
	} else if (e->operation == OP_SYMBOLIC) {
		int64_t value = expression_integer(e->a, raw);
		const struct expression *name = e->b;
		while (name && name->number != value)
			name = name->b;
		if (name)
			buffer_add_text(out, name->text);
		else
			add_unnamed(out, value);
	} else if (e->operation == OP_FIELD && e->field->kind != FIELD_INTEGER) {
		struct span bytes = expression_bytes(e, raw);
		if (bytes.size)
			buffer_add(out, bytes.data, strnlen((const char *)bytes.data, bytes.size));
	} else {
		uint64_t address = expression_integer(e, raw);
		const char *text = tracepoints_kernel_text(set, address);
		if (text)
			buffer_add_text(out, text);
		else
			buffer_add_hex(out, address);
	}
}

struct span expression_bytes(const struct expression *e, struct span raw)
{
	return e->operation == OP_FIELD ? tracepoint_field_bytes(e->field, raw)
					: (struct span){ 0 };
}
