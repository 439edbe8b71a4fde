#include "resolve/symbols/dwarf/split_units.h"

#include "base/cursor.h"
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

/* Addresses stay in the skeleton's file, so the view takes those sections from there. */
static Dwarf_CU *open_unit(struct split_units *split, struct dwarf_sections sections,
			   Dwarf_Die *skeleton)
{
	const struct span *linked = split->skeletons->bytes;
	uint64_t addresses =
		die_number(skeleton, DW_AT_addr_base, die_number(skeleton, DW_AT_GNU_addr_base, 0));
	uint64_t ranges = die_number(skeleton, DW_AT_GNU_ranges_base, 0);
	sections.bytes[DEBUG_ADDR] = part_of(linked[DEBUG_ADDR], addresses, UINT64_MAX);
	sections.bytes[DEBUG_RANGES] = part_of(linked[DEBUG_RANGES], ranges, UINT64_MAX);

	struct dwarf_view view;
	Dwarf_CU *unit = NULL;
	uint8_t type;
	bool is_open = dwarf_view_init(&view, &sections);
	while (is_open && !dwarf_get_units(view.dwarf, unit, &unit, NULL, &type, NULL, NULL)) {
		if (type == DW_UT_split_compile && id_of(unit) == id_of(skeleton->cu)) {
			vector_push(&split->views, view);
			return unit;
		}
	}
	dwarf_view_deinit(&view);
	return NULL;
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

static Dwarf_CU *open_in_package(struct split_units *split, Dwarf_Die *skeleton)
{
	if (!split->sought_package) {
		split->sought_package = true;
		AUTO_FREE char *path = mem_printf("%s.dwp", split->binary->file.path);
		dwarf_sections_init(&split->package,
				    binary_related_image(split->binary, path, NULL),
				    DEBUG_ENTRY_SECTIONS);
	}
	struct dwarf_sections parts = split->package;
	return select_unit(&parts, id_of(skeleton->cu)) ? open_unit(split, parts, skeleton) : NULL;
}

static Dwarf_CU *open_in_file(struct split_units *split, Dwarf_Die *skeleton, const char *folder,
			      int folder_size, const char *name)
{
	AUTO_FREE char *path =
		*name == '/' ? mem_strdup(name) : mem_printf("%.*s/%s", folder_size, folder, name);
	struct dwarf_sections sections;
	if (!dwarf_sections_init(&sections, binary_related_image(split->binary, path, NULL),
				 DEBUG_ENTRY_SECTIONS))
		return NULL;
	vector_push(&split->files, sections);
	return open_unit(split, sections, skeleton);
}

Dwarf_CU *split_units_open(struct split_units *split, Dwarf_Die *skeleton)
{
	const char *name =
		die_text(skeleton, DW_AT_dwo_name) ?: die_text(skeleton, DW_AT_GNU_dwo_name);
	if (!name)
		return NULL;
	Dwarf_CU *unit = open_in_package(split, skeleton);
	const char *folder = die_text(skeleton, DW_AT_comp_dir) ?: ".";
	if (!unit)
		unit = open_in_file(split, skeleton, folder, MAX_NAME_SIZE, name);

	// The whole build may have been moved, or its .dwo files put beside the binary.
	const char *binary = split->binary->file.path, *slash = strrchr(binary, '/');
	if (!unit && slash)
		unit = open_in_file(split, skeleton, binary, slash - binary, name);
	if (!unit && slash && basename(name) != name)
		unit = open_in_file(split, skeleton, binary, slash - binary, basename(name));
	return unit;
}

void split_units_deinit(struct split_units *split)
{
	vector_for_each(view, &split->views)
		dwarf_view_deinit(view);
	vector_deinit(&split->views);
	vector_for_each(file, &split->files)
		dwarf_sections_deinit(file);
	vector_deinit(&split->files);
	dwarf_sections_deinit(&split->package);
}
