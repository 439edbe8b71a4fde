#include <assert.h>

#include "resolve/symbols/jit_dump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_table table = { 0 };
	struct jit_dump dump = { .use_times = true };
	jit_dump_read(&dump, (struct span){ data, size / 2 }, &table);
	jit_dump_read(&dump, (struct span){ data, size }, &table);
	for (size_t i = 0; i < dump.loads.count && i < 64; i++) {
		uint64_t address = dump.loads.items[i].function.start, until;
		uint64_t time = dump.loads.items[i].function.time;
		const struct jit_code *code = jit_table_find(&table, address, time, &until);
		assert(until > time || until == UINT64_MAX);
		const struct source *source = code ? jit_code_source(code, address) : NULL;
		assert(!source || source->file);
	}
	struct jit_dump searched = { 0 };
	code_addresses wanted = { &(uint64_t){ 4096 }, 1 };
	jit_dump_search(&searched, (struct span){ data, size / 2 }, &(struct wanted_code){ 0 },
			&table);
	if (!searched.has_moves)
		jit_dump_search(&searched, (struct span){ data, size },
				&(struct wanted_code){ wanted, wanted }, &table);
	jit_dump_deinit(&searched);
	jit_table_deinit(&table);
	jit_dump_deinit(&dump);
	return 0;
}
