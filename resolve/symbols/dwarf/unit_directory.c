#include "resolve/symbols/dwarf/unit_directory.h"

#include "resolve/symbols/elf_section.h"

static uint64_t lowest_code_address(Elf *elf)
{
	uint64_t lowest = UINT64_MAX;
	for (struct elf_section section = { 0 }; elf_section_next(elf, &section);)
		if (elf_section_is_code(&section.header))
			lowest = MIN(lowest, section.header.sh_addr);
	return lowest == UINT64_MAX ? 1 : lowest;
}

static uint32_t add_unit(struct unit_directory *directory, Dwarf_Off offset)
{
	uint32_t *number = hash_map_slot(&directory->numbers, offset, 0);
	if (!*number) {
		vector_push(&directory->offsets, offset);
		*number = directory->offsets.count;
	}
	return *number;
}

/* libdw reads this table only with .debug_info at hand, which may have to be inflated first. */
static void list_unit(struct unit_directory *directory, struct cursor *section)
{
	const uint8_t *start = section->at;
	bool is_dwarf64;
	struct cursor c = dwarf_take_unit(section, &is_dwarf64);
	unsigned version = cursor_u16(&c);
	Dwarf_Off offset = cursor_word(&c, is_dwarf64);
	size_t address_size = cursor_u8(&c), segment_size = cursor_u8(&c);
	if (c.overrun || version != 2 || segment_size || (address_size != 4 && address_size != 8))
		return;
	cursor_bytes(&c, -(size_t)(c.at - start) % (2 * address_size));
	uint32_t number = add_unit(directory, offset);
	while (c.left >= 2 * address_size) {
		uint64_t address = cursor_word(&c, address_size == 8);
		uint64_t size = cursor_word(&c, address_size == 8);
		if (address >= directory->code_start)
			range_map_add(&directory->listed, address, address + size, number);
	}
}

void unit_directory_init(struct unit_directory *directory, struct dwarf_sections *sections)
{
	*directory = (struct unit_directory){ sections, lowest_code_address(sections->elf) };
	directory->error = dwarf_sections_load(sections, BIT(DEBUG_ARANGES));
	struct span bytes = sections->bytes[DEBUG_ARANGES];
	for (struct cursor c = cursor_of(bytes.data, bytes.size, sections->big_endian); c.left;)
		list_unit(directory, &c);
	range_map_finish(&directory->listed);
}

void unit_directory_deinit(struct unit_directory *directory)
{
	error_destroy(directory->error);
	vector_deinit(&directory->offsets);
	hash_map_deinit(&directory->numbers);
	range_map_deinit(&directory->listed);
	range_map_deinit(&directory->unlisted);
}

/* clang lists nothing in .debug_aranges, and its units may be linked with others that do. */
static struct error *find_unlisted(struct unit_directory *directory)
{
	directory->sought_unlisted = true;
	CLEANUP(dwarf_view_deinit) struct dwarf_view view;
	TRY(dwarf_sections_view(directory->sections, &view));
	struct unit_set limits = { directory->code_start };
	struct range_map *unlisted = &directory->unlisted;
	Dwarf_Die die;
	size_t header_size;
	struct error *err = NULL;
	for (Dwarf_Off offset = 0, next;; offset = next) {
		int status = dwarf_next_unit(view.dwarf, offset, &next, &header_size, NULL, NULL,
					     NULL, NULL, NULL, NULL);
		if (status < 0)
			err = error_first(err, dwarf_unit_error(offset));
		if (status)
			break;
		if (hash_map_get(&directory->numbers, offset, 0))
			continue;
		if (!dwarf_offdie(view.dwarf, offset + header_size, &die) ||
		    dwarf_tag(&die) == DW_TAG_invalid) {
			err = err ?: dwarf_unit_error(offset);
			continue;
		}
		size_t before = unlisted->ranges.count;
		unit_set_add_ranges(&limits, &die, 0, unlisted, directory->offsets.count + 1);
		if (unlisted->ranges.count > before)
			add_unit(directory, offset);
	}
	range_map_finish(unlisted);
	if (!err && limits.range_error)
		return error_new(ERR_CORRUPT, "a unit's address ranges: %s", limits.range_error);
	return err;
}

uint32_t unit_directory_find(struct unit_directory *directory, uint64_t elf_vaddr)
{
	uint32_t number = range_map_find(&directory->listed, elf_vaddr);
	if (!number && !directory->sought_unlisted)
		directory->error = error_first(directory->error, find_unlisted(directory));
	return number ?: range_map_find(&directory->unlisted, elf_vaddr);
}
