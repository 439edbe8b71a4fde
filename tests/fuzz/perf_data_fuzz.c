#include "format/open.h"
#include "kernel/sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	// The bytes stand in for the mapping, so that the sanitizer sees a read past their end.
	struct input input = { .name = "input",
			       .kind = INPUT_PERF_DATA,
			       .file.bytes = { data, size },
			       .directory_fd = -1 };
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	error_destroy(trace_from_input(&input, &trace));
	AUTO_BUFFER copy = { 0 };
	for (struct record record; trace && trace_next(trace, &record); copy.size = 0) {
		struct sample_fields fields;
		if (record.type == RECORD_SAMPLE)
			sample_decode(&record, &fields);
		buffer_add(&copy, record.bytes, record.size);
		buffer_add_span(&copy, record.chain);
	}
	return 0;
}
