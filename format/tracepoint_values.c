#include "format/tracepoint_values.h"

#include "base/json.h"
#include "base/text.h"

static void add_array(const struct tracepoint_field *field, struct span bytes, struct buffer *out)
{
	struct json j = { out };
	json_begin_array(&j, NULL);
	for (size_t at = 0; at + field->item_size <= bytes.size; at += field->item_size)
		json_int(&j, NULL, tracepoint_field_item(field, bytes.data + at));
	json_end(&j);
}

static struct value text_of(const struct tracepoint_field *field, struct span bytes,
			    struct buffer *scratch)
{
	size_t start = scratch->size;
	if (field->kind == FIELD_TEXT)
		text_add_utf8(scratch, bytes.data, bytes.size);
	else
		add_array(field, bytes, scratch);
	struct value text = { .kind = VALUE_TEXT, .size = scratch->size - start };
	buffer_add_byte(scratch, 0);
	return text;
}

void tracepoint_values(const struct tracepoint *tracepoint, struct span raw, struct buffer *scratch,
		       struct value *values)
{
	// Sound fields do not overlap. Hundreds that did would make a small sample a huge row.
	size_t allowance = 2 * raw.size;
	scratch->size = 0;
	for (uint32_t i = 0; i < tracepoint->field_count; i++) {
		const struct tracepoint_field *field = &tracepoint->fields[i];
		struct span bytes = tracepoint_field_bytes(field, raw);
		if (!bytes.data || bytes.size > allowance) {
			values[i] = value_null();
			continue;
		}
		allowance -= bytes.size;
		if (field->kind == FIELD_INTEGER)
			values[i] = value_int(tracepoint_field_item(field, bytes.data));
		else if (field->kind == FIELD_BYTES)
			values[i] = value_blob(bytes);
		else
			values[i] = text_of(field, bytes, scratch);
	}
	// Only now has the buffer stopped moving.
	for (size_t i = 0, at = 0; at < scratch->size; i++) {
		if (values[i].kind == VALUE_TEXT) {
			values[i].bytes = scratch->data + at;
			at += values[i].size + 1;
		}
	}
}
