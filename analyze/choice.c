#include "analyze/choice.h"

#include "base/buffer.h"

struct error *choice_parse(const char *text, const void *table, size_t count, size_t entry_size,
			   size_t *index)
{
	AUTO_BUFFER names = { 0 };
	for (size_t i = 0; i < count; i++) {
		const char *name = *(const char *const *)((const char *)table + i * entry_size);
		if (!strcmp(text, name)) {
			*index = i;
			return NULL;
		}
		buffer_printf(&names, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", name);
	}
	return error_new(ERR_USAGE, "'%s' is not %s", text, buffer_text(&names));
}
