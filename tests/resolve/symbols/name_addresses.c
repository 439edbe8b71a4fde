/*
 * Usage: name_addresses FILE <ADDRESSES
 *
 * For each hex ELF address prints a line of fields with tabs between them: the function, and then
 * for each inlined function from the innermost, and for the real one, its name and FILE:LINE. What
 * could not be read goes to stderr.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/symbols/symbolizer.h"

static void print_names(struct symbolizer *symbolizer, struct binary *binary, uint64_t offset)
{
	const struct function *function = symbolizer_function(symbolizer, binary, offset);
	printf("%s%s", function ? function->name : "?",
	       function && function->is_clone ? " (clone)" : "");
	for (const struct source *source = symbolizer_source(symbolizer, binary, offset, NO_TIME);
	     source; source = source->caller)
		printf("\t%s\t%s:%" PRIu32, source->name ?: "", source->file ?: "", source->line);
}

int main(int argc, char **argv)
{
	AUTO_FREE char *path = argc == 2 ? realpath(argv[1], NULL) : NULL;
	if (!path)
		return 2;
	struct trace_info info = { 0 };
	struct binary_search search = { .symfs = "/." }; // which vouches for the file
	struct binary_set *binaries = binary_set_create(&info, &search);
	struct binary *binary = binary_set_add(binaries, &(struct binary){ .file.path = path });
	struct symbolizer *symbolizer = symbolizer_create(&info, NULL, &search, DETAIL_LINES);

	for (char line[32]; fgets(line, sizeof(line), stdin); putchar('\n')) {
		uint64_t offset;
		if (binary_vaddr_to_offset(binary, strtoull(line, NULL, 16), &offset))
			print_names(symbolizer, binary, offset);
	}
	const char *error = symbolizer_report(symbolizer, binary).debug_error;
	if (error)
		fprintf(stderr, "%s\n", error);
	symbolizer_destroy(symbolizer);
	binary_set_destroy(binaries);
	return 0;
}
