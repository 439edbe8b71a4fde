#include "analyze/show/outline.h"

#include "base/buffer.h"

enum {
	DEEPEST_DRAWN = 40 // levels; the lines of a deeper row would be most of the output
};

struct place {
	size_t depth;
	bool has_earlier, has_later; // siblings
};

static struct place *find_places(const struct result *result)
{
	size_t rows = result_rows(result), column = result_column(result, "depth");
	struct place *places = NEW_ARRAY(struct place, rows + 1);
	AUTO_VECTOR(size_t) path = { 0 }; // the latest row at each depth
	for (size_t row = 0; row < rows; row++) {
		size_t depth =
			MIN((size_t)value_as_int(result_row(result, row)[column]), path.count);
		places[row] = (struct place){ depth, .has_earlier = depth < path.count };
		if (depth < path.count)
			places[path.items[depth]].has_later = true;
		path.count = depth;
		vector_push(&path, row);
	}
	return places;
}

void outline_draw(struct result *result, const char *name_column, bool flat_chains)
{
	size_t column = result_column(result, name_column);
	AUTO_FREE struct place *places = find_places(result);
	AUTO_BUFFER lines = { 0 };
	AUTO_BUFFER text = { 0 };
	AUTO_VECTOR(struct indent { size_t size, levels; }) indents = { 0 }; // of rows, by depth
	for (size_t row = 0; row < result_rows(result); row++) {
		struct place place = places[row];
		struct indent indent = *vector_at(&indents, place.depth);
		text.size = 0;
		lines.size = indent.size;
		buffer_add_span(&text, buffer_span(&lines));
		if (indent.levels == DEEPEST_DRAWN) {
			buffer_printf(&text, "[%zu] ", place.depth);
		} else if (place.depth && (!flat_chains || place.depth == 1 || place.has_earlier ||
					   place.has_later)) {
			buffer_add_text(&text, place.has_later ? "├ " : "└ ");
			buffer_add_text(&lines, place.has_later ? "│ " : "  ");
			indent = (struct indent){ lines.size, indent.levels + 1 };
		}
		*vector_at(&indents, place.depth + 1) = indent;

		struct value *name = &result_row(result, row)[column];
		buffer_add_text(&text, value_as_text(*name) ?: "");
		*name = value_text(arena_copy(&result->arena, text.data, text.size));
	}
}
