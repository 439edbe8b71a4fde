/* The input is tracing data, and its own bytes then serve as each tracepoint's sample. */
#include "format/print_format.h"
#include "format/tracepoint_values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool name_nothing(UNUSED void *context, UNUSED uint64_t address, UNUSED bool with_offset,
			 UNUSED struct buffer *out)
{
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct value values[MAX_TRACEPOINT_FIELDS];
	CLEANUP(tracepoints_deinit) struct tracepoints set = { 0 };
	error_destroy(tracepoints_parse(&set, (struct span){ data, size }));
	size_t sample_size = MIN(size, 128);
	struct span raw = { data + size - sample_size, sample_size };
	AUTO_BUFFER text = { 0 };
	vector_for_each(tracepoint, &set.all) {
		tracepoint_values(tracepoint, raw, &text, values);
		const struct print_format *format = print_format_parse(tracepoint, &set.arena);
		if (format)
			print_format_add(format, raw, &(struct print_context){ &set, name_nothing },
					 &text);
	}
	return 0;
}
