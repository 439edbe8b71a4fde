#include "resolve/symbols/perf_map.h"

#include "resolve/symbols/demangle.h"
#include "resolve/symbols/text_lines.h"

enum {
	MAX_LINE_SIZE = 1 << 20, // reading ends at a longer one, which may be a hole of any size
	WRITE_BUFFER_SIZE = 4096,
	CHECKED_SIZE = 256,
	PART_SIZE = 256 << 10,
	PART_RANGES = 16,
	NEAR = 64 << 10, // code within this distance of a range joins it
};

/** Some whole lines, with ranges that cover all their code. A JIT fills a few regions at a time. */
struct map_part {
	size_t start, end;
	unsigned range_count;
	struct code_range {
		uint64_t first, last;
	} ranges[PART_RANGES];
};

/** Addresses in order. NULL stands for all. */
struct address_filter {
	const uint64_t *addresses;
	size_t count;
};

static bool passes(const struct address_filter *filter, struct code_range range)
{
	if (!filter)
		return true;
	size_t below = BISECT(filter->addresses, filter->count, address, *address < range.first);
	return below < filter->count && filter->addresses[below] <= range.last;
}

static uint64_t distance(struct code_range a, struct code_range b)
{
	return a.last < b.first ? b.first - a.last : b.last < a.first ? a.first - b.last : 0;
}

static void cover(struct map_part *part, struct code_range code)
{
	struct code_range *nearest = part->ranges;
	for (unsigned i = 1; i < part->range_count; i++)
		if (distance(part->ranges[i], code) < distance(*nearest, code))
			nearest = &part->ranges[i];
	if (!part->range_count ||
	    (part->range_count < PART_RANGES && distance(*nearest, code) > NEAR))
		part->ranges[part->range_count++] = code;
	else
		*nearest = (struct code_range){ MIN(nearest->first, code.first),
						MAX(nearest->last, code.last) };
}

/** Returns false if the line names no code. */
static bool parse_line(struct cursor line, const struct address_filter *filter,
		       struct jit_table *table, struct code_range *range)
{
	struct function function = { .start = text_take_hex(&line) };
	text_take_blanks(&line);
	function.size = text_take_hex(&line);
	text_take_blanks(&line);
	if (line.overrun || !line.left || !*line.at || !function.size ||
	    function.size > UINT64_MAX - function.start)
		return false;
	*range = (struct code_range){ function.start, function.start + function.size - 1 };
	if (passes(filter, *range)) {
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
	if (map->offset > file.size || checksum_before(file, map->offset) != map->checksum)
		map->offset = map->parts.count = 0;
}

static void index_line(struct perf_map *map, size_t end, struct code_range code)
{
	if (!map->parts.count || end - vector_last(&map->parts)->start > PART_SIZE)
		vector_push(&map->parts, (struct map_part){ map->offset });
	vector_last(&map->parts)->end = end;
	cover(vector_last(&map->parts), code);
	map->has_names = true;
}

static void read_new_lines(struct perf_map *map, struct span file,
			   const struct address_filter *filter, struct jit_table *table)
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
			index_line(map, text.at - file.data, code);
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

static void search_part(const struct map_part *part, struct span file,
			const struct address_filter *filter, struct jit_table *table)
{
	bool may_have = false;
	for (unsigned i = 0; i < part->range_count; i++)
		may_have |= passes(filter, part->ranges[i]);
	struct cursor text = cursor_of(file.data + part->start, part->end - part->start, false);
	for (struct code_range code; may_have && text.left;)
		parse_line(text_take_line(&text), filter, table, &code);
}

void perf_map_search(struct perf_map *map, struct span file, const struct wanted_code *wanted,
		     struct jit_table *table)
{
	if (!file.size)
		return;
	notice_rewriting(map, file);
	vector_for_each(part, &map->parts)
		search_part(part, file,
			    &(struct address_filter){ wanted->fresh.items, wanted->fresh.count },
			    table);
	read_new_lines(map, file, &(struct address_filter){ wanted->all.items, wanted->all.count },
		       table);
}

void perf_map_deinit(struct perf_map *map)
{
	vector_deinit(&map->parts);
}
