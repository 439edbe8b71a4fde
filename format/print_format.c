#include "format/print_format.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "format/print_expression.h"

enum {
	MAX_FORMAT_SIZE = 64 << 10, // the kernel's longest has 5 kB
	MAX_WIDTH = 255,
	NO_PRECISION = -1,
};

/** Literal text and the conversion that follows it. */
struct print_format {
	struct span literal;
	// A letter of printf's; 'f' and 'F' for a function without and with an offset; '4' and '6'
	// for an IP address; 'S' for a socket's; or 0 for none.
	char conversion;
	char flags[8];
	int width, precision;
	unsigned spare_bits; // of 64, above an integer's own
	const struct expression *argument;
	const struct print_format *next;
};

static bool skip(const char **at, const char *text)
{
	bool found = text_starts_with(*at, text);
	*at += found ? strlen(text) : 0;
	return found;
}

static int take_width(const char **at)
{
	int width = 0;
	while (**at >= '0' && **at <= '9' && width <= MAX_WIDTH)
		width = width * 10 + *(*at)++ - '0';
	return width;
}

/** The kernel's printf takes letters after `%p` to say what the pointer points to. */
static char take_pointer_kind(const char **at)
{
	if (skip(at, "s") || skip(at, "f"))
		return 'f';
	if (skip(at, "S") || skip(at, "F"))
		return 'F';
	if (skip(at, "ISpc"))
		return 'S';
	if (skip(at, "I4"))
		return '4';
	if (skip(at, "I6c"))
		return '6';
	bool is_plain = skip(at, "x") || skip(at, "K") || !isalnum((uint8_t) * *at);
	return is_plain ? 'p' : 0;
}

/** Parses what follows a `%`. */
static bool parse_conversion(const char **at, unsigned long_size, struct print_format *piece)
{
	size_t flag_count = strspn(*at, "-+ #0");
	memcpy(piece->flags, *at, MIN(flag_count, sizeof(piece->flags) - 1));
	*at += flag_count;
	piece->width = take_width(at);
	piece->precision = skip(at, ".") ? take_width(at) : NO_PRECISION;
	unsigned size = skip(at, "hh")					  ? 1
			: skip(at, "h")					  ? 2
			: skip(at, "ll") || skip(at, "L")		  ? 8
			: skip(at, "l") || skip(at, "z") || skip(at, "Z") ? long_size
									  : 4;
	piece->spare_bits = 64 - 8 * size;
	if (skip(at, "p"))
		piece->conversion = take_pointer_kind(at);
	else if (**at && strchr("diuxXocs", **at))
		piece->conversion = *(*at)++;
	return piece->conversion && piece->width <= MAX_WIDTH && piece->precision <= MAX_WIDTH;
}

const struct print_format *print_format_parse(const struct tracepoint *tracepoint,
					      struct arena *arena)
{
	if (strlen(tracepoint->print_format) > MAX_FORMAT_SIZE)
		return NULL;
	struct expression_parser parser = { tracepoint, arena, tracepoint->print_format };
	const char *at = expression_parse_string(&parser);
	const struct print_format *first = NULL, **link = &first;
	do {
		struct print_format *piece = ARENA_NEW(arena, struct print_format,
						       { (const uint8_t *)at, strcspn(at, "%") });
		*link = piece;
		link = &piece->next;
		at += piece->literal.size;
		if (skip(&at, "%%")) {
			piece->literal.size++;
		} else if (skip(&at, "%")) {
			if (!parse_conversion(&at, tracepoint->long_size, piece) ||
			    !expression_accept(&parser, ","))
				return NULL;
			piece->argument = expression_parse(&parser);
		}
	} while (*at);
	expression_accept(&parser, "");
	return parser.failed || *parser.at ? NULL : first;
}

static void add_integer(const struct print_format *piece, uint64_t value, struct buffer *out)
{
	bool is_signed = piece->conversion == 'd' || piece->conversion == 'i';
	value <<= piece->spare_bits;
	value = is_signed ? (uint64_t)((int64_t)value >> piece->spare_bits)
			  : value >> piece->spare_bits;
	bool is_plain = !*piece->flags && !piece->width && piece->precision == NO_PRECISION;
	if (is_plain && is_signed) {
		buffer_add_signed(out, value);
	} else if (is_plain && piece->conversion == 'x') {
		buffer_add_hex(out, value);
	} else {
		char format[24];
		snprintf(format, sizeof(format), "%%%s*.*ll%c", piece->flags, piece->conversion);
		buffer_printf(out, format, piece->width, piece->precision, (long long)value);
	}
}

static void add_string(const struct print_format *piece, struct span raw,
		       const struct tracepoints *set, struct buffer *out)
{
	size_t start = out->size;
	expression_add_text(piece->argument, raw, set, out);
	if (piece->precision != NO_PRECISION)
		out->size = MIN(out->size, start + piece->precision);
	size_t length = out->size - start;
	if (length >= (size_t)piece->width)
		return;
	size_t padding = piece->width - length;
	buffer_add_repeated(out, ' ', padding);
	if (!strchr(piece->flags, '-')) {
		memmove(out->data + start + padding, out->data + start, length);
		memset(out->data + start, ' ', padding);
	}
}

static void add_ip_address(struct span bytes, int family, struct buffer *out)
{
	char text[INET6_ADDRSTRLEN];
	if (bytes.size >= (family == AF_INET ? 4 : 16))
		buffer_add_text(out, inet_ntop(family, bytes.data, text, sizeof(text)));
}

/** A sockaddr_in or a sockaddr_in6, whose family is in the recorded machine's byte order. */
static void add_socket_address(struct span bytes, struct buffer *out)
{
	struct cursor c = cursor_of(bytes.data, bytes.size, true);
	uint16_t family = cursor_u16(&c), port = cursor_u16(&c);
	bool is_v6 = family == AF_INET6 || family == AF_INET6 << 8;
	cursor_bytes(&c, is_v6 ? 4 : 0); // the flow label
	buffer_add_text(out, is_v6 ? "[" : "");
	add_ip_address((struct span){ c.at, c.left }, is_v6 ? AF_INET6 : AF_INET, out);
	buffer_printf(out, "%s:%u", is_v6 ? "]" : "", port);
}

void print_format_add(const struct print_format *format, struct span raw,
		      const struct print_context *context, struct buffer *out)
{
	for (const struct print_format *piece = format; piece; piece = piece->next) {
		buffer_add_span(out, piece->literal);
		if (!piece->conversion)
			continue;
		uint64_t value = expression_integer(piece->argument, raw);
		switch (piece->conversion) {
		case 's':
			add_string(piece, raw, context->tracepoints, out);
			break;
		case 'c':
			if ((uint8_t)value)
				buffer_add_byte(out, value);
			break;
		case '4':
		case '6':
			add_ip_address(expression_bytes(piece->argument, raw),
				       piece->conversion == '4' ? AF_INET : AF_INET6, out);
			break;
		case 'S':
			add_socket_address(expression_bytes(piece->argument, raw), out);
			break;
		case 'f':
		case 'F':
		case 'p':
			if (piece->conversion == 'p' ||
			    !context->name_function(context->owner, value, piece->conversion == 'F',
						    out))
				buffer_printf(out, value ? "0x%llx" : "(nil)",
					      (unsigned long long)value);
			break;
		default:
			add_integer(piece, value, out);
		}
	}
}
