/* Symbol tables, stubs and DWARF, as a recorded process could plant them. */
#include <sys/mman.h>

#include "base/file.h"
#include "resolve/symbols/symbolizer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("binary", 0);
	if (!file_write_all(fd, data, size))
		abort();
	AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", fd);
	struct trace_info info = { 0 };
	struct binary_search search = { .symfs = "/." }; // which vouches for the file
	struct binary_set *binaries = binary_set_create(&info, &search);
	struct binary *binary = binary_set_add(binaries, &(struct binary){ .file.path = path });
	struct symbolizer *symbolizer = symbolizer_create(&info, NULL, &search, DETAIL_LINES);
	for (uint64_t offset = 0; offset < MIN(size, 4096); offset += 7) {
		symbolizer_function(symbolizer, binary, offset);
		symbolizer_source(symbolizer, binary, offset, NO_TIME);
	}
	symbolizer_destroy(symbolizer);
	binary_set_destroy(binaries);
	return 0;
}
