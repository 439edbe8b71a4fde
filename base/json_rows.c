#include "base/json_rows.h"

void json_shape_add_key(struct json_shape *shape, const char *key)
{
	struct buffer text = { 0 };
	json_key(&(struct json){ &text, .needs_comma = shape->keys.count > 0 }, key);
	buffer_reserve(&text, JSON_SHORT_KEY);
	shape->room += MAX(text.size, JSON_SHORT_KEY) + DIGITS_ROOM;
	vector_push(&shape->keys, text);
}

void json_shape_deinit(struct json_shape *shape)
{
	vector_for_each(key, &shape->keys)
		buffer_deinit(key);
	vector_deinit(&shape->keys);
}
