/**
 * @file
 * Writes a wild scripted trace in any format, under any selection. A saved selection or a
 * database is then read back.
 *
 *	u8 format; u8 options[4]; the script
 */
#include "tests/support/fuzzed_conversion.h"
#include "tests/support/scripted_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor c = cursor_of(data, size, false);
	const char *format = fuzzed_format(cursor_u8(&c));
	CLEANUP(profile_options_deinit) struct profile_options options = { 0 };
	fuzzed_options_read(&c, &options);
	AUTO_BUFFER trace = { 0 };
	AUTO_BUFFER output = { 0 };
	scripted_trace_build(c, SCRIPT_WILD, &trace);
	struct error *err = fuzzed_convert(buffer_span(&trace), &options, format, &output);
	if (!err && (!strcmp(format, "xtr") || !strcmp(format, "sqlite"))) {
		AUTO_BUFFER again = { 0 };
		err = fuzzed_convert(buffer_span(&output), &options, "json", &again);
	}
	// A selection may be refused, but a trace that opens can always be written.
	if (err && err->kind == ERR_USAGE)
		error_destroy(err);
	else
		fuzzed_require(err);
	return 0;
}
