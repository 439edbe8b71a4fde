/* Compares a running program's memory with its file. */
#include <limits.h>

#include "base/file.h"
#include "resolve/binaries/set_state.h"

enum {
	PIECE_SIZE = 64 << 10
};

static bool is_program_of(const struct binary *binary, int32_t pid)
{
	AUTO_FREE char *link = mem_printf("/proc/%d/exe", pid);
	char target[PATH_MAX] = "";
	if (readlink(link, target, sizeof(target) - 1) < 0)
		return false;
	AUTO_FREE char *running = path_before_deletion(target);
	AUTO_FREE char *mapped = path_before_deletion(binary->file.path);
	return !strcmp(running, mapped);
}

bool binary_is_program_text(struct binary *binary, uint64_t file_offset, int32_t pid,
			    uint64_t address, uint64_t size)
{
	struct process_status status;
	if (!binary->files->set->recording || !is_program_of(binary, pid) ||
	    !process_read_status(pid, &status))
		return false;
	const struct elf_image *image = binary_image(binary);
	if (!image || file_offset >= image->bytes.size)
		return false;
	size = MIN(size, image->bytes.size - file_offset);
	AUTO_FREE uint8_t *piece = mem_alloc(PIECE_SIZE);
	for (uint64_t at = 0; at < size; at += PIECE_SIZE) {
		size_t length = MIN(size - at, PIECE_SIZE);
		if (!process_read_memory(pid, &status, address + at, piece, length) ||
		    memcmp(piece, image->bytes.data + file_offset + at, length) != 0)
			return false;
	}
	return true;
}
