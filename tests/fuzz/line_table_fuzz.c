#include "resolve/symbols/dwarf/line_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct dwarf_sections sections = { 0 };
	sections.bytes[DEBUG_LINE] = (struct span){ data, size };
	sections.bytes[DEBUG_LINE_STR] = (struct span){ (const uint8_t *)"/a\0./b\0.\0c.c", 13 };
	struct line_table table = { 0 };
	struct string_pool paths = { 0 };
	line_table_read(&table, &sections, 0, "/build", 1);
	vector_for_each(mark, &table.marks) {
		struct line_row row;
		for (uint64_t beyond = 0; beyond <= 64; beyond += 64)
			if (line_table_find(&table, mark->row.address + beyond, &row))
				line_table_path(&table, row.file, &paths);
	}
	string_pool_deinit(&paths);
	line_table_deinit(&table);
	return 0;
}
