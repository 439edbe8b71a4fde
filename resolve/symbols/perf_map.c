#include "resolve/symbols/perf_map.h"

#include "resolve/symbols/demangle.h"
#include "resolve/symbols/text_lines.h"

enum {
	MAX_LINE_SIZE = 1 << 20, // reading ends at a longer one, which may be a hole of any size
	WRITE_BUFFER_SIZE = 4096,
	CHECKED_SIZE = 256,
};

/** Returns false if the line names no code. */
static bool parse_line(struct cursor line, const code_addresses *filter, struct jit_table *table,
		       struct code_range *range)
{
	struct function function = { .start = text_take_hex(&line) };
	text_take_blanks(&line);
	function.size = text_take_hex(&line);
	text_take_blanks(&line);
	if (line.overrun || !line.left || !*line.at || !function.size ||
	    function.size > UINT64_MAX - function.start)
		return false;
	*range = (struct code_range){ function.start, function.start + function.size - 1 };
	if (code_addresses_meet(filter, *range)) {
		function.name = name_copy(&table->arena, (const char *)line.at, line.left);
		demangle_if_mangled(&table->arena, &function);
		jit_table_add(table, (struct jit_code){ function });
	}
	return true;
}

static uint64_t checksum_before(struct span file, size_t offset)
{
	size_t size = MIN(offset, CHECKED_SIZE);
	return hash_key_of(file.data + offset - size, size).wide;
}

/** Java writes the whole file again each time that it is asked for it. */
static void notice_rewriting(struct perf_map *map, struct span file)
{
	if (map->offset > file.size || checksum_before(file, map->offset) != map->checksum) {
		map->offset = 0;
		jit_index_deinit(&map->index);
	}
}

static void read_new_lines(struct perf_map *map, struct span file, const code_addresses *filter,
			   struct jit_table *table)
{
	while (map->offset < file.size) {
		size_t left = file.size - map->offset;
		struct cursor text =
			cursor_of(file.data + map->offset, MIN(left, MAX_LINE_SIZE), false);
		struct cursor line = text_take_line(&text);
		struct code_range code;
		if (text.at[-1] != '\n') {
			// A file that ends just where a buffer does is in the middle of a name.
			if (left < MAX_LINE_SIZE && file.size % WRITE_BUFFER_SIZE)
				parse_line(line, filter, table, &code);
			break;
		}
		if (parse_line(line, filter, table, &code))
			jit_index_add(&map->index, map->offset, text.at - file.data, code);
		map->offset = text.at - file.data;
	}
	map->checksum = checksum_before(file, map->offset);
}

void perf_map_read(struct perf_map *map, struct span file, struct jit_table *table)
{
	if (!file.size)
		return;
	notice_rewriting(map, file);
	read_new_lines(map, file, NULL, table);
}

struct map_search {
	struct span file;
	struct jit_table *table;
};

static void search_part(void *context, const struct jit_part *part, const code_addresses *filter)
{
	const struct map_search *s = context;
	struct cursor text = cursor_of(s->file.data + part->start, part->end - part->start, false);
	for (struct code_range code; text.left;)
		parse_line(text_take_line(&text), filter, s->table, &code);
}

void perf_map_search(struct perf_map *map, struct span file, const struct wanted_code *wanted,
		     struct jit_table *table)
{
	if (!file.size)
		return;
	notice_rewriting(map, file);
	jit_index_search(&map->index, wanted,
			 (struct jit_part_reader){ search_part, &(struct map_search){ file, table },
						   table });
	read_new_lines(map, file, &wanted->all, table);
}

void perf_map_deinit(struct perf_map *map)
{
	jit_index_deinit(&map->index);
}
