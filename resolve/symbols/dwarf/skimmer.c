#include "resolve/symbols/dwarf/skimmer.h"

#include <gelf.h>

enum {
	MAX_ATTRIBUTES = 128
};

enum field {
	FIELD_NONE, // the entry ends
	FIELD_NUMBER,
	FIELD_BLOCK,
	FIELD_SIBLING,
	FIELD_STRING,
	FIELD_BLOCK1,
	FIELD_BLOCK2,
	FIELD_BLOCK4,
	FIELD_INDIRECT,
	FIELD_UNKNOWN,
};

static struct skim_step step_of(const struct skimmer *skimmer, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return (struct skim_step){ 0 };
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
		return (struct skim_step){ 1 };
	case DW_FORM_data2:
	case DW_FORM_ref2:
		return (struct skim_step){ 2 };
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
		return (struct skim_step){ 4 };
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return (struct skim_step){ 8 };
	case DW_FORM_data16:
		return (struct skim_step){ 16 };
	case DW_FORM_strx1 ... DW_FORM_strx4:
		return (struct skim_step){ form - DW_FORM_strx1 + 1 };
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
		return (struct skim_step){ form - DW_FORM_addrx1 + 1 };
	case DW_FORM_addr:
		return (struct skim_step){ skimmer->address_size };
	case DW_FORM_ref_addr:
		return (struct skim_step){ skimmer->reference_size };
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return (struct skim_step){ skimmer->offset_size };
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return (struct skim_step){ .field = FIELD_NUMBER };
	case DW_FORM_block:
	case DW_FORM_exprloc:
		return (struct skim_step){ .field = FIELD_BLOCK };
	case DW_FORM_string:
		return (struct skim_step){ .field = FIELD_STRING };
	case DW_FORM_block1:
		return (struct skim_step){ .field = FIELD_BLOCK1 };
	case DW_FORM_block2:
		return (struct skim_step){ .field = FIELD_BLOCK2 };
	case DW_FORM_block4:
		return (struct skim_step){ .field = FIELD_BLOCK4 };
	case DW_FORM_indirect:
		return (struct skim_step){ .field = FIELD_INDIRECT };
	default:
		return (struct skim_step){ .field = FIELD_UNKNOWN };
	}
}

/* Its tag is 0 if the entry's abbreviation is unknown, or is longer than any real one. */
static struct entry_layout plan_layout(struct skimmer *skimmer, const uint8_t *entry)
{
	Dwarf_Die die = die_at(skimmer->unit, entry);
	int tag = dwarf_tag(&die);
	if (tag == DW_TAG_invalid)
		return (struct entry_layout){ 0 };
	struct entry_layout layout = { skimmer->steps.count, tag, dwarf_haschildren(&die) };
	struct skim_step step = { 0 };
	unsigned name, form;
	for (size_t i = 0; !dwarf_getabbrevattr(die.abbrev, i, &name, &form, NULL); i++) {
		if (i == MAX_ATTRIBUTES)
			return (struct entry_layout){ 0 };
		layout.has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
		struct skim_step part = name == DW_AT_sibling && form == DW_FORM_ref4
						? (struct skim_step){ .field = FIELD_SIBLING }
						: step_of(skimmer, form);
		step = (struct skim_step){ step.fixed_size + part.fixed_size, part.field };
		if (step.field) {
			vector_push(&skimmer->steps, step);
			step = (struct skim_step){ 0 };
		}
	}
	vector_push(&skimmer->steps, step);
	return layout;
}

static __attribute__((noinline)) struct entry_layout
find_layout(struct skimmer *skimmer, uint64_t code, const uint8_t *entry)
{
	if (code < ARRAY_SIZE(skimmer->common))
		return skimmer->common[code] = plan_layout(skimmer, entry);
	uint32_t *id = hash_map_slot(&skimmer->rare_ids, code, 0);
	if (!*id) {
		vector_push(&skimmer->rare, plan_layout(skimmer, entry));
		*id = skimmer->rare.count;
	}
	return skimmer->rare.items[*id - 1];
}

/* A signed or a wide number may have more bits than cursor_varint() takes. */
static inline void skip_number(struct cursor *c)
{
	while (cursor_u8(c) & 0x80)
		continue;
}

static __attribute__((noinline)) struct cursor skip_rare_field(const struct skimmer *skimmer,
							       struct cursor c, enum field field)
{
	while (field == FIELD_INDIRECT) {
		struct skim_step step = step_of(skimmer, cursor_varint(&c));
		cursor_bytes(&c, step.fixed_size);
		field = step.field;
	}
	if (field == FIELD_STRING)
		cursor_string(&c);
	else if (field == FIELD_NUMBER)
		skip_number(&c);
	else if (field == FIELD_UNKNOWN)
		cursor_fail(&c);
	else if (field)
		cursor_bytes(&c, field == FIELD_BLOCK	 ? cursor_varint(&c)
				 : field == FIELD_BLOCK1 ? cursor_u8(&c)
				 : field == FIELD_BLOCK2 ? cursor_u16(&c)
							 : cursor_u32(&c));
	return c;
}

/* Takes an entry. Its tag is 0 if it ends a list of children, and if the cursor fails. */
static inline struct entry_layout take_entry(struct skimmer *skimmer, struct cursor *c,
					     uint32_t *sibling)
{
	const uint8_t *entry = c->at;
	uint64_t code = cursor_varint(c);
	struct entry_layout layout = { 0 };
	*sibling = 0;
	if (!code)
		return layout;
	if (code < ARRAY_SIZE(skimmer->common))
		layout = skimmer->common[code];
	if (unlikely(!layout.tag) && !(layout = find_layout(skimmer, code, entry)).tag) {
		cursor_fail(c);
		return layout;
	}
	for (const struct skim_step *step = &skimmer->steps.items[layout.first_step];; step++) {
		cursor_bytes(c, step->fixed_size);
		if (!step->field)
			return layout;
		if (step->field == FIELD_SIBLING)
			*sibling = cursor_u32(c);
		else if (step->field == FIELD_NUMBER)
			skip_number(c);
		else if (step->field == FIELD_BLOCK)
			cursor_bytes(c, cursor_varint(c));
		else
			*c = skip_rare_field(skimmer, *c, step->field);
	}
}

static inline size_t offset_of(const struct skimmer *skimmer, const struct cursor *c)
{
	return c->at - skimmer->bytes.data;
}

/* Goes to an entry's sibling, if the entry says where that is. */
static inline bool jump(const struct skimmer *skimmer, struct cursor *c, uint32_t sibling)
{
	size_t here = offset_of(skimmer, c);
	if (sibling <= here)
		return false;
	cursor_bytes(c, sibling - here);
	return true;
}

bool die_walk_can_jump(const struct die_walk *walk)
{
	return walk->layout.has_children && walk->sibling > offset_of(walk->skimmer, &walk->rest);
}

struct die_walk die_walk_start(struct skimmer *skimmer, Dwarf_Die root)
{
	struct die_walk walk = { root, .skimmer = skimmer };
	walk.rest = cursor_of(skimmer->bytes.data, skimmer->bytes.size, skimmer->big_endian);
	cursor_bytes(&walk.rest, (uintptr_t)root.addr - (uintptr_t)skimmer->bytes.data);
	walk.layout = take_entry(skimmer, &walk.rest, &walk.sibling);
	// What was jumped over is all that is read, even if its list of children has no end.
	if (die_walk_can_jump(&walk))
		walk.rest.left = MIN(walk.rest.left, walk.sibling - offset_of(skimmer, &walk.rest));
	return walk;
}

bool die_walk_next(struct die_walk *walk, bool descend)
{
	struct skimmer *skimmer = walk->skimmer;
	struct cursor c = walk->rest;
	struct entry_layout layout = walk->layout;
	uint32_t sibling = walk->sibling;
	const uint8_t *entry = NULL;
	size_t depth = walk->depth, deepest = depth + descend;
	do {
		if (layout.has_children && (depth < deepest || !jump(skimmer, &c, sibling)))
			depth++;
		do {
			if (!depth || c.overrun) {
				// A list of children may end with its unit, but an entry may not.
				skimmer->is_malformed |=
					c.overrun && entry != walk->rest.at + walk->rest.left;
				return false;
			}
			entry = c.at;
			layout = take_entry(skimmer, &c, &sibling);
			depth -= !layout.tag;
		} while (!layout.tag || c.overrun);
	} while (depth > deepest);

	*walk = (struct die_walk){
		die_at(skimmer->unit, entry), depth, layout, skimmer, c, sibling
	};
	return true;
}

bool skimmer_init(struct skimmer *skimmer, Dwarf_CU *unit, Dwarf_Die *root)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(unit);
	Dwarf_Half version;
	Dwarf_Off end;
	Dwarf_Die last_byte;
	GElf_Ehdr header;
	*skimmer = (struct skimmer){ unit, .is_malformed = true };
	if (!dwarf_cu_die(unit, root, &version, NULL, &skimmer->address_size, &skimmer->offset_size,
			  NULL, NULL) ||
	    !gelf_getehdr(dwarf_getelf(dwarf), &header))
		return false;
	Dwarf_Off header_size = dwarf_cuoffset(root), start = dwarf_dieoffset(root) - header_size;
	// Asking for a signature selects .debug_types, where DWARF 4 has its type units.
	bool in_types = version < 5 && dwarf_tag(root) == DW_TAG_type_unit;
	// Only the second call holds the unit's length against its section's.
	if (dwarf_next_unit(dwarf, start, &end, NULL, NULL, NULL, NULL, NULL,
			    in_types ? &(uint64_t){ 0 } : NULL, NULL) ||
	    !(in_types ? dwarf_offdie_types : dwarf_offdie)(dwarf, end - 1, &last_byte) ||
	    last_byte.cu != unit)
		return false;
	skimmer->bytes = (struct span){ (const uint8_t *)root->addr - header_size, end - start };
	skimmer->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	skimmer->reference_size = version == 2 ? skimmer->address_size : skimmer->offset_size;
	skimmer->is_malformed = false;
	return true;
}

void skimmer_deinit(struct skimmer *skimmer)
{
	hash_map_deinit(&skimmer->rare_ids);
	vector_deinit(&skimmer->rare);
	vector_deinit(&skimmer->steps);
}
