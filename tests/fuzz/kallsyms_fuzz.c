#include <assert.h>

#include "resolve/symbols/kallsyms.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kallsyms kallsyms = { 0 };
	kallsyms_add_text(&kallsyms, (struct span){ data, size });
	kallsyms_finish(&kallsyms);
	vector_for_each(range, &kallsyms.starts.ranges) {
		struct kernel_symbol symbol;
		if (kallsyms_find(&kallsyms, range->start, &symbol))
			assert(symbol.start == range->start && symbol.size);
	}
	kallsyms_deinit(&kallsyms);
	return 0;
}
