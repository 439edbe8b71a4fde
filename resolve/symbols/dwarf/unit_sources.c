#include "resolve/symbols/dwarf/unit_sources.h"

#include <inttypes.h>

#include "resolve/symbols/dwarf/inline_names.h"
#include "resolve/symbols/dwarf/inline_tree.h"
#include "resolve/symbols/dwarf/line_table.h"
#include "resolve/symbols/dwarf/split_units.h"

/* A unit of the main file that has code. */
struct compilation {
	struct unit *unit; // its own, or that for which it is the skeleton; or NULL
	struct line_table lines;
	struct error *error;
};

struct unit_sources {
	struct unit_sources_config config;
	struct dwarf_view view, shared_view;
	struct split_units split;

	VECTOR(struct compilation) compilations;
	struct hash_map compilation_ids; // by offset
	struct unit_set units;
	struct hash_map tree_ids; // by the function's entry
	VECTOR(struct inline_tree) trees;
	struct inline_names names;
	struct string_pool paths;
	struct arena sources;
};

/*
 * Left without a shared file, libdw would seek one itself: it would wait for ever on a FIFO, and
 * knows nothing of containers or `--symfs`. So it always gets one, if only an empty one.
 */
static struct error *attach_shared_file(struct unit_sources *s)
{
	struct dwarf_sections *shared = s->config.shared_sections;
	struct error *err = NULL;
	if (shared->file)
		err = error_prefix(dwarf_sections_view(shared, &s->shared_view), "%s",
				   shared->file->path);
	if (!s->shared_view.dwarf) {
		const struct span empty[DEBUG_IMAGE_SECTION_COUNT] = {
			[DEBUG_INFO] = { (const uint8_t *)"", 1 }
		};
		dwarf_view_deinit(&s->shared_view);
		err = error_first(err, dwarf_view_init_copy(&s->shared_view, false, empty));
	}
	dwarf_setalt(s->view.dwarf, s->shared_view.dwarf);
	return err;
}

struct error *unit_sources_create(const struct unit_sources_config *config,
				  struct unit_sources **sources)
{
	struct unit_sources *s = *sources = NEW(struct unit_sources);
	s->config = *config;
	s->split = (struct split_units){ config->binary, config->sections };
	s->units.code_start = config->code_start;
	TRY(dwarf_sections_view(config->sections, &s->view));
	struct error *err = attach_shared_file(s);
	return error_first(err, dwarf_sections_load(config->sections,
						    config->with_lines ? BIT(DEBUG_LINE) : 0));
}

void unit_sources_destroy(struct unit_sources *s)
{
	if (!s)
		return;
	vector_for_each(compilation, &s->compilations) {
		line_table_deinit(&compilation->lines);
		error_destroy(compilation->error);
	}
	vector_deinit(&s->compilations);
	hash_map_deinit(&s->compilation_ids);
	vector_for_each(tree, &s->trees)
		inline_tree_deinit(tree);
	vector_deinit(&s->trees);
	hash_map_deinit(&s->tree_ids);
	unit_set_deinit(&s->units);
	inline_names_deinit(&s->names);
	string_pool_deinit(&s->paths);
	arena_deinit(&s->sources);
	split_units_deinit(&s->split);
	dwarf_view_deinit(&s->view);
	dwarf_view_deinit(&s->shared_view);
	free(s);
}

static struct error *read_compilation(struct unit_sources *s, struct compilation *compilation,
				      Dwarf_Off offset)
{
	Dwarf_Die die;
	size_t header_size;
	if (dwarf_next_unit(s->view.dwarf, offset, &(Dwarf_Off){ 0 }, &header_size, NULL, NULL,
			    NULL, NULL, NULL, NULL) ||
	    !dwarf_offdie(s->view.dwarf, offset + header_size, &die) ||
	    dwarf_tag(&die) == DW_TAG_invalid)
		return dwarf_unit_error(offset);
	Dwarf_CU *unit = die.cu;
	struct error *err = split_units_open(&s->split, &die, &unit);
	Dwarf_Addr base_address;
	if (unit == die.cu || dwarf_lowpc(&die, &base_address))
		base_address = 0;
	compilation->unit = unit_set_get(&s->units, unit, base_address);

	// A file may have had its lines stripped, and a section that failed has been reported.
	uint64_t program = die_number(&die, DW_AT_stmt_list, UINT64_MAX);
	if (s->config.sections->bytes[DEBUG_LINE].size && program != UINT64_MAX &&
	    !line_table_read(&compilation->lines, s->config.sections, program,
			     die_text(&die, DW_AT_comp_dir), s->units.code_start))
		return err
			       ?: error_new(ERR_CORRUPT,
					    "the line program at %#" PRIx64
					    " of .debug_line is malformed",
					    program);
	return err;
}

static struct compilation *compilation_at(struct unit_sources *s, Dwarf_Off offset)
{
	uint32_t *id = hash_map_slot(&s->compilation_ids, offset, 0);
	if (!*id) {
		*id = s->compilations.count + 1;
		struct compilation *compilation = vector_at(&s->compilations, *id - 1);
		compilation->error = read_compilation(s, compilation, offset);
	}
	return &s->compilations.items[*id - 1];
}

/* What is known while one address is looked up. */
struct lookup {
	struct unit_sources *s;
	struct compilation *compilation;
	struct source real; // the names of the real function, if they are wanted
	struct inline_tree *tree;
};

static struct inline_tree *tree_of(struct unit_sources *s, struct unit *unit, Dwarf_Die function)
{
	uint32_t *id = hash_map_slot(&s->tree_ids, (uintptr_t)function.addr, 0);
	if (!*id) {
		vector_push(&s->trees, (struct inline_tree){ &s->units, unit, function });
		*id = s->trees.count;
	}
	return &s->trees.items[*id - 1];
}

/* A line in an inlined call whose site is known, or in the real function for an id of 0. */
static const struct source *make_source(const struct lookup *lookup, uint32_t call_id,
					uint64_t file, uint32_t line)
{
	struct unit_sources *s = lookup->s;
	struct source source = lookup->real;
	if (call_id) {
		source = inline_names_get(&s->names, &s->units,
					  inline_tree_entry(lookup->tree, call_id));
		source.caller = lookup->tree->calls.items[call_id - 1].site;
		// Without a name its lines would pass for its caller's.
		if (!source.name)
			return source.caller;
	}
	source.file = line_table_path(&lookup->compilation->lines, file, &s->paths);
	source.line = line;
	return arena_copy(&s->sources, &source, sizeof(source));
}

/* Finds the sites of a call and of those that it is in, outermost first, where they are new. */
static void find_sites(const struct lookup *lookup, uint32_t id)
{
	uint32_t pending[MAX_INLINE_DEPTH];
	size_t count = 0;
	struct inline_tree *tree = lookup->tree;
	for (; id && !tree->calls.items[id - 1].site; id = inline_tree_caller(tree, id))
		pending[count++] = id;
	for (; count--; id = pending[count]) {
		Dwarf_Die die = inline_tree_entry(tree, pending[count]);
		bool with_lines = lookup->s->config.with_lines;
		tree->calls.items[pending[count] - 1].site = make_source(
			lookup, id,
			with_lines ? die_number(&die, DW_AT_call_file, UINT64_MAX) : UINT64_MAX,
			with_lines ? die_number(&die, DW_AT_call_line, 0) : 0);
	}
}

/* What the walks over a unit's entries have failed at. */
static struct error *walk_error(struct unit_sources *s, const struct unit *unit, Dwarf_Off offset)
{
	const char *range_error = TAKE(s->units.range_error);
	if (!unit->skimmer.is_malformed && !range_error)
		return NULL;
	return error_new(ERR_CORRUPT, "the unit at %#" PRIx64 " of .debug_info: %s", offset,
			 range_error ?: "an entry is malformed");
}

const struct source *unit_sources_find(struct unit_sources *s, Dwarf_Off unit_offset,
				       uint64_t elf_vaddr, bool name_real_function,
				       const struct error **error)
{
	*error = NULL;
	if (!s->view.dwarf)
		return NULL;
	struct lookup lookup = { s, compilation_at(s, unit_offset) };
	struct unit *unit = lookup.compilation->unit;
	uint32_t id = 0;
	Dwarf_Die function;
	if (unit && unit_find_function(&s->units, unit, elf_vaddr, &function)) {
		if (name_real_function)
			lookup.real = inline_names_get(&s->names, &s->units, function);
		lookup.tree = tree_of(s, unit, function);
		id = inline_tree_find(lookup.tree, elf_vaddr);
		find_sites(&lookup, id);
	}
	if (unit)
		lookup.compilation->error =
			error_first(lookup.compilation->error, walk_error(s, unit, unit_offset));
	*error = lookup.compilation->error;
	struct line_row row;
	if (line_table_find(&lookup.compilation->lines, elf_vaddr, &row))
		return make_source(&lookup, id, row.file, row.line);
	return id || lookup.real.name ? make_source(&lookup, id, UINT64_MAX, 0) : NULL;
}
