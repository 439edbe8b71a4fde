#include "base/buffer.h"
#include "resolve/symbols/jit_dump.h"
#include "resolve/symbols/perf_map.h"
#include "tests/support/unit.h"

#define AUTO_TABLE CLEANUP(jit_table_deinit) struct jit_table
#define AUTO_MAP CLEANUP(perf_map_deinit) struct perf_map
#define AUTO_DUMP CLEANUP(jit_dump_deinit) struct jit_dump

static const char *name_at(struct jit_table *table, uint64_t address, uint64_t time)
{
	uint64_t until;
	const struct jit_code *code = jit_table_find(table, address, time, &until);
	return code ? code->function.name : "";
}

static void read_map(struct perf_map *map, const char *text, struct jit_table *table)
{
	perf_map_read(map, (struct span){ (const uint8_t *)text, strlen(text) }, table);
}

TEST(a_perf_map_may_have_any_line_ends_and_prefixes)
{
	AUTO_TABLE table = { 0 };
	AUTO_MAP map = { 0 };
	read_map(&map,
		 "1000 10 JS:*f a.js:1\r\nrubbish\n\n3000 10\n0x2000 0X1F  _Z1gv\n4000 a last",
		 &table);
	assert_string_equal(name_at(&table, 0x100f, 1), "JS:*f a.js:1");
	assert_string_equal(name_at(&table, 0x1010, 1), "");
	assert_string_equal(name_at(&table, 0x201e, 1), "g");
	assert_string_equal(name_at(&table, 0x3000, 1), "");
	assert_string_equal(name_at(&table, 0x4009, 1), "last");
}

TEST(an_address_that_a_perf_map_gives_two_names_has_none)
{
	AUTO_TABLE table = { 0 };
	AUTO_MAP map = { 0 };
	read_map(&map, "1000 1000 old\n1800 10 new\n1000 20 old\n", &table);
	assert_string_equal(name_at(&table, 0x1008, 1), "old");
	assert_string_equal(name_at(&table, 0x1808, 1), "");
	assert_string_equal(name_at(&table, 0x1810, 1), "old");
}

TEST(a_perf_map_may_grow_or_be_written_anew)
{
	AUTO_TABLE table = { 0 };
	AUTO_MAP map = { 0 };
	read_map(&map, "1000 10 a\n20", &table);
	read_map(&map, "1000 10 a\n2000 10 b\n", &table);
	assert_string_equal(name_at(&table, 0x2000, 1), "b");
	read_map(&map, "3000 10 c\n1000 10 a\n2000 10 b\n", &table);
	assert_string_equal(name_at(&table, 0x3000, 1), "c");
	struct jit_history history = { 0 };
	jit_table_history(&table, 0x1000, &history);
	assert_int_equal(history.functions.count, 1);
	vector_deinit(&history.functions);
}

TEST(a_name_cut_by_its_writers_buffer_is_not_taken)
{
	AUTO_TABLE table = { 0 };
	AUTO_BUFFER text = { 0 };
	AUTO_MAP map = { 0 };
	buffer_add_repeated(&text, '\n', 4096 - strlen("1000 10 get"));
	buffer_add_text(&text, "1000 10 get");
	perf_map_read(&map, buffer_span(&text), &table);
	buffer_add_text(&text, "Name\n");
	perf_map_read(&map, buffer_span(&text), &table);
	assert_string_equal(name_at(&table, 0x1000, 1), "getName");
}

static void add_words(struct buffer *file, bool big_endian, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_add_u64(file, words[i], big_endian);
}

static void add_record(struct buffer *file, bool big_endian, uint32_t kind, size_t extra_size,
		       const uint64_t *words, size_t count)
{
	buffer_add_u32(file, kind, big_endian);
	buffer_add_u32(file, 8 + 8 * count + extra_size, big_endian);
	add_words(file, big_endian, words, count);
}

#define WORDS(...) (uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ }))

static void add_line(struct buffer *file, bool big_endian, uint64_t address, uint32_t line,
		     const char name[2])
{
	buffer_add_u64(file, address, big_endian);
	buffer_add_u32(file, line, big_endian);
	buffer_add_u32(file, 0, big_endian);
	buffer_add(file, name, 2);
}

/* `f` is loaded at time 10 with two lines and moved at 20, and `g` takes its place at 30. */
static struct buffer make_dump(bool big_endian, uint64_t flags)
{
	struct buffer file = { 0 };
	const uint32_t header[] = { 0x4a695444, 1, 40, 62, 0, 1 };
	for (size_t i = 0; i < ARRAY_SIZE(header); i++)
		buffer_add_u32(&file, header[i], big_endian);
	add_words(&file, big_endian, WORDS(5, flags));
	add_record(&file, big_endian, 2, 36, WORDS(10, 0x1000, 2));
	add_line(&file, big_endian, 0x1000, 7, "x");
	add_line(&file, big_endian, 0x1008, 9, "\xff");
	add_record(&file, big_endian, 0, 2, WORDS(10, 0, 0, 0x1000, 0x100, 1));
	buffer_add(&file, "f", 2);
	add_record(&file, big_endian, 99, 0, WORDS(15));
	add_record(&file, big_endian, 1, 0, WORDS(20, 0, 0, 0x1000, 0x5000, 0x100, 1));
	add_record(&file, big_endian, 0, 2, WORDS(30, 0, 0, 0x1000, 0x10, 2));
	buffer_add(&file, "g", 2);
	return file;
}

TEST(a_jitdump_names_code_by_time_in_either_byte_order_however_it_grows)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		AUTO_BUFFER file = make_dump(big_endian, 0);
		AUTO_TABLE table = { 0 };
		AUTO_DUMP dump = { .use_times = true };
		for (size_t size = 0; size <= file.size; size++)
			jit_dump_read(&dump, (struct span){ file.data, size }, &table);

		uint64_t until;
		assert_null(jit_table_find(&table, 0x1000, 9, &until));
		assert_int_equal(until, 10);
		assert_string_equal(jit_table_find(&table, 0x1000, 10, &until)->function.name, "f");
		assert_int_equal(until, 30);
		assert_string_equal(name_at(&table, 0x1000, 30), "g");
		assert_string_equal(name_at(&table, 0x1000, NO_TIME), "");
		assert_string_equal(name_at(&table, 0x5000, 19), "");

		const struct jit_code *moved = jit_table_find(&table, 0x5000, 20, &until);
		assert_int_equal(until, UINT64_MAX);
		assert_int_equal(jit_code_source(moved, 0x5007)->line, 7);
		assert_int_equal(jit_code_source(moved, 0x5008)->line, 9);
		assert_string_equal(jit_code_source(moved, 0x5008)->file, "x");
	}
}

TEST(a_jitdump_on_another_clock_names_only_what_never_changed)
{
	for (int counter_times = 0; counter_times < 2; counter_times++) {
		AUTO_BUFFER file = make_dump(false, counter_times);
		AUTO_TABLE table = { 0 };
		AUTO_DUMP dump = { .use_times = counter_times };
		jit_dump_read(&dump, buffer_span(&file), &table);
		assert_string_equal(name_at(&table, 0x1000, 35), "");
		assert_string_equal(name_at(&table, 0x5000, 1), "f");
	}
}

TEST(garbled_lines_are_dropped_and_their_function_is_kept)
{
	AUTO_BUFFER file = make_dump(false, 0);
	add_record(&file, false, 2, 18, WORDS(40, 0x9000, 1));
	add_line(&file, false, 0x9000, 7, "\x01");
	add_record(&file, false, 0, 2, WORDS(40, 0, 0, 0x9000, 0x10, 3));
	buffer_add(&file, "h", 2);
	AUTO_TABLE table = { 0 };
	AUTO_DUMP dump = { .use_times = true };
	jit_dump_read(&dump, buffer_span(&file), &table);
	uint64_t until;
	assert_null(jit_code_source(jit_table_find(&table, 0x9000, 40, &until), 0x9000));
}

/* Adds a function with line 1 at `first` and line 2 at `last`, as the dump has the offsets. */
static void add_function(struct buffer *file, uint64_t start, uint64_t size, uint64_t first,
			 uint64_t last)
{
	add_record(file, false, 2, 36, WORDS(10, start, 2));
	add_line(file, false, start + first, 1, "x");
	add_line(file, false, start + last, 2, "x");
	add_record(file, false, 0, 2, WORDS(10, 0, 0, start, size, start));
	buffer_add(file, "f", 2);
}

static uint32_t line_at(struct jit_table *table, uint64_t address)
{
	uint64_t until;
	const struct source *source =
		jit_code_source(jit_table_find(table, address, 10, &until), address);
	return source ? source->line : 0;
}

TEST(the_bias_of_lines_is_removed_where_a_dump_has_one_and_only_there)
{
	for (int is_biased = 0; is_biased < 2; is_biased++) {
		AUTO_BUFFER file = make_dump(false, 0);
		file.size = 40; // its header
		uint64_t bias = is_biased ? 0x40 : 0;
		add_function(&file, 0x1000, 0x200, bias, bias + 0x10);
		add_function(&file, 0x2000, 0x20, bias, bias + 0x10);
		add_function(&file, 0x3000, 0x200, 0x40, 0x50);
		AUTO_TABLE table = { 0 };
		AUTO_DUMP dump = { .use_times = true };
		jit_dump_read(&dump, buffer_span(&file), &table);
		for (uint64_t start = 0x1000; start <= 0x2000; start += 0x1000) {
			assert_int_equal(line_at(&table, start + 0xf), 1);
			assert_int_equal(line_at(&table, start + 0x10), 2);
		}
		assert_int_equal(line_at(&table, 0x3040), is_biased ? 2 : 1);
	}
}

/* `f<i>` is at 0x100 * i, from time i + 1, with the one line i + 1. */
static void add_functions(struct buffer *file, uint64_t first, uint64_t end)
{
	for (uint64_t i = first; i < end; i++) {
		add_record(file, false, 2, 18, WORDS(i + 1, 0x100 * i, 1));
		add_line(file, false, 0x100 * i, i + 1, "x");
		add_record(file, false, 0, 8, WORDS(i + 1, 0, 0, 0x100 * i, 0x100, i));
		buffer_printf(file, "f%06ju%c", (uintmax_t)i, 0);
	}
}

TEST(a_jitdump_that_is_searched_gives_only_what_is_wanted_until_code_moves)
{
	AUTO_BUFFER file = make_dump(false, 0);
	file.size = 40;
	add_functions(&file, 0, 20000);
	AUTO_TABLE table = { 0 };
	AUTO_DUMP dump = { .use_times = true };
	uint64_t addresses[] = { 0x100 * 9000 + 1, 0x100 * 25000 + 1 }, until;
	jit_dump_search(&dump, buffer_span(&file), &(struct wanted_code){ 0 }, &table);
	assert_int_equal(table.known.count, 0);

	add_functions(&file, 20000, 30000);
	struct wanted_code wanted = { { addresses, 2 }, { addresses, 1 } };
	jit_dump_search(&dump, buffer_span(&file), &wanted, &table);
	assert_int_equal(table.known.count, 2);
	assert_string_equal(name_at(&table, addresses[1], 25001), "f025000");
	const struct jit_code *old = jit_table_find(&table, addresses[0], 9001, &until);
	assert_string_equal(old->function.name, "f009000");
	assert_int_equal(jit_code_source(old, addresses[0])->line, 9001);

	add_record(&file, false, 1, 0, WORDS(40000, 0, 0, 0x700, 0x100 * 9000, 0x100, 7));
	jit_dump_search(&dump, buffer_span(&file), &wanted, &table);
	assert_string_equal(name_at(&table, addresses[0], 40000), "f000007");
}

static void count_holders(void *context, const struct jit_part *part, const code_addresses *wanted)
{
	uint64_t offset = wanted->items[0] >> 20 << 16;
	*(size_t *)context += part->start <= offset && offset < part->end;
}

TEST(a_search_goes_no_further_back_than_the_code_that_was_there_at_the_start)
{
	AUTO_BUFFER file = make_dump(false, 0);
	file.size = 40;
	for (uint64_t i = 1; i <= 50000; i++) {
		add_record(&file, false, 0, 8, WORDS(i, 0, 0, 0x1000, 0x100, i));
		buffer_printf(&file, "f%06ju%c", (uintmax_t)i, 0);
	}
	AUTO_TABLE table = { 0 };
	AUTO_DUMP dump = { .use_times = true };
	code_addresses one = { &(uint64_t){ 0x1000 }, 1 };
	jit_dump_search(&dump, buffer_span(&file), &(struct wanted_code){ 0 }, &table);
	jit_dump_search(&dump, buffer_span(&file), &(struct wanted_code){ one, one, 40000 },
			&table);
	assert_string_equal(name_at(&table, 0x1000, 40000), "f040000");
	assert_string_equal(name_at(&table, 0x1000, 50001), "f050000");
	assert_in_range(table.known.count, 10001, 15000);
}

TEST(an_index_stays_small_and_still_finds_every_entry)
{
	CLEANUP(jit_index_deinit) struct jit_index index = { 0 };
	const uint64_t entry_size = 1 << 16, count = 1 << 15;
	for (uint64_t i = 0; i < count; i++)
		jit_index_add(&index, i * entry_size, (i + 1) * entry_size,
			      (struct code_range){ i << 20, i << 20 });
	assert_in_range(index.parts.count, 1, 2048);
	for (uint64_t i = 0; i < count; i += 97) {
		size_t holders = 0;
		jit_index_search(&index,
				 &(struct wanted_code){ .fresh = { &(uint64_t){ i << 20 }, 1 } },
				 (struct jit_part_reader){ count_holders, &holders,
							   &(struct jit_table){ 0 } });
		assert_int_equal(holders, 1);
	}
}

RUN_TESTS(cmocka_unit_test(the_bias_of_lines_is_removed_where_a_dump_has_one_and_only_there),
	  cmocka_unit_test(garbled_lines_are_dropped_and_their_function_is_kept),
	  cmocka_unit_test(a_perf_map_may_have_any_line_ends_and_prefixes),
	  cmocka_unit_test(an_address_that_a_perf_map_gives_two_names_has_none),
	  cmocka_unit_test(a_perf_map_may_grow_or_be_written_anew),
	  cmocka_unit_test(a_name_cut_by_its_writers_buffer_is_not_taken),
	  cmocka_unit_test(a_jitdump_names_code_by_time_in_either_byte_order_however_it_grows),
	  cmocka_unit_test(a_jitdump_on_another_clock_names_only_what_never_changed),
	  cmocka_unit_test(a_jitdump_that_is_searched_gives_only_what_is_wanted_until_code_moves),
	  cmocka_unit_test(a_search_goes_no_further_back_than_the_code_that_was_there_at_the_start),
	  cmocka_unit_test(an_index_stays_small_and_still_finds_every_entry))
