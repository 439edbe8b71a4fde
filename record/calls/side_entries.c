#include "record/calls/side_entries.h"

#include "base/cursor.h"

enum {
	FAR_SIZE = 5, // from the last byte of the opcode
	SHORT_SIZE = 2,
};

void side_entries_find_far(const struct elf_image *image, id_set *file_offsets)
{
	vector_for_each(segment, &image->segments) {
		struct cursor c = cursor_of(image->bytes.data, image->bytes.size, false);
		cursor_bytes(&c, segment->file_offset);
		struct span code = cursor_span(&c, segment->executable ? segment->size : 0, 1);
		for (size_t at = 0; at + FAR_SIZE <= code.size; at++) {
			const uint8_t *opcode = code.data + at;
			bool is_jcc = at && opcode[-1] == 0x0f && *opcode >> 4 == 8;
			if (!is_jcc && *opcode != 0xe8 && *opcode != 0xe9) // call, jmp
				continue;
			uint64_t target = at + FAR_SIZE + (int32_t)load_u32(opcode + 1, false);
			if (target < code.size)
				id_set_add(file_offsets, segment->file_offset + target);
		}
	}
}

static bool is_short_branch(uint8_t opcode)
{
	return opcode >> 4 == 7 || opcode >> 2 == 0xe0 >> 2 || opcode == 0xeb; // jcc, loop, jmp
}

bool side_entry_is_near(const struct elf_image *image, struct span function, uint64_t file_offset)
{
	struct span file = image->bytes;
	uint64_t start = function.data - file.data;
	for (int distance = INT8_MIN; distance <= INT8_MAX; distance++) {
		uint64_t at = file_offset - distance - SHORT_SIZE;
		if (at <= file.size - SHORT_SIZE && at - start >= function.size &&
		    is_short_branch(file.data[at]) && (int8_t)file.data[at + 1] == distance)
			return true;
	}
	return false;
}
