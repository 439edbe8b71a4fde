#include "resolve/symbols/plt.h"

#include "base/text.h"
#include "resolve/symbols/elf_section.h"

/* Where a stub may start. Instructions are little-endian on all these machines. */
struct stub_site {
	struct cursor code;
	uint64_t address;
	uint64_t got_address;
};

struct stub_format {
	unsigned machine;
	unsigned alignment, max_size;
	unsigned irelative; // the relocation whose value a function of the file itself selects
	uint64_t (*decode)(struct stub_site site); // gives the slot's address, or 0
};

struct plt_reader {
	Elf *elf;
	const struct stub_format *format;
	const struct symbol_table *functions;
	struct symbol_table *stubs;
	struct hash_map site_ids; // by slot
	uint64_t lowest_slot, highest_slot;
	VECTOR(struct range) sites;
};

static bool take(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);
	return code->left >= size && !memcmp(code->at, bytes, size) && cursor_bytes(code, size);
}

static uint64_t decode_x86_64(struct stub_site site)
{
	const uint8_t *start = site.code.at;
	take(&site.code, "\xf3\x0f\x1e\xfa"); // endbr64
	if (take(&site.code, "\x41\xbb"))     // mov $index, %r11d
		cursor_u32(&site.code);
	take(&site.code, "\xf2");	   // bnd
	if (!take(&site.code, "\xff\x25")) // jmp *offset(%rip)
		return 0;
	int32_t offset = cursor_u32(&site.code);
	return site.address + (site.code.at - start) + offset;
}

static uint64_t decode_i386(struct stub_site site)
{
	take(&site.code, "\xf3\x0f\x1e\xfb"); // endbr32
	if (take(&site.code, "\xb9"))	      // mov $index, %ecx
		cursor_u32(&site.code);
	if (take(&site.code, "\xff\xa3")) // jmp *offset(%ebx)
		return (uint32_t)(site.got_address + cursor_u32(&site.code));
	return take(&site.code, "\xff\x25") ? cursor_u32(&site.code) : 0; // jmp *address
}

static uint64_t decode_aarch64(struct stub_site site)
{
	if (take(&site.code, "\x5f\x24\x03\xd5")) // bti c
		site.address += 4;
	uint32_t adrp = cursor_u32(&site.code), ldr = cursor_u32(&site.code);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	int64_t pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;
	return (site.address & ~UINT64_C(0xfff)) + pages * 4096 + (ldr >> 10 & 0xfff) * 8;
}

static uint32_t arm_immediate(uint32_t instruction)
{
	uint64_t doubled = (instruction & 0xff) * UINT64_C(0x100000001);
	return doubled >> (instruction >> 8 & 0xf) * 2;
}

static uint64_t decode_arm(struct stub_site site)
{
	uint32_t word = cursor_u32(&site.code);
	if (word >> 12 != 0xe28fc) // add ip, pc, #n
		return 0;
	uint32_t slot = site.address + 8 + arm_immediate(word);
	while ((word = cursor_u32(&site.code)) >> 12 == 0xe28cc) // add ip, ip, #n
		slot += arm_immediate(word);
	return word >> 12 == 0xe5bcf ? slot + (word & 0xfff) : 0; // ldr pc, [ip, #n]!
}

static uint64_t decode_riscv(struct stub_site site)
{
	uint32_t auipc = cursor_u32(&site.code), load = cursor_u32(&site.code);
	if ((auipc & 0xfff) != 0xe17 || (load & 0xfefff) != 0xe2e03) // both into t3
		return 0;
	return site.address + (int32_t)(auipc & 0xfffff000) + ((int32_t)load >> 20);
}

static const struct stub_format *format_of(Elf *elf)
{
	static const struct stub_format formats[] = {
		{ EM_X86_64, 8, 16, R_X86_64_IRELATIVE, decode_x86_64 },
		{ EM_386, 8, 16, R_386_IRELATIVE, decode_i386 },
		{ EM_AARCH64, 8, 24, R_AARCH64_IRELATIVE, decode_aarch64 },
		{ EM_ARM, 4, 16, R_ARM_IRELATIVE, decode_arm },
		{ EM_RISCV, 16, 16, R_RISCV_IRELATIVE, decode_riscv },
	};
	GElf_Ehdr header;
	for (size_t i = 0; gelf_getehdr(elf, &header) && i < ARRAY_SIZE(formats); i++)
		if (formats[i].machine == header.e_machine)
			return &formats[i];
	return NULL;
}

static bool holds_stubs(const struct elf_section *section)
{
	return elf_section_is_code(&section->header) &&
	       (text_starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt"));
}

void plt_find_sections(Elf *elf, struct range_map *sections)
{
	for (struct elf_section each = { 0 }; format_of(elf) && elf_section_next(elf, &each);)
		if (holds_stubs(&each))
			range_map_add(sections, each.header.sh_addr,
				      range_end(each.header.sh_addr, each.header.sh_size), 1);
	range_map_finish(sections);
}

static void find_sites(struct plt_reader *reader, const struct elf_section *section,
		       uint64_t got_address)
{
	const struct stub_format *format = reader->format;
	struct span code = elf_section_bytes(section);
	for (size_t at = 0; at < code.size; at += format->alignment) {
		size_t size = MIN(code.size - at, format->max_size);
		uint64_t address = section->header.sh_addr + at;
		uint64_t slot = format->decode((struct stub_site){
			cursor_of(code.data + at, size, false), address, got_address });
		if (!slot)
			continue;
		if (reader->sites.count && vector_last(&reader->sites)->start < address)
			vector_last(&reader->sites)->end =
				MIN(vector_last(&reader->sites)->end, address);
		vector_push(&reader->sites, (struct range){ address, address + size });
		hash_map_set(&reader->site_ids, slot, 0, reader->sites.count);
		reader->lowest_slot = MIN(reader->lowest_slot, slot);
		reader->highest_slot = MAX(reader->highest_slot, slot);
	}
}

/* On 32-bit machines a relocation's addend is in the slot itself. */
static uint32_t word_at(Elf *elf, uint64_t address)
{
	struct elf_section got;
	if (!elf_section_find(elf, ".got.plt", &got) || address < got.header.sh_addr)
		if (!elf_section_find(elf, ".got", &got))
			return 0;
	struct span bytes = elf_section_bytes(&got);
	struct cursor slots = cursor_of(bytes.data, bytes.size, false);
	cursor_bytes(&slots, address - got.header.sh_addr);
	return cursor_u32(&slots);
}

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;
	if (gelf_getrela(data, index, relocation))
		return true;
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info };
	return true;
}

static const char *target_of(const struct plt_reader *reader, const struct elf_section *section,
			     const GElf_Rela *relocation)
{
	if (GELF_R_TYPE(relocation->r_info) == reader->format->irelative) {
		uint64_t selector =
			relocation->r_addend ?: word_at(reader->elf, relocation->r_offset);
		selector = elf_code_address(reader->format->machine, selector);
		return symbol_table_selected_name(reader->functions, selector);
	}
	Elf_Scn *symbols = elf_getscn(reader->elf, section->header.sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;
	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(reader->elf, header.sh_link, symbol.st_name);
}

static void name_sites(struct plt_reader *reader, const struct elf_section *section)
{
	Elf_Data *data = elf_getdata(section->handle, NULL);
	GElf_Rela relocation;
	for (int i = 0; read_relocation(data, i, &relocation); i++) {
		// A large library has half a million, nearly all for its data.
		if (relocation.r_offset < reader->lowest_slot ||
		    relocation.r_offset > reader->highest_slot)
			continue;
		uint32_t id = hash_map_get(&reader->site_ids, relocation.r_offset, 0);
		const char *target = id ? target_of(reader, section, &relocation) : NULL;
		if (target && *target)
			symbol_table_add(reader->stubs, reader->sites.items[id - 1].start,
					 reader->sites.items[id - 1].end,
					 (struct symbol){ .name = target, .is_stub = true });
	}
}

void plt_read_stubs(Elf *elf, const struct symbol_table *functions, struct symbol_table *stubs)
{
	struct plt_reader reader = { elf, format_of(elf), functions, stubs,
				     .lowest_slot = UINT64_MAX };
	struct elf_section got, section;
	bool has_got =
		elf_section_find(elf, ".got.plt", &got) || elf_section_find(elf, ".got", &got);
	for (section = (struct elf_section){ 0 }; has_got && elf_section_next(elf, &section);)
		if (holds_stubs(&section))
			find_sites(&reader, &section, got.header.sh_addr);
	for (section = (struct elf_section){ 0 }; elf_section_next(elf, &section);)
		if (section.header.sh_flags & SHF_ALLOC &&
		    (section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL))
			name_sites(&reader, &section);
	symbol_table_finish(stubs);
	hash_map_deinit(&reader.site_ids);
	vector_deinit(&reader.sites);
}

void plt_recognize_call_stub(struct symbol *symbol)
{
	const char *rest = symbol->name + strspn(symbol->name, "0123456789abcdef");
	symbol->is_stub = text_starts_with(rest, ".plt_call.");
	if (symbol->is_stub)
		symbol->name = rest + strlen(".plt_call.");
}
