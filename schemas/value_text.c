#include "schemas/value_text.h"

void value_add_text(struct buffer *out, struct value value, bool hex)
{
	if (value.kind == VALUE_INTEGER && hex) {
		buffer_add_text(out, "0x");
		buffer_add_hex(out, value.integer);
	} else if (value.kind == VALUE_INTEGER) {
		buffer_add_signed(out, value.integer);
	} else if (value.kind == VALUE_REAL) {
		buffer_printf(out, "%g", value.real);
	} else if (value.kind == VALUE_TEXT) {
		buffer_add(out, value.bytes, value.size);
	} else if (value.kind == VALUE_BLOB) {
		buffer_add_hex_bytes(out, value.bytes, value.size);
	}
}
