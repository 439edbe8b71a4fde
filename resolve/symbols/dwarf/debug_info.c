#include "resolve/symbols/dwarf/debug_info.h"

#include "resolve/symbols/dwarf/inline_names.h"
#include "resolve/symbols/dwarf/inline_tree.h"
#include "resolve/symbols/dwarf/line_table.h"
#include "resolve/symbols/dwarf/shared_file.h"
#include "resolve/symbols/dwarf/split_units.h"
#include "resolve/symbols/elf_section.h"

/* A unit of the main file that has code. */
struct compilation {
	Dwarf_Off die_offset;
	bool was_read;
	const struct unit *unit; // its own, or that for which it is the skeleton; or NULL
	struct line_table lines;
};

struct debug_info {
	struct dwarf_sections sections, shared_sections;
	struct dwarf_view view, shared_view; // the second is of what dwz moved out
	struct split_units split;

	VECTOR(struct compilation) compilations;
	struct hash_map compilation_ids;   // by offset
	struct range_map listed, unlisted; // by whether .debug_aranges has them
	bool sought_unlisted;

	struct unit_set units;
	struct hash_map tree_ids; // by the function's entry
	VECTOR(struct inline_tree) trees;
	struct inline_names names;
	struct string_pool paths;
	struct arena sources;
};

static uint64_t lowest_code_address(Elf *elf)
{
	uint64_t lowest = UINT64_MAX;
	for (struct elf_section section = { 0 }; elf_section_next(elf, &section);)
		if (elf_section_is_code(&section.header))
			lowest = MIN(lowest, section.header.sh_addr);
	return lowest == UINT64_MAX ? 1 : lowest;
}

static uint32_t add_compilation(struct debug_info *info, Dwarf_Off die_offset)
{
	uint32_t *id = hash_map_slot(&info->compilation_ids, die_offset, 0);
	if (!*id) {
		vector_push(&info->compilations, (struct compilation){ die_offset });
		*id = info->compilations.count;
	}
	return *id;
}

static void find_listed(struct debug_info *info)
{
	Dwarf_Aranges *ranges;
	size_t count;
	if (dwarf_getaranges(info->view.dwarf, &ranges, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;
		if (!dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &offset) &&
		    start >= info->units.code_start)
			range_map_add(&info->listed, start, start + size,
				      add_compilation(info, offset));
	}
	range_map_finish(&info->listed);
}

/* clang lists nothing in .debug_aranges, and its units may be linked with others that do. */
static void find_unlisted(struct debug_info *info)
{
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(info->view.dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		Dwarf_Off offset = die.cu ? dwarf_dieoffset(&die) : 0;
		if (!offset || hash_map_get(&info->compilation_ids, offset, 0))
			continue;
		size_t before = info->unlisted.ranges.count;
		unit_set_add_ranges(&info->units, &die, 0, &info->unlisted,
				    info->compilations.count + 1);
		if (info->unlisted.ranges.count > before)
			add_compilation(info, offset);
	}
	range_map_finish(&info->unlisted);
	info->sought_unlisted = true;
}

static bool open_file(struct debug_info *info, struct binary *binary, const struct elf_image *image)
{
	if (!dwarf_sections_init(&info->sections, image))
		return false;
	if (!info->sections.bytes[DEBUG_INFO].size ||
	    !dwarf_view_init(&info->view, &info->sections)) {
		dwarf_view_deinit(&info->view);
		dwarf_sections_deinit(&info->sections);
		return false;
	}
	if (dwarf_sections_init(&info->shared_sections,
				shared_file_find(binary, image, info->sections.elf)) &&
	    dwarf_view_init(&info->shared_view, &info->shared_sections))
		dwarf_setalt(info->view.dwarf, info->shared_view.dwarf);
	return true;
}

struct debug_info *debug_info_create(struct binary *binary)
{
	struct debug_info *info = NEW(struct debug_info);
	if (!open_file(info, binary, binary_debug_image(binary)) &&
	    !open_file(info, binary, binary_image(binary))) {
		free(info);
		return NULL;
	}
	info->split = (struct split_units){ binary, &info->sections };
	info->units.code_start = lowest_code_address(info->sections.elf);
	find_listed(info);
	return info;
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	vector_for_each(compilation, &info->compilations)
		line_table_deinit(&compilation->lines);
	vector_deinit(&info->compilations);
	hash_map_deinit(&info->compilation_ids);
	range_map_deinit(&info->listed);
	range_map_deinit(&info->unlisted);
	vector_for_each(tree, &info->trees)
		inline_tree_deinit(tree);
	vector_deinit(&info->trees);
	hash_map_deinit(&info->tree_ids);
	unit_set_deinit(&info->units);
	inline_names_deinit(&info->names);
	string_pool_deinit(&info->paths);
	arena_deinit(&info->sources);
	split_units_deinit(&info->split);
	dwarf_view_deinit(&info->view);
	dwarf_view_deinit(&info->shared_view);
	dwarf_sections_deinit(&info->sections);
	dwarf_sections_deinit(&info->shared_sections);
	free(info);
}

static void read_compilation(struct debug_info *info, struct compilation *compilation)
{
	compilation->was_read = true;
	Dwarf_Die die;
	if (!dwarf_offdie(info->view.dwarf, compilation->die_offset, &die))
		return;
	line_table_read(&compilation->lines, &info->sections,
			die_number(&die, DW_AT_stmt_list, UINT64_MAX),
			die_text(&die, DW_AT_comp_dir), info->units.code_start);
	Dwarf_CU *split = split_units_open(&info->split, &die);
	Dwarf_Addr base_address;
	if (!split || dwarf_lowpc(&die, &base_address))
		base_address = 0;
	compilation->unit = unit_set_get(&info->units, split ?: die.cu, base_address);
}

static struct compilation *find_compilation(struct debug_info *info, uint64_t address)
{
	uint32_t id = range_map_find(&info->listed, address);
	if (!id && !info->sought_unlisted)
		find_unlisted(info);
	id = id ?: range_map_find(&info->unlisted, address);
	if (!id)
		return NULL;
	struct compilation *compilation = &info->compilations.items[id - 1];
	if (!compilation->was_read)
		read_compilation(info, compilation);
	return compilation;
}

/* What is known while one address is looked up. */
struct lookup {
	struct debug_info *info;
	struct compilation *compilation;
	struct source real; // the names of the real function, if they are wanted
	struct inline_call *calls;
};

static struct inline_tree *tree_of(struct debug_info *info, const struct unit *unit,
				   Dwarf_Die function)
{
	uint32_t *id = hash_map_slot(&info->tree_ids, (uintptr_t)function.addr, 0);
	if (!*id) {
		*id = info->trees.count + 1;
		inline_tree_read(vector_at(&info->trees, *id - 1), &info->units, unit, function);
	}
	return &info->trees.items[*id - 1];
}

static Dwarf_Die entry_of(const struct lookup *lookup, uint32_t call_id)
{
	return (Dwarf_Die){ .addr = lookup->calls[call_id - 1].die,
			    .cu = lookup->compilation->unit->handle };
}

/* A line in an inlined call whose site is known, or in the real function for an id of 0. */
static const struct source *make_source(const struct lookup *lookup, uint32_t call_id,
					uint64_t file, uint32_t line)
{
	struct debug_info *info = lookup->info;
	struct source source = lookup->real;
	if (call_id) {
		source = inline_names_get(&info->names, &info->units, entry_of(lookup, call_id));
		source.caller = lookup->calls[call_id - 1].site;
		// Without a name its lines would pass for its caller's.
		if (!source.name)
			return source.caller;
	}
	source.file = line_table_path(&lookup->compilation->lines, file, &info->paths);
	source.line = line;
	return arena_copy(&info->sources, &source, sizeof(source));
}

/* Finds the sites of a call and of those that it is in, outermost first, where they are new. */
static void find_sites(const struct lookup *lookup, uint32_t id)
{
	uint32_t pending[MAX_INLINE_DEPTH];
	size_t count = 0;
	for (; id && !lookup->calls[id - 1].site; id = lookup->calls[id - 1].caller)
		pending[count++] = id;
	while (count--) {
		struct inline_call *call = &lookup->calls[pending[count] - 1];
		Dwarf_Die die = entry_of(lookup, pending[count]);
		call->site = make_source(lookup, call->caller,
					 die_number(&die, DW_AT_call_file, UINT64_MAX),
					 die_number(&die, DW_AT_call_line, 0));
	}
}

const struct source *debug_info_find(struct debug_info *info, uint64_t elf_vaddr,
				     bool name_real_function)
{
	struct lookup lookup = { info, find_compilation(info, elf_vaddr) };
	if (!lookup.compilation)
		return NULL;
	const struct unit *unit = lookup.compilation->unit;
	uint32_t id = 0;
	Dwarf_Die function;
	if (unit && unit_find_function(unit, elf_vaddr, &function)) {
		if (name_real_function)
			lookup.real = inline_names_get(&info->names, &info->units, function);
		struct inline_tree *tree = tree_of(info, unit, function);
		lookup.calls = tree->calls.items;
		id = range_map_find(&tree->extents, elf_vaddr);
		find_sites(&lookup, id);
	}
	const struct line_row *row = line_table_find(&lookup.compilation->lines, elf_vaddr);
	if (row)
		return make_source(&lookup, id, row->file, row->line);
	return id || lookup.real.name ? make_source(&lookup, id, UINT64_MAX, 0) : NULL;
}
