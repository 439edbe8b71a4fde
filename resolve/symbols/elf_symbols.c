#include "resolve/symbols/elf_symbols.h"

#include <lzma.h>

#include "base/text.h"
#include "resolve/symbols/elf_section.h"
#include "resolve/symbols/go_table.h"
#include "resolve/symbols/ifunc.h"
#include "resolve/symbols/plt.h"

enum {
	MAX_MINI_DEBUG_INFO_SIZE = 256 << 20,
	MAX_TABLE_SIZE = 1 << 30, // some 40 million symbols; a file with holes may claim any size
	VERSION_HIDDEN = 0x8000,
};

struct elf_symbols {
	Elf *main, *debug, *mini;
	struct buffer mini_bytes;
	struct symbol_table table;
	bool has_full_table;
	const char *error;

	struct range_map stub_sections;
	struct symbol_table stubs; // read when the first is hit
	bool stubs_read;

	struct symbol_table implementations; // of IFUNCs, read when an address first has no symbol
	bool implementations_read;
};

/* One symbol table section and what goes with it. */
struct table_reader {
	Elf *elf;
	unsigned machine;
	Elf_Data *entries, *versions;
	struct span names;
	VECTOR(struct range) code;     // by section index; empty for a section of anything else
	struct range_map code_indexes; // by address
	bool is_dynamic;
};

/* ARM, AArch64 and RISC-V mark changes of instruction set with `$a`, `$x.1` and the like. */
static bool is_assembler_mark(const char *name, const GElf_Sym *entry)
{
	return !entry->st_size && (name[0] == '$' || text_starts_with(name, ".L"));
}

static enum symbol_rank rank_of(const struct table_reader *reader, const GElf_Sym *entry, int index)
{
	GElf_Versym version;
	if (GELF_ST_BIND(entry->st_info) == STB_LOCAL)
		return SYMBOL_LOCAL;
	if (gelf_getversym(reader->versions, index, &version) && version & VERSION_HIDDEN)
		return SYMBOL_OBSOLETE;
	return GELF_ST_BIND(entry->st_info) == STB_WEAK ? SYMBOL_WEAK : SYMBOL_GLOBAL;
}

/* objcopy renumbers the sections when it removes one, and leaves the dynamic symbols as they are.
 */
static size_t section_index_of(const struct table_reader *reader, const GElf_Sym *entry)
{
	if (entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE)
		return SHN_UNDEF;
	return reader->is_dynamic ? range_map_find(&reader->code_indexes, entry->st_value)
				  : entry->st_shndx;
}

/* Reads an entry, and returns false unless it names code. */
static bool read_symbol(const struct table_reader *reader, const GElf_Sym *entry, int index,
			struct range *extent, struct symbol *symbol)
{
	unsigned type = GELF_ST_TYPE(entry->st_info);
	size_t section_index = section_index_of(reader, entry);
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    section_index >= reader->code.count || !entry->st_name ||
	    entry->st_name >= reader->names.size)
		return false;
	const struct range *section = &reader->code.items[section_index];
	uint64_t start = elf_code_address(reader->machine, entry->st_value);
	const char *name = (const char *)reader->names.data + entry->st_name;
	if (start < section->start || start >= section->end || is_assembler_mark(name, entry))
		return false;
	extent->start = start;
	extent->end = entry->st_size ? range_end(start, entry->st_size) : section->end;
	*symbol = (struct symbol){ name, rank_of(reader, entry, index), !entry->st_size,
				   type == STT_GNU_IFUNC, type == STT_NOTYPE };
	return true;
}

/*
 * A label is taken to reach the next symbol, which is true only if no function in between has lost
 * its name. Stripping takes the local names first.
 */
static bool lists_every_function(const struct table_reader *reader)
{
	bool only_labels = true;
	GElf_Sym entry;
	for (int i = 0; gelf_getsym(reader->entries, i, &entry); i++) {
		struct range extent;
		struct symbol symbol;
		if (!read_symbol(reader, &entry, i, &extent, &symbol))
			continue;
		if (symbol.rank == SYMBOL_LOCAL &&
		    GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT)
			return true;
		only_labels &= symbol.is_label;
	}
	return only_labels;
}

static void add_table(struct elf_symbols *symbols, struct table_reader *reader,
		      const struct elf_section *section, Elf_Data *versions)
{
	if (section->header.sh_size > MAX_TABLE_SIZE) {
		symbols->error = "a symbol table is larger than 1 GB";
		return;
	}
	bool is_full = section->header.sh_type == SHT_SYMTAB;
	struct elf_section names = { .handle = elf_getscn(reader->elf, section->header.sh_link) };
	reader->entries = elf_getdata(section->handle, NULL);
	reader->is_dynamic = !is_full;
	reader->versions = is_full ? NULL : versions;
	reader->names = elf_section_bytes(&names);
	if (!reader->entries || !reader->names.size || reader->names.data[reader->names.size - 1]) {
		symbols->error = "a symbol table or its names are cut short";
		return;
	}

	bool trust_labels = is_full && lists_every_function(reader);
	GElf_Sym entry;
	for (int i = 0; gelf_getsym(reader->entries, i, &entry); i++) {
		struct range extent;
		struct symbol symbol;
		if (!read_symbol(reader, &entry, i, &extent, &symbol) ||
		    (symbol.is_label && !trust_labels))
			continue;
		if (reader->machine == EM_PPC64)
			plt_recognize_call_stub(&symbol);
		symbol_table_add(&symbols->table, extent.start, extent.end, symbol);
		symbols->has_full_table |= is_full;
	}
}

/* gold, lld and mold can fold identical functions, and each signs its output. GNU ld cannot. */
static bool marks_folding_linker(const struct elf_section *section)
{
	if (strcmp(section->name, ".comment") != 0)
		return !strcmp(section->name, ".note.gnu.gold-version");
	struct span text = elf_section_bytes(section);
	return text.size && (memmem(text.data, text.size, "LLD ", strlen("LLD ")) ||
			     memmem(text.data, text.size, "mold ", strlen("mold ")));
}

static void add_file(struct elf_symbols *symbols, Elf *elf)
{
	GElf_Ehdr header;
	if (!gelf_getehdr(elf, &header))
		return;
	struct table_reader reader = { .elf = elf, .machine = header.e_machine };
	struct elf_section full = { 0 }, dynamic = { 0 };
	Elf_Data *versions = NULL;
	for (struct elf_section section = { 0 }; elf_section_next(elf, &section);) {
		const GElf_Shdr *about = &section.header;
		if (elf_section_is_code(about))
			*vector_at(&reader.code, elf_ndxscn(section.handle)) =
				(struct range){ about->sh_addr,
						range_end(about->sh_addr, about->sh_size) };
		else if (about->sh_type == SHT_SYMTAB)
			full = section;
		else if (about->sh_type == SHT_DYNSYM)
			dynamic = section;
		else if (about->sh_type == SHT_GNU_versym)
			versions = elf_getdata(section.handle, NULL);
		symbols->table.verbatim |= !strcmp(section.name, ".go.buildinfo");
		symbols->table.may_be_folded |= marks_folding_linker(&section);
	}
	for (size_t i = 1; i < reader.code.count; i++)
		if (reader.code.items[i].end)
			range_map_add(&reader.code_indexes, reader.code.items[i].start,
				      reader.code.items[i].end, i);
	range_map_finish(&reader.code_indexes);
	if (full.handle)
		add_table(symbols, &reader, &full, versions);
	if (dynamic.handle)
		add_table(symbols, &reader, &dynamic, versions);
	vector_deinit(&reader.code);
	range_map_deinit(&reader.code_indexes);
}

/* MiniDebugInfo is an xz-compressed ELF file with the symbols that the dynamic table lacks. */
static void open_mini_debug_info(struct elf_symbols *symbols)
{
	struct buffer *bytes = &symbols->mini_bytes;
	struct elf_section section;
	if (!elf_section_find(symbols->main, ".gnu_debugdata", &section))
		return;
	struct span packed = elf_section_bytes(&section);
	lzma_stream stream = { .next_in = packed.data, .avail_in = packed.size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_MINI_DEBUG_INFO_SIZE, 0);
	while (status == LZMA_OK && bytes->size < MAX_MINI_DEBUG_INFO_SIZE) {
		stream.avail_out = 1 << 16;
		stream.next_out = buffer_reserve(bytes, stream.avail_out);
		status = lzma_code(&stream, LZMA_FINISH);
		bytes->size = stream.total_out;
	}
	lzma_end(&stream);
	if (status == LZMA_STREAM_END)
		symbols->mini = elf_memory((char *)bytes->data, bytes->size);
	if (status == LZMA_OK || status == LZMA_MEMLIMIT_ERROR)
		symbols->error = ".gnu_debugdata needs more than 256 MB to inflate";
	else if (elf_kind(symbols->mini) != ELF_K_ELF)
		symbols->error = "the compressed data of .gnu_debugdata is corrupt";
}

struct elf_symbols *elf_symbols_create(const struct elf_image *image,
				       const struct elf_image *debug_image)
{
	struct elf_symbols *symbols = NEW(struct elf_symbols);
	symbols->main = image ? elf_image_open(image) : NULL;
	symbols->debug = debug_image ? elf_image_open(debug_image) : NULL;
	if (image && image->is_cut_short && !debug_image)
		symbols->error = "the file is cut short";
	add_file(symbols, symbols->main);
	add_file(symbols, symbols->debug);
	if (!symbols->has_full_table) {
		open_mini_debug_info(symbols);
		add_file(symbols, symbols->mini);
	}
	if (!symbols->has_full_table)
		symbols->has_full_table = go_table_read(symbols->main, &symbols->table);
	symbol_table_finish(&symbols->table);
	plt_find_sections(symbols->main, &symbols->stub_sections);
	return symbols;
}

void elf_symbols_destroy(struct elf_symbols *symbols)
{
	if (!symbols)
		return;
	symbol_table_deinit(&symbols->table);
	symbol_table_deinit(&symbols->stubs);
	symbol_table_deinit(&symbols->implementations);
	range_map_deinit(&symbols->stub_sections);
	elf_end(symbols->main);
	elf_end(symbols->debug);
	elf_end(symbols->mini);
	buffer_deinit(&symbols->mini_bytes);
	free(symbols);
}

enum name_quality elf_symbols_quality(const struct elf_symbols *symbols)
{
	if (symbols->has_full_table)
		return NAMES_FUNCTIONS;
	return symbols->main || symbols->debug ? NAMES_EXPORTS_ONLY : NAMES_UNREADABLE;
}

const char *elf_symbols_error(const struct elf_symbols *symbols)
{
	return symbols->error;
}

static const struct function *find_function(struct elf_symbols *symbols, uint64_t elf_vaddr,
					    uint64_t callers_address)
{
	const struct function *function =
		symbol_table_find(&symbols->table, elf_vaddr, callers_address);
	if (function)
		return function;
	if (!symbols->implementations_read) {
		symbols->implementations_read = true;
		ifunc_read_implementations(symbols->main, &symbols->table,
					   &symbols->implementations);
	}
	return symbol_table_find(&symbols->implementations, elf_vaddr, callers_address);
}

const struct function *elf_symbols_find(struct elf_symbols *symbols, uint64_t elf_vaddr,
					uint64_t callers_address)
{
	if (!range_map_find(&symbols->stub_sections, elf_vaddr))
		return find_function(symbols, elf_vaddr, callers_address);
	if (!symbols->stubs_read) {
		symbols->stubs_read = true;
		plt_read_stubs(symbols->main, &symbols->table, &symbols->stubs);
	}
	return symbol_table_find(&symbols->stubs, elf_vaddr, callers_address);
}

void elf_symbols_visit(const struct elf_symbols *symbols, symbol_visitor *visit, void *context)
{
	symbol_table_visit(&symbols->table, visit, context);
}

uint64_t elf_symbols_address_of(const struct elf_symbols *symbols, const char *name)
{
	return symbol_table_address_of(&symbols->table, name);
}
