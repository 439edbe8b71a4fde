#include "resolve/symbols/perf_map.h"

#include "resolve/symbols/demangle.h"
#include "resolve/symbols/text_lines.h"

enum {
	MAX_LINE_SIZE = 1 << 20, // reading ends at a longer one, which may be a hole of any size
	WRITE_BUFFER_SIZE = 4096,
	CHECKED_SIZE = 256,
};

static void parse_line(struct cursor line, struct jit_table *table)
{
	struct function function = { .start = text_take_hex(&line) };
	text_take_blanks(&line);
	function.size = text_take_hex(&line);
	text_take_blanks(&line);
	if (line.overrun || !line.left || !*line.at)
		return;
	function.name = name_copy(&table->arena, (const char *)line.at, line.left);
	demangle_if_mangled(&table->arena, &function);
	jit_table_add(table, (struct jit_code){ function });
}

static uint64_t checksum_before(struct span file, size_t offset)
{
	size_t size = MIN(offset, CHECKED_SIZE);
	return hash_key_of(file.data + offset - size, size).wide;
}

void perf_map_read(struct perf_map *map, struct span file, struct jit_table *table)
{
	if (!file.size)
		return;
	// Java writes the whole file again each time that it is asked for it.
	if (map->offset > file.size || checksum_before(file, map->offset) != map->checksum)
		map->offset = 0;

	while (map->offset < file.size) {
		size_t left = file.size - map->offset;
		struct cursor text =
			cursor_of(file.data + map->offset, MIN(left, MAX_LINE_SIZE), false);
		struct cursor line = text_take_line(&text);
		if (text.at[-1] != '\n') {
			// A file that ends just where a buffer does is in the middle of a name.
			if (left < MAX_LINE_SIZE && file.size % WRITE_BUFFER_SIZE)
				parse_line(line, table);
			break;
		}
		parse_line(line, table);
		map->offset = text.at - file.data;
	}
	map->checksum = checksum_before(file, map->offset);
}
