#include "kernel/build_id.h"

#include <elf.h>

struct span build_id_find_note(struct cursor notes, uint64_t align)
{
	const size_t header = sizeof(Elf32_Nhdr);
	while (notes.left && !notes.overrun) {
		uint64_t name_size = cursor_u32(&notes), body_size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const uint8_t *name =
			cursor_bytes(&notes, ALIGN_UP(header + name_size, align) - header);
		const uint8_t *body = cursor_bytes(&notes, body_size);
		if (!notes.overrun && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof(ELF_NOTE_GNU) && !memcmp(name, ELF_NOTE_GNU, name_size))
			return (struct span){ body, body_size };
		cursor_bytes(&notes, -body_size % align);
	}
	return (struct span){ 0 };
}
