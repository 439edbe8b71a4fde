#include "resolve/unwind/tables.h"

#include <gelf.h>
#include <unistd.h>

#include "resolve/binaries/binary_file.h"
#include "resolve/unwind/arm_index.h"
#include "resolve/unwind/cfi.h"
#include "resolve/unwind/epilogue.h"
#include "resolve/unwind/go_frames.h"

/** The code at which a program or its loader starts is no longer than this. */
enum {
	ENTRY_CODE_SIZE = 128
};

struct address_range {
	uint64_t elf_vaddr, size;
};

struct unwind_tables {
	struct binary *binary;
	Elf *elf; // or NULL
	GElf_Ehdr header;
	Elf *eh_frame_elf; // or NULL if libdw reads `elf`
	Dwarf_CFI *eh_frame;
	struct arm_index arm_index;
	bool has_go;
	struct go_table go;
	VECTOR(struct address_range) stubs;

	// Few binaries need .debug_frame, and it may take a search to find.
	bool debug_frame_sought;
	Elf *debug_elf;
	Dwarf *dwarf;
	Dwarf_CFI *debug_frame;

	struct epilogue_finder *epilogues; // made on first use
};

static void note_sections(struct unwind_tables *tables, const struct elf_image *image)
{
	static const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;
	for (size_t i = 0; i < ARRAY_SIZE(stub_sections); i++)
		if (gelf_getshdr(elf_section_named(tables->elf, stub_sections[i]), &header))
			vector_push(&tables->stubs,
				    (struct address_range){ header.sh_addr, header.sh_size });
	tables->has_go = go_table_init(&tables->go, tables->elf) ||
			 elf_section_named(tables->elf, ".note.go.buildid") ||
			 elf_section_named(tables->elf, ".gopclntab");
	if (tables->header.e_machine == EM_ARM &&
	    gelf_getshdr(elf_section_named(tables->elf, ".ARM.exidx"), &header))
		tables->arm_index = (struct arm_index){ image, header.sh_addr, header.sh_size };
}

/**
 * libdw overlooks the sorted index of the table if that comes second, as gold puts it, and then
 * reads the whole table. Without the section, it finds both through the program headers.
 */
static Elf *extract_unnamed_eh_frame(const struct elf_image *image)
{
	Elf *elf = elf_image_extract(image, (const char *[]){ ".eh_frame", ".eh_frame_hdr", NULL });
	Elf_Scn *section = elf_section_named(elf, ".eh_frame");
	GElf_Shdr header;
	if (gelf_getshdr(section, &header)) {
		header.sh_name = 0;
		gelf_update_shdr(section, &header);
	}
	return elf;
}

struct unwind_tables *unwind_tables_create(struct binary *binary)
{
	struct unwind_tables *tables = NEW(struct unwind_tables);
	tables->binary = binary;
	const struct elf_image *image = binary_image(binary);
	tables->elf = image ? elf_image_open(image) : NULL;
	if (gelf_getehdr(tables->elf, &tables->header)) {
		if (image && image->has_late_frame_index)
			tables->eh_frame_elf = extract_unnamed_eh_frame(image);
		tables->eh_frame = dwarf_getcfi_elf(tables->eh_frame_elf ?: tables->elf);
		note_sections(tables, image);
	}
	return tables;
}

void unwind_tables_destroy(struct unwind_tables *tables)
{
	if (!tables)
		return;
	epilogue_finder_destroy(tables->epilogues);
	dwarf_end(tables->dwarf);
	elf_end(tables->debug_elf);
	dwarf_cfi_end(tables->eh_frame);
	elf_end(tables->eh_frame_elf);
	elf_end(tables->elf);
	vector_deinit(&tables->stubs);
	free(tables);
}

static bool open_debug_frame(struct unwind_tables *tables, const struct elf_image *image)
{
	static const char *const names[] = { ".debug_frame", ".zdebug_frame", NULL };
	CLEANUP(elf_end_at) Elf *elf = image ? elf_image_open(image) : NULL;
	if (!image || !(elf_section_named(elf, names[0]) || elf_section_named(elf, names[1])))
		return false;
	// libdw inflates every debug section that it sees, and the others are most of the file.
	tables->debug_elf = elf_image_extract(image, names);
	if (tables->debug_elf)
		tables->dwarf = dwarf_begin_elf(tables->debug_elf, DWARF_C_READ, NULL);
	tables->debug_frame = dwarf_getcfi(tables->dwarf);
	return true;
}

static Dwarf_CFI *debug_frame_of(struct unwind_tables *tables)
{
	if (!tables->debug_frame_sought && !open_debug_frame(tables, binary_image(tables->binary)))
		open_debug_frame(tables, binary_debug_image(tables->binary));
	tables->debug_frame_sought = true;
	return tables->debug_frame;
}

static bool draft_from_tables(struct unwind_tables *tables, const struct architecture *arch,
			      uint64_t elf_vaddr, bool is_return, struct arena *arena,
			      struct rule *draft)
{
	if (cfi_draft_rule(tables->eh_frame, elf_vaddr, arch, arena, draft))
		return true;
	// Go's runtime switches stacks in ways that its frame pointers show and its tables do not.
	draft->is_go = tables->has_go && arch->link == LINK_RECORD_ON_TOP && arch->word_size == 8;
	if (draft->is_go && is_return)
		return false;
	struct go_frame frame;
	if (arch->word_size == 8 && arch->fp != NO_SLOT &&
	    go_table_frame(&tables->go, elf_vaddr, &frame)) {
		draft->is_go = true;
		return go_draft_rule(&frame, arch, draft);
	}
	return cfi_draft_rule(debug_frame_of(tables), elf_vaddr, arch, arena, draft) ||
	       arm_index_draft_rule(&tables->arm_index, elf_vaddr, draft);
}

/** A sample may be anywhere in the code, or just past it, in the system call that ends it. */
static bool draft_signal_return(const struct architecture *arch, const struct code_window *code,
				bool is_return, struct rule *draft)
{
	const struct signal_return *known = &arch->signal_return;
	size_t before = is_return ? 0 : known->code.size;
	if (!known->code.size || !memmem(code_at(code, -before), before + known->code.size,
					 known->code.data, known->code.size))
		return false;
	draft->kind = RULE_TABLE;
	draft->is_signal_frame = true;
	draft->cfa =
		(struct register_location){ .base = arch->sp, .offset = known->context_offset };
	draft->count = arch->slot_count;
	for (unsigned i = 0; i < arch->slot_count; i++) {
		unsigned slot = (arch->pc + i) % arch->slot_count;
		unsigned word = known->word_of_slot ? known->word_of_slot[slot] : slot;
		draft->saved[i] = (struct register_location){ slot, BASE_CFA, true,
							      .offset = word * arch->word_size };
	}
	return true;
}

static bool is_stub(const struct unwind_tables *tables, uint64_t elf_vaddr)
{
	vector_for_each(range, &tables->stubs)
		if (elf_vaddr - range->elf_vaddr < range->size)
			return true;
	return false;
}

/** Whether the address is near the entry point, and the CFI there does not mark a root itself. */
static bool is_near_silent_entry(const struct unwind_tables *tables,
				 const struct architecture *arch, uint64_t elf_vaddr,
				 struct arena *arena)
{
	uint64_t entry = tables->header.e_entry & ~(uint64_t)arch->mode_bits;
	if (!entry || elf_vaddr - entry >= ENTRY_CODE_SIZE)
		return false;
	// Older linkers give a library the start of its text as an entry point.
	GElf_Shdr text;
	if (tables->header.e_type == ET_DYN && !elf_section_named(tables->elf, ".interp") &&
	    gelf_getshdr(elf_section_named(tables->elf, ".text"), &text) && text.sh_addr == entry)
		return false;
	union rule_draft draft;
	return !cfi_draft_rule(tables->eh_frame, entry, arch, arena, &draft.rule) ||
	       draft.rule.kind != RULE_ROOT;
}

/**
 * The size of an instruction that changes nothing, so that the next one's rule holds for it too.
 * The table of aarch64's lazy binder is right only after such a landing pad.
 */
static unsigned size_of_landing_pad(const struct architecture *arch, const struct code_window *code)
{
	static const uint32_t nop = 0xd503201f, bti_c = 0xd503245f;
	uint32_t word = load_u32(code_at(code, 0), false);
	return arch->elf_machine == EM_AARCH64 && (word == nop || word == bti_c) ? sizeof(word) : 0;
}

static void draft_rule(struct unwind_tables *tables, const struct architecture *arch,
		       uint64_t file_offset, bool is_return, struct arena *arena,
		       struct rule *draft)
{
	// The call may be its function's last instruction, so it is the call that is looked up.
	uint64_t elf_vaddr;
	draft->kind = tables->elf ? RULE_NONE : RULE_NO_BINARY;
	if (!binary_offset_to_vaddr(tables->binary, file_offset - is_return, &elf_vaddr) ||
	    (tables->elf && tables->header.e_machine != arch->elf_machine))
		return;
	draft->near_entry = is_near_silent_entry(tables, arch, elf_vaddr, arena);
	draft->is_stub = is_stub(tables, elf_vaddr);

	struct code_window code;
	bool has_code = code_window_read(tables->binary, file_offset, &code);
	if (has_code && draft_signal_return(arch, &code, is_return, draft))
		return;
	if (!is_return)
		elf_vaddr += size_of_landing_pad(arch, &code);
	bool described = draft_from_tables(tables, arch, elf_vaddr, is_return, arena, draft);
	if (draft->is_stub && (!described || arch->elf_machine == EM_ARM))
		draft->kind = RULE_STUB;
	if (!is_return || !has_code || !arch->call_before || draft->is_signal_frame ||
	    arch->call_before(&code).kind)
		return;

	// No call precedes it. The kernel plants the start of its signal return code so, and
	// whoever makes a coroutine plants the start of some function.
	bool starts =
		draft_from_tables(tables, arch, elf_vaddr + 1, true, arena, draft) && !described;
	draft->is_synthetic = !draft->is_signal_frame;
	if (draft->is_synthetic && starts)
		draft->kind = RULE_ROOT;
}

static void infer_rule(struct unwind_tables *tables, uint64_t file_offset, bool is_return,
		       struct arena *arena, struct rule *draft)
{
	if (!tables->epilogues)
		tables->epilogues = epilogue_finder_create();
	epilogue_draft_rule(tables->epilogues, binary_image(tables->binary)->bytes, file_offset,
			    is_return, arena, draft);
}

const struct rule *unwind_tables_rule(struct unwind_tables *tables, const struct architecture *arch,
				      uint64_t file_offset, bool is_return, struct arena *arena)
{
	union rule_draft draft;
	struct rule *rule = &draft.rule;
	memset(rule, 0, sizeof(*rule));
	if (tables->elf && !elf_image_is_intact(binary_image(tables->binary)))
		rule->kind = RULE_NO_BINARY;
	else
		draft_rule(tables, arch, file_offset, is_return, arena, rule);
	if (rule->kind == RULE_NONE && !rule->is_go && !rule->is_synthetic &&
	    arch == &x86_64_architecture && tables->header.e_machine == EM_X86_64)
		infer_rule(tables, file_offset, is_return, arena, rule);
	rule_finish(rule, arch);
	size_t size = sizeof(*rule) + rule->count * sizeof(*rule->saved);
	return memcpy(arena_alloc(arena, size), rule, size);
}

bool code_window_read(struct binary *binary, uint64_t address, struct code_window *code)
{
	*code = (struct code_window){ 0 };
	// What lies before the first page of generated code may not be mapped.
	size_t skipped = CODE_BEFORE - MIN(address % getpagesize(), CODE_BEFORE);
	if (binary->kind == BINARY_JIT)
		return binary_read_jit_code(binary, address - CODE_BEFORE, code, sizeof(*code)) ||
		       (skipped &&
			binary_read_jit_code(binary, address - CODE_BEFORE + skipped,
					     code->bytes + skipped, sizeof(*code) - skipped));
	const struct elf_image *image = binary_image(binary);
	if (!image || address > image->bytes.size)
		return false;
	size_t before = MIN(address, CODE_BEFORE),
	       after = MIN(image->bytes.size - address, CODE_AFTER);
	memcpy(code->bytes + CODE_BEFORE - before, image->bytes.data + address - before,
	       before + after);
	return true;
}
