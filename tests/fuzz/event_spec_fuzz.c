#include <assert.h>

#include "kernel/live/event_syntax.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = mem_strndup((const char *)data, size);
	// Comparing each misspelling with every tracepoint and vendor's name would take all the
	// time.
	setenv("LIBPFM_FORCE_PMU", "none", 0);
	struct event_specs specs = { .tracefs = "/nonexistent" };
	error_destroy(event_specs_parse(&specs, text));
	for (size_t i = 0; i < specs.all.count; i++)
		assert(*specs.all.items[i].name && specs.all.items[i].leader <= (int)i);
	event_specs_deinit(&specs);

	AUTO_FREE cpu_list cpus = { 0 };
	error_destroy(cpu_list_parse(text, &cpus));
	return 0;
}
