#include <assert.h>

#include "resolve/symbols/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kallsyms kallsyms = { 0 };
	kallsyms_add_text(&kallsyms, (struct span){ data, size });
	kallsyms_finish(&kallsyms);
	struct symbol_table *table = kallsyms_module(&kallsyms, "m") ?: &kallsyms.core;
	vector_for_each(extent, &table->extents.ranges) {
		const struct function *function =
			symbol_table_find(table, extent->start, extent->start);
		assert(!function || function->start == extent->start);
	}
	kallsyms_deinit(&kallsyms);
	return 0;
}
