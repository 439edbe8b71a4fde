#include "resolve/symbols/dwarf/line_table.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "base/text.h"

struct line_reader {
	struct line_table *table;
	const struct dwarf_sections *sections;
	uint64_t code_start;

	bool is_dwarf64;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	const uint8_t *operand_counts; // by opcode - 1

	struct line_row state;
	size_t sequence_start; // in the table's rows
};

static const struct line_row initial_state = { .file = 1, .line = 1 };

static uint64_t take_offset(const struct line_reader *reader, struct cursor *c)
{
	return reader->is_dwarf64 ? cursor_u64(c) : cursor_u32(c);
}

static int64_t take_signed(struct cursor *c)
{
	size_t before = c->left;
	uint64_t value = cursor_varint(c);
	size_t bits = (before - c->left) * 7;
	return bits && bits < 64 && value >> (bits - 1) ? value - BIT(bits) : value;
}

static const char *string_at(struct span strings, uint64_t offset)
{
	return offset < strings.size ? (const char *)strings.data + offset : NULL;
}

/* Takes a field of a folder or a file, which is text or a number. */
static struct line_file take_field(const struct line_reader *reader, struct cursor *c,
				   uint64_t form)
{
	struct line_file value = { 0 };
	if (form == DW_FORM_string)
		value.name = cursor_string(c);
	else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
		value.name = string_at(
			reader->sections->bytes[form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR],
			take_offset(reader, c));
	else if (form == DW_FORM_udata)
		value.folder = cursor_varint(c);
	else if (form == DW_FORM_data1 || form == DW_FORM_data2)
		value.folder = form == DW_FORM_data1 ? cursor_u8(c) : cursor_u16(c);
	else if (form == DW_FORM_data4 || form == DW_FORM_data8)
		value.folder = form == DW_FORM_data4 ? cursor_u32(c) : cursor_u64(c);
	else if (form == DW_FORM_data16 || form == DW_FORM_block)
		cursor_bytes(c, form == DW_FORM_data16 ? 16 : cursor_varint(c));
	else
		cursor_fail(c);
	return value;
}

/* From DWARF 5 on, a list of folders or files starts with the layout of its entries. */
static void read_described_list(struct line_reader *reader, struct cursor *c, bool of_files)
{
	struct {
		uint64_t content, form;
	} fields[UINT8_MAX];
	unsigned field_count = cursor_u8(c);
	for (unsigned i = 0; i < field_count; i++) {
		fields[i].content = cursor_varint(c);
		fields[i].form = cursor_varint(c);
	}
	for (uint64_t left = cursor_varint(c); left && field_count && !c->overrun; left--) {
		struct line_file entry = { 0 };
		for (unsigned i = 0; i < field_count; i++) {
			struct line_file value = take_field(reader, c, fields[i].form);
			if (fields[i].content == DW_LNCT_path)
				entry.name = value.name;
			else if (fields[i].content == DW_LNCT_directory_index)
				entry.folder = value.folder;
		}
		if (of_files)
			vector_push(&reader->table->files, entry);
		else
			vector_push(&reader->table->folders, entry.name);
	}
}

/* Before DWARF 5, folder 0 is the compilation's and there is no file 0. */
static void read_plain_lists(struct line_table *table, struct cursor *c)
{
	vector_push(&table->folders, table->compilation_folder);
	for (const char *name; *(name = cursor_string(c));)
		vector_push(&table->folders, name);
	vector_push(&table->files, (struct line_file){ 0 });
	for (const char *name; *(name = cursor_string(c));) {
		vector_push(&table->files, (struct line_file){ name, cursor_varint(c) });
		cursor_varint(c); // time
		cursor_varint(c); // size
	}
}

static bool read_header(struct line_reader *reader, struct cursor *unit)
{
	unsigned version = cursor_u16(unit);
	cursor_bytes(unit, version >= 5 ? 2 : 0); // the sizes of addresses and segments
	struct cursor header = cursor_slice(unit, take_offset(reader, unit));
	reader->instruction_size = cursor_u8(&header);
	cursor_bytes(&header, version >= 4 ? 2 : 1); // operations in an instruction, and is_stmt
	reader->line_base = cursor_u8(&header);
	reader->line_range = cursor_u8(&header);
	reader->first_special = cursor_u8(&header);
	reader->operand_counts = cursor_bytes(&header, (uint64_t)reader->first_special - 1);
	if (header.overrun || version < 2 || version > 5 || !reader->line_range)
		return false;
	if (version >= 5) {
		read_described_list(reader, &header, false);
		read_described_list(reader, &header, true);
	} else {
		read_plain_lists(reader->table, &header);
	}
	return !header.overrun;
}

/* Only the last row of an address counts, and one that repeats the line before it adds nothing. */
static inline void add_row(struct line_reader *reader)
{
	struct line_table *table = reader->table;
	if (table->rows.count > reader->sequence_start) {
		const struct line_row *last = vector_last(&table->rows);
		if (last->line == reader->state.line && last->file == reader->state.file)
			return;
		table->rows.count -= last->address == reader->state.address;
	}
	vector_push(&table->rows, reader->state);
}

static void end_sequence(struct line_reader *reader)
{
	struct line_table *table = reader->table;
	if (table->rows.count > reader->sequence_start) {
		uint64_t start = table->rows.items[reader->sequence_start].address;
		if (start >= reader->code_start && start < reader->state.address) {
			vector_push(&table->sequence_ends, table->rows.count);
			range_map_add(&table->sequences, start, reader->state.address,
				      table->sequence_ends.count);
			reader->sequence_start = table->rows.count;
		}
	}
	table->rows.count = reader->sequence_start;
	reader->state = initial_state;
}

static void run_extended(struct line_reader *reader, struct cursor operation)
{
	uint8_t opcode = cursor_u8(&operation);
	if (opcode == DW_LNE_end_sequence)
		end_sequence(reader);
	else if (opcode == DW_LNE_set_address)
		reader->state.address =
			operation.left == 8 ? cursor_u64(&operation) : cursor_u32(&operation);
}

static void run_program(struct line_reader *reader, struct cursor program)
{
	struct line_row *state = &reader->state;
	while (program.left) {
		uint8_t opcode = cursor_u8(&program);
		if (opcode >= reader->first_special) {
			uint8_t step = opcode - reader->first_special;
			state->address += step / reader->line_range * reader->instruction_size;
			state->line += reader->line_base + step % reader->line_range;
			add_row(reader);
			continue;
		}
		switch (opcode) {
		case 0:
			run_extended(reader, cursor_slice(&program, cursor_varint(&program)));
			break;
		case DW_LNS_copy:
			add_row(reader);
			break;
		case DW_LNS_advance_pc:
			state->address += cursor_varint(&program) * reader->instruction_size;
			break;
		case DW_LNS_advance_line:
			state->line += (uint32_t)take_signed(&program);
			break;
		case DW_LNS_set_file:
			state->file = cursor_varint(&program);
			break;
		case DW_LNS_const_add_pc:
			state->address += (255 - reader->first_special) / reader->line_range *
					  reader->instruction_size;
			break;
		case DW_LNS_fixed_advance_pc:
			state->address += cursor_u16(&program);
			break;
		default:
			for (unsigned i = 0; i < reader->operand_counts[opcode - 1]; i++)
				cursor_varint(&program);
		}
	}
}

void line_table_read(struct line_table *table, const struct dwarf_sections *sections,
		     uint64_t offset, const char *compilation_folder, uint64_t code_start)
{
	struct line_reader reader = { table, sections, code_start, .state = initial_state };
	struct span bytes = sections->bytes[DEBUG_LINE];
	struct cursor section = cursor_of(bytes.data, bytes.size, sections->big_endian);
	cursor_bytes(&section, offset);
	uint32_t size = cursor_u32(&section);
	reader.is_dwarf64 = size == UINT32_MAX;
	struct cursor unit =
		cursor_slice(&section, reader.is_dwarf64 ? cursor_u64(&section) : size);

	table->compilation_folder = compilation_folder;
	if (read_header(&reader, &unit))
		run_program(&reader, unit);
	range_map_finish(&table->sequences);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
	uint32_t id = range_map_find(&table->sequences, address);
	if (!id)
		return NULL;
	size_t start = id > 1 ? table->sequence_ends.items[id - 2] : 0;
	const struct line_row *rows = table->rows.items + start;
	size_t below = BISECT(rows, table->sequence_ends.items[id - 1] - start, row,
			      row->address <= address);
	return below ? &rows[below - 1] : NULL;
}

static void descend(struct buffer *path, const char *part)
{
	if (!part || !*part || (path->size && !strcmp(part, ".")))
		return;
	if (*part == '/')
		path->size = 0;
	if (path->size && text_starts_with(part, "./"))
		part += 2;
	if (path->size && path->data[path->size - 1] != '/')
		buffer_add_byte(path, '/');
	buffer_add(path, part, strnlen(part, MAX_NAME_SIZE));
}

const char *line_table_path(struct line_table *table, uint64_t file, struct string_pool *paths)
{
	struct line_file *entry = file < table->files.count ? &table->files.items[file] : NULL;
	if (!entry || !entry->name || entry->path)
		return entry ? entry->path : NULL;
	AUTO_BUFFER path = { 0 };
	if (entry->folder)
		descend(&path, table->compilation_folder);
	if (entry->folder < table->folders.count)
		descend(&path, table->folders.items[entry->folder]);
	descend(&path, entry->name);
	path.size = MIN(path.size, MAX_NAME_SIZE);
	entry->path = string_pool_intern(paths, buffer_text(&path));
	return entry->path;
}

void line_table_deinit(struct line_table *table)
{
	vector_deinit(&table->folders);
	vector_deinit(&table->files);
	vector_deinit(&table->rows);
	vector_deinit(&table->sequence_ends);
	range_map_deinit(&table->sequences);
}
