#include "resolve/symbols/go_table.h"

#include "base/cursor.h"
#include "resolve/symbols/elf_section.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

/* The pointer-sized words of the header. The last five are offsets in the table. */
enum {
	FUNCTION_COUNT,
	FILE_COUNT,
	CODE_ADDRESS,
	NAMES,
	UNITS,
	FILES,
	LINES,
	FUNCTIONS,
	WORD_COUNT,
};

/* The most by which padding makes a section longer than its code. */
enum {
	MAX_PADDING = 64
};

static struct cursor from_offset(struct cursor c, uint64_t offset)
{
	cursor_bytes(&c, offset);
	return c;
}

/* A table may leave the address out. It is the section's if there is no other code there. */
static uint64_t code_address(Elf *elf, const uint64_t *header, struct cursor functions)
{
	struct elf_section text;
	if (header[CODE_ADDRESS] || !elf_section_find(elf, ".text", &text))
		return header[CODE_ADDRESS];
	cursor_span(&functions, header[FUNCTION_COUNT], 8);
	return text.header.sh_size - cursor_u32(&functions) <= MAX_PADDING ? text.header.sh_addr
									   : 0;
}

bool go_table_read(Elf *elf, struct symbol_table *symbols)
{
	struct elf_section section;
	if (!elf_section_find(elf, ".gopclntab", &section) &&
	    !elf_section_find(elf, ".data.rel.ro.gopclntab", &section))
		return false;
	struct span bytes = elf_section_bytes(&section);
	const struct cursor table =
		cursor_of(bytes.data, bytes.size, bytes.size && bytes.data[0] == 0xff);

	struct cursor c = table;
	uint32_t magic = cursor_u32(&c);
	cursor_bytes(&c, 3); // padding, and the unit of instruction sizes
	bool is_wide = cursor_u8(&c) == 8;
	uint64_t header[WORD_COUNT];
	for (size_t i = 0; i < WORD_COUNT; i++)
		header[i] = cursor_word(&c, is_wide);
	if (c.overrun || (magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20))
		return false;

	const struct cursor functions = from_offset(table, header[FUNCTIONS]);
	struct cursor names = from_offset(table, header[NAMES]);
	while (names.left && names.at[names.left - 1])
		names.left--;
	uint64_t base = code_address(elf, header, functions);

	// Each entry is a function's start and where its description is. An end follows the last.
	c = functions;
	uint64_t start = cursor_u32(&c);
	for (uint64_t i = 0; base && i < header[FUNCTION_COUNT] && !c.overrun; i++) {
		struct cursor description = from_offset(functions, (uint64_t)cursor_u32(&c) + 4);
		uint32_t name = cursor_u32(&description), end = cursor_u32(&c);
		if (!description.overrun && name < names.left)
			symbol_table_add(
				symbols, base + start, base + end,
				(struct symbol){ (const char *)names.at + name, SYMBOL_LOCAL });
		start = end;
	}
	return base;
}
