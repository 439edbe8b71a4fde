/* Compares a running process's memory with a binary's file. */
#include "kernel/live/proc.h"
#include "resolve/binaries/set_state.h"

enum {
	PIECE_SIZE = 64 << 10
};

bool binary_has_copy_at(struct binary *binary, uint64_t file_offset, int32_t pid, uint64_t address,
			uint64_t size)
{
	struct process_status status;
	if (!binary->files->set->recording || !process_read_status(pid, &status))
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
	// A library may have been closed, and by now opened again where other code was.
	return proc_test_mapping(pid, address, mmap_is_memory);
}
