#include "resolve/symbols/ifunc.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "resolve/symbols/elf_section.h"
#include "resolve/symbols/ifunc_resolver.h"

enum {
	MAX_RESOLVER_SIZE = 4096
};

struct result {
	const char *name;
	uint32_t next_id; // of another result with the same address, or 0
};

struct ifunc_reader {
	GElf_Ehdr header;
	struct elf_section text;
	const struct symbol_table *functions;
	uint64_t resolver; // the one being read
	const char *name;
	VECTOR(struct result) results;
	struct hash_map result_ids; // by address
};

static void add_result(void *context, uint64_t elf_vaddr)
{
	struct ifunc_reader *reader = context;
	uint32_t *id = hash_map_slot(&reader->result_ids, elf_vaddr, 0);
	vector_push(&reader->results, (struct result){ reader->name, *id });
	*id = reader->results.count;
}

static void read_resolver(void *context, const struct symbol *symbol, uint64_t start, uint64_t size)
{
	struct ifunc_reader *reader = context;
	if (!symbol->is_indirect || start == reader->resolver)
		return;
	reader->resolver = start;
	reader->name = symbol_table_selected_name(reader->functions, start);
	struct span text = elf_section_bytes(&reader->text);
	uint64_t offset = start - reader->text.header.sh_addr;
	if (!reader->name || offset >= text.size)
		return;
	struct span code = { text.data + offset,
			     MIN(MIN(size, text.size - offset), MAX_RESOLVER_SIZE) };
	ifunc_resolver_results(reader->header.e_machine, code, start, add_result, reader);
}

/* Compilers use this encoding for all but huge programs, and put it last in the CIE's data. */
static bool has_relative_addresses(const Dwarf_CIE *cie)
{
	const char *letter = strchr(cie->augmentation, 'R');
	return letter && !strpbrk(letter, "PL") && cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static void add_described_results(const struct ifunc_reader *reader,
				  const struct elf_section *eh_frame, struct symbol_table *table)
{
	Elf_Data *data = elf_rawdata(eh_frame->handle, NULL);
	if (!data || !data->d_buf)
		return;
	const unsigned char *ident = reader->header.e_ident;
	AUTO_HASH_MAP usable_cies = { 0 };
	AUTO_HASH_MAP described = { 0 }; // a damaged file may repeat an FDE for each result
	Dwarf_CFI_Entry entry;
	for (Dwarf_Off at = 0, next; !dwarf_next_cfi(ident, data, true, at, &next, &entry);
	     at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			if (has_relative_addresses(&entry.cie))
				hash_map_set(&usable_cies, at, 0, true);
			continue;
		}
		struct cursor fde = cursor_of(entry.fde.start, entry.fde.end - entry.fde.start,
					      ident[EI_DATA] == ELFDATA2MSB);
		uint64_t start = eh_frame->header.sh_addr +
				 (entry.fde.start - (const uint8_t *)data->d_buf) +
				 (int32_t)cursor_u32(&fde);
		uint32_t size = cursor_u32(&fde);
		if (!size || !hash_map_get(&usable_cies, entry.fde.CIE_pointer, 0))
			continue;
		uint32_t id = hash_map_get(&reader->result_ids, start, 0);
		if (!id || hash_map_get(&described, start, 0))
			continue;
		hash_map_set(&described, start, 0, true);
		while (id) {
			const struct result *result = &reader->results.items[id - 1];
			symbol_table_add(table, start, range_end(start, size),
					 (struct symbol){ result->name, .is_variant = true });
			id = result->next_id;
		}
	}
}

void ifunc_read_implementations(Elf *elf, const struct symbol_table *functions,
				struct symbol_table *implementations)
{
	struct ifunc_reader reader = { .functions = functions };
	struct elf_section eh_frame;
	if (gelf_getehdr(elf, &reader.header) && elf_section_find(elf, ".text", &reader.text))
		symbol_table_visit(functions, read_resolver, &reader);
	if (reader.results.count && elf_section_find(elf, ".eh_frame", &eh_frame))
		add_described_results(&reader, &eh_frame, implementations);
	implementations->may_be_folded = true; // memcpy and memmove share theirs
	symbol_table_finish(implementations);
	vector_deinit(&reader.results);
	hash_map_deinit(&reader.result_ids);
}
