#include <assert.h>

#include "resolve/symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_table table = { 0 };
	struct perf_map map = { 0 };
	perf_map_read(&map, (struct span){ data, size / 2 }, &table);
	perf_map_read(&map, (struct span){ data, size }, &table);
	for (uint64_t address = 0x1000, until; address < 0x1200; address += 0x20) {
		const struct jit_code *code = jit_table_find(&table, address, 1, &until);
		assert(!code || address - code->function.start < code->function.size);
	}
	perf_map_deinit(&map);
	jit_table_deinit(&table);
	return 0;
}
