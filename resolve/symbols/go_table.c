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

enum {
	WORDS_AT = 8,	  // in the header
	MAX_PADDING = 64, // by which a section is longer than its code
	MAX_CANDIDATES = 64,
};

static struct cursor from_offset(struct cursor c, uint64_t offset)
{
	cursor_bytes(&c, offset);
	return c;
}

/* The addend of a relative relocation, or 0. Some linkers do not also write it in its place. */
static uint64_t relocated_word(Elf *elf, uint64_t elf_vaddr)
{
	for (struct elf_section section = { 0 }; elf_section_next(elf, &section);) {
		if (section.header.sh_type != SHT_RELA)
			continue;
		Elf_Data *data = elf_getdata(section.handle, NULL);
		GElf_Rela relocation;
		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			if (relocation.r_offset == elf_vaddr && !GELF_R_SYM(relocation.r_info))
				return relocation.r_addend;
	}
	return 0;
}

/* A table may leave the address out. It is the section's if there is no other code there. */
static uint64_t address_of_text(Elf *elf, uint32_t code_size)
{
	struct elf_section text;
	bool is_all_go = elf_section_find(elf, ".text", &text) &&
			 text.header.sh_size - code_size <= MAX_PADDING;
	return is_all_go ? text.header.sh_addr : 0;
}

/* Its parts come in order, and the first description is of the first function. */
static bool is_consistent(const uint64_t *header, struct cursor functions)
{
	for (size_t i = NAMES; i < FUNCTIONS; i++)
		if (header[i] > header[i + 1])
			return false;
	struct cursor entry = functions;
	uint32_t start = cursor_u32(&entry);
	struct cursor description = from_offset(functions, cursor_u32(&entry));
	return cursor_u32(&description) == start && !description.overrun &&
	       header[FUNCTION_COUNT] && header[FUNCTION_COUNT] < functions.left / 8;
}

/* Returns whether a table starts at that offset in the section. */
static bool read_header(struct go_table *go, Elf *elf, const struct elf_section *section,
			size_t offset)
{
	struct span bytes = elf_section_bytes(section);
	bool big_endian = offset < bytes.size && bytes.data[offset] == 0xff;
	const struct cursor table =
		from_offset(cursor_of(bytes.data, bytes.size, big_endian), offset);

	struct cursor c = table;
	uint32_t magic = cursor_u32(&c);
	uint16_t padding = cursor_u16(&c);
	uint8_t instruction_unit = cursor_u8(&c), word_size = cursor_u8(&c);
	uint64_t header[WORD_COUNT];
	for (size_t i = 0; i < WORD_COUNT; i++)
		header[i] = cursor_word(&c, word_size == 8);
	const struct cursor functions = from_offset(table, header[FUNCTIONS]);
	if (c.overrun || (magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) || padding ||
	    (word_size != 4 && word_size != 8) || !is_consistent(header, functions))
		return false;

	struct cursor end = from_offset(functions, 8 * header[FUNCTION_COUNT]);
	uint64_t words_vaddr = section->header.sh_addr + offset + WORDS_AT;
	uint64_t base = header[CODE_ADDRESS];
	base = base ?: relocated_word(elf, words_vaddr + (uint64_t)CODE_ADDRESS * word_size);
	base = base ?: address_of_text(elf, cursor_u32(&end));
	if (!base)
		return false;
	struct cursor names = from_offset(table, header[NAMES]);
	while (names.left && names.at[names.left - 1])
		names.left--;
	*go = (struct go_table){
		.functions = functions,
		.names = names,
		.values = from_offset(table, header[VALUES]),
		.function_count = header[FUNCTION_COUNT],
		.code_address = base,
		.instruction_unit = instruction_unit,
		.flags_offset = magic == MAGIC_GO_1_18 ? FLAGS_AT_GO_1_18 : FLAGS_AT_GO_1_20,
	};
	return true;
}

/*
 * The system's linker merges the table of position-independent code into .data.rel.ro. No other
 * section is searched, as an embedded file may be another Go program. Each candidate that has no
 * code address costs a pass over the relocations, so only a few are tried.
 */
static bool find_merged_table(struct go_table *go, Elf *elf)
{
	struct elf_section section;
	if (!elf_section_find(elf, ".go.buildinfo", &section) ||
	    !elf_section_find(elf, ".data.rel.ro", &section))
		return false;
	struct span bytes = elf_section_bytes(&section);
	bool big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
	unsigned tries = 0;
	for (size_t at = 0; at + WORDS_AT <= bytes.size && tries < MAX_CANDIDATES; at += 4) {
		uint32_t magic = load_u32(bytes.data + at, big_endian);
		if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) ||
		    load_u16(bytes.data + at + 4, big_endian) || !bytes.data[at + 7])
			continue;
		if (read_header(go, elf, &section, at))
			return true;
		tries++;
	}
	return false;
}

bool go_table_init(struct go_table *go, Elf *elf)
{
	struct elf_section section;
	if (elf_section_find(elf, ".gopclntab", &section) ||
	    elf_section_find(elf, ".data.rel.ro.gopclntab", &section))
		return read_header(go, elf, &section, 0);
	return find_merged_table(go, elf);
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
