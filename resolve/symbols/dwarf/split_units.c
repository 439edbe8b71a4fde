#include "resolve/symbols/dwarf/split_units.h"

#include "base/buffer.h"
#include "resolve/symbols/dwarf/die.h"

/* The columns of a package's index. */
enum {
	COLUMN_INFO = 1,
	COLUMN_ABBREV = 3,
	COLUMN_STR_OFFSETS = 6,
	COLUMN_RNGLISTS = 8, // from version 5 on
};

static struct span part_of(struct span whole, uint64_t offset, uint64_t size)
{
	if (offset >= whole.size)
		return (struct span){ 0 };
	return (struct span){ whole.data + offset, MIN(size, whole.size - offset) };
}

/* Before DWARF 5 the id is an attribute, which libdw reads for us. */
static uint64_t id_of(Dwarf_CU *unit)
{
	uint64_t id = 0;
	dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

/*
 * The part of a section that starts at the skeleton's attribute. Before DWARF 5 nothing gives its
 * size, but it cannot reach past the start of a later unit's.
 */
static struct span contribution_of(Dwarf_Die *skeleton, unsigned attribute, struct span section)
{
	uint64_t start = die_number(skeleton, attribute, UINT64_MAX), end = 0;
	Dwarf *dwarf = dwarf_cu_getdwarf(skeleton->cu);
	Dwarf_Die root;
	for (Dwarf_CU *unit = skeleton->cu;
	     start < section.size && end <= start &&
	     !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);)
		end = die_number(&root, attribute, 0);
	return part_of(section, start, end > start ? end - start : UINT64_MAX);
}

/* Addresses stay in the skeleton's file, so the view takes those sections from there. */
static struct error *open_unit(struct split_units *split, struct dwarf_sections sections,
			       Dwarf_Die *skeleton, Dwarf_CU **found)
{
	const struct span *linked = split->skeletons->bytes;
	unsigned addresses =
		dwarf_hasattr(skeleton, DW_AT_addr_base) ? DW_AT_addr_base : DW_AT_GNU_addr_base;
	sections.bytes[DEBUG_ADDR] = contribution_of(skeleton, addresses, linked[DEBUG_ADDR]);
	sections.bytes[DEBUG_RANGES] =
		contribution_of(skeleton, DW_AT_GNU_ranges_base, linked[DEBUG_RANGES]);

	CLEANUP(dwarf_view_deinit) struct dwarf_view view;
	TRY(dwarf_view_init_copy(&view, sections.big_endian, sections.bytes));
	uint8_t type;
	int status;
	for (Dwarf_CU *unit = NULL;
	     !(status = dwarf_get_units(view.dwarf, unit, &unit, NULL, &type, NULL, NULL));) {
		if (type == DW_UT_split_compile && id_of(unit) == id_of(skeleton->cu)) {
			vector_push(&split->views, view);
			view = (struct dwarf_view){ 0 };
			*found = unit;
			return NULL;
		}
	}
	return error_new(ERR_CORRUPT, "%s",
			 status < 0 ? dwarf_errmsg(-1) : "it is of another build");
}

static uint32_t cell(struct span table, uint64_t index, bool big_endian)
{
	return load_u32(table.data + index * 4, big_endian);
}

/* The row of a unit in a package's hash table, from 1, or 0. */
static uint32_t find_row(struct span ids, struct span rows, uint64_t id, bool big_endian)
{
	uint64_t slots = rows.size / 4, slot = id, step = id >> 32 | 1;
	for (uint64_t tries = 0; tries < slots; tries++, slot += step) {
		slot &= slots - 1;
		uint32_t row = cell(rows, slot, big_endian);
		if (!row || load_u64(ids.data + slot * 8, big_endian) == id)
			return row;
	}
	return 0;
}

/* Narrows a package's sections to one unit's parts of them. */
static bool select_unit(struct dwarf_sections *package, uint64_t id)
{
	bool big_endian = package->big_endian;
	struct span bytes = package->bytes[DEBUG_CU_INDEX];
	struct cursor index = cursor_of(bytes.data, bytes.size, big_endian);
	bool is_gnu = cursor_u32(&index) == 2;
	uint64_t columns = cursor_u32(&index), units = cursor_u32(&index),
		 slots = cursor_u32(&index);
	struct span ids = cursor_span(&index, slots, 8), rows = cursor_span(&index, slots, 4);
	struct span headings = cursor_span(&index, columns, 4);
	struct span offsets = cursor_span(&index, units * columns, 4);
	struct span sizes = cursor_span(&index, units * columns, 4);
	uint32_t row = index.overrun ? 0 : find_row(ids, rows, id, big_endian);
	if (!row || row > units)
		return false;

	for (uint64_t column = 0; column < columns; column++) {
		uint32_t heading = cell(headings, column, big_endian);
		struct span *section = NULL;
		if (heading == COLUMN_INFO)
			section = &package->bytes[DEBUG_INFO];
		else if (heading == COLUMN_ABBREV)
			section = &package->bytes[DEBUG_ABBREV];
		else if (heading == COLUMN_STR_OFFSETS)
			section = &package->bytes[DEBUG_STR_OFFSETS];
		else if (heading == COLUMN_RNGLISTS && !is_gnu)
			section = &package->bytes[DEBUG_RNGLISTS];
		uint64_t at = (row - 1) * columns + column;
		if (section)
			*section = part_of(*section, cell(offsets, at, big_endian),
					   cell(sizes, at, big_endian));
	}
	return true;
}

/*
 * All units of a package share its strings, which are too many to copy for each. This gives a unit
 * just its own, and a table of offsets to match.
 */
static void select_strings(struct dwarf_sections *unit, struct buffer *strings,
			   struct buffer *offsets)
{
	struct span all = unit->bytes[DEBUG_STR], table = unit->bytes[DEBUG_STR_OFFSETS];
	struct span info = unit->bytes[DEBUG_INFO];
	struct cursor c = cursor_of(info.data, info.size, unit->big_endian);
	bool is_dwarf64;
	struct cursor header = dwarf_take_unit(&c, &is_dwarf64);
	size_t width = is_dwarf64 ? 8 : 4, header_size = cursor_u16(&header) >= 5 ? 2 * width : 0;

	c = cursor_of(table.data, table.size, unit->big_endian);
	buffer_add_span(offsets, cursor_span(&c, header_size, 1));
	while (c.left >= width) {
		struct span rest = part_of(all, cursor_word(&c, is_dwarf64), UINT64_MAX);
		if (is_dwarf64)
			buffer_add_u64(offsets, strings->size, unit->big_endian);
		else
			buffer_add_u32(offsets, strings->size, unit->big_endian);
		if (rest.size)
			buffer_add(strings, rest.data, strnlen((const char *)rest.data, rest.size));
		buffer_add_byte(strings, 0);
		if (strings->size > all.size)
			return; // the offsets repeat, and the whole is smaller
	}
	unit->bytes[DEBUG_STR] = buffer_span(strings);
	unit->bytes[DEBUG_STR_OFFSETS] = buffer_span(offsets);
}

static struct error *load_file(struct dwarf_sections *sections, const struct elf_image *file)
{
	TRY(dwarf_sections_init(sections, file, DWARF_SPLIT));
	return dwarf_sections_load(sections, DEBUG_ENTRY_SECTIONS | BIT(DEBUG_CU_INDEX));
}

/* This and open_in_file() give neither a unit nor an error if there is no such file. */
static struct error *open_in_package(struct split_units *split, Dwarf_Die *skeleton,
				     Dwarf_CU **unit)
{
	if (!split->sought_package) {
		split->sought_package = true;
		AUTO_FREE char *path = mem_printf("%s.dwp", split->binary->file.path);
		const struct elf_image *file = binary_related_image(split->binary, path, NULL);
		if (file)
			TRY(error_prefix(load_file(&split->package, file), "%s", path));
	}
	struct dwarf_sections parts = split->package;
	if (!select_unit(&parts, id_of(skeleton->cu)))
		return NULL;
	AUTO_BUFFER strings = { 0 };
	AUTO_BUFFER offsets = { 0 };
	select_strings(&parts, &strings, &offsets);
	parts.bytes[DEBUG_TYPES] = (struct span){ 0 }; // they have an index of their own
	return error_prefix(open_unit(split, parts, skeleton, unit), "%s", parts.file->path);
}

static struct error *open_in_file(struct split_units *split, Dwarf_Die *skeleton,
				  const char *folder, const char *name, Dwarf_CU **unit)
{
	AUTO_FREE char *path = *name == '/' ? mem_strdup(name) : mem_printf("%s/%s", folder, name);
	const struct elf_image *file = binary_related_image(split->binary, path, NULL);
	if (!file)
		return NULL;
	CLEANUP(dwarf_sections_deinit) struct dwarf_sections sections;
	struct error *err = load_file(&sections, file);
	return error_prefix(err ?: open_unit(split, sections, skeleton, unit), "%s", file->path);
}

struct error *split_units_open(struct split_units *split, Dwarf_Die *skeleton, Dwarf_CU **unit)
{
	const char *name =
		die_text(skeleton, DW_AT_dwo_name) ?: die_text(skeleton, DW_AT_GNU_dwo_name);
	if (!name)
		return NULL;
	// The whole build may have been moved, or its .dwo files put beside the binary.
	const char *binary = split->binary->file.path, *slash = strrchr(binary, '/');
	AUTO_FREE char *beside = mem_printf("%.*s", slash ? (int)(slash - binary) : 0, binary);
	const struct {
		const char *folder, *name;
	} places[] = { { die_text(skeleton, DW_AT_comp_dir) ?: ".", name },
		       { beside, name },
		       { beside, basename(name) } };

	Dwarf_CU *found = NULL;
	struct error *err = open_in_package(split, skeleton, &found);
	for (size_t i = 0; !found && i < ARRAY_SIZE(places); i++)
		err = error_first(err, open_in_file(split, skeleton, places[i].folder,
						    places[i].name, &found));
	if (!found)
		return err
			       ?: error_new(ERR_SYSTEM,
					    "its split DWARF file %s is missing or unreadable",
					    name);
	error_destroy(err);
	*unit = found;
	return NULL;
}

void split_units_deinit(struct split_units *split)
{
	vector_for_each(view, &split->views)
		dwarf_view_deinit(view);
	vector_deinit(&split->views);
	dwarf_sections_deinit(&split->package);
}
