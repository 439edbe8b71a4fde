#include "resolve/symbols/go_table.h"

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
	VALUES,
	FUNCTIONS,
	WORD_COUNT,
};

/* Offsets in a function's description, and its flags. */
enum {
	NAME_AT = 4,
	FRAME_SIZES_AT = 16,
	FLAGS_AT_GO_1_18 = 37,
	FLAGS_AT_GO_1_20 = 41,

	FLAG_TOP_FRAME = 1,
	FLAG_SP_WRITE = 2,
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

bool go_table_init(struct go_table *go, Elf *elf)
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
	cursor_bytes(&c, 2); // padding
	uint8_t instruction_unit = cursor_u8(&c);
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
	if (!base)
		return false;
	*go = (struct go_table){
		.functions = functions,
		.names = names,
		.values = from_offset(table, header[VALUES]),
		.function_count = MIN(header[FUNCTION_COUNT], functions.left / 8),
		.code_address = base,
		.instruction_unit = instruction_unit,
		.flags_offset = magic == MAGIC_GO_1_18 ? FLAGS_AT_GO_1_18 : FLAGS_AT_GO_1_20,
	};
	return true;
}

/* Each entry is a function's start and where its description is. An end follows the last. */
static uint64_t function_start(const struct go_table *go, uint64_t index)
{
	struct cursor entry = from_offset(go->functions, 8 * index);
	return go->code_address + cursor_u32(&entry);
}

static struct cursor function_field(const struct go_table *go, uint64_t index, unsigned offset)
{
	struct cursor entry = from_offset(go->functions, 8 * index + 4);
	return from_offset(go->functions, (uint64_t)cursor_u32(&entry) + offset);
}

/*
 * Pairs of a zigzag change in the value, which starts at -1, and the length of code that has it.
 * Go writes no empty run, so a lookup reads at most one pair for each byte up to `offset`.
 */
static int64_t value_at(const struct go_table *go, uint32_t list, uint64_t offset)
{
	struct cursor c = from_offset(go->values, list);
	int64_t value = -1;
	for (uint64_t end = 0; end <= offset;) {
		uint32_t change = cursor_varint(&c);
		uint32_t units = cursor_varint(&c);
		uint64_t length = (uint64_t)units * go->instruction_unit;
		if (!list || c.overrun || (!change && end) || !length)
			return -1;
		value += change & 1 ? ~(int64_t)(change >> 1) : change >> 1;
		end += length;
	}
	return value;
}

bool go_table_frame(const struct go_table *go, uint64_t elf_vaddr, struct go_frame *frame)
{
	uint64_t index = 0;
	for (uint64_t after = go->function_count; after - index > 1;) {
		uint64_t middle = index + (after - index) / 2;
		*(function_start(go, middle) <= elf_vaddr ? &index : &after) = middle;
	}
	uint64_t start = function_start(go, index);
	if (!go->function_count || elf_vaddr < start || elf_vaddr >= function_start(go, index + 1))
		return false;
	struct cursor sizes = function_field(go, index, FRAME_SIZES_AT);
	struct cursor flags = function_field(go, index, go->flags_offset);
	int64_t size = value_at(go, cursor_u32(&sizes), elf_vaddr - start);
	uint8_t bits = cursor_u8(&flags);
	*frame = (struct go_frame){ size, bits & FLAG_TOP_FRAME, bits & FLAG_SP_WRITE };
	return size >= 0 && !flags.overrun;
}

bool go_table_read(Elf *elf, struct symbol_table *symbols)
{
	struct go_table go;
	if (!go_table_init(&go, elf))
		return false;
	for (uint64_t i = 0; i < go.function_count; i++) {
		struct cursor field = function_field(&go, i, NAME_AT);
		uint32_t name = cursor_u32(&field);
		if (!field.overrun && name < go.names.left)
			symbol_table_add(
				symbols, function_start(&go, i), function_start(&go, i + 1),
				(struct symbol){ (const char *)go.names.at + name, SYMBOL_LOCAL });
	}
	return true;
}
