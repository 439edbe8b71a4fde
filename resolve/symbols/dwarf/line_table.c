#include "resolve/symbols/dwarf/line_table.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "base/text.h"

enum {
	BYTES_BETWEEN_MARKS = 128
};

struct line_reader {
	struct line_table *table;
	const struct dwarf_sections *sections;
	bool is_dwarf64;
};

static const struct line_row initial_state = { .file = 1, .line = 1 };

static inline int64_t sign_extend(uint64_t value, size_t bits)
{
	return bits - 1 < 63 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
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
			cursor_word(c, reader->is_dwarf64));
	else if (form == DW_FORM_udata)
		value.folder = cursor_varint(c);
	else if (form == DW_FORM_data1 || form == DW_FORM_data2)
		value.folder = form == DW_FORM_data1 ? cursor_u8(c) : cursor_u16(c);
	else if (form == DW_FORM_data4 || form == DW_FORM_data8)
		value.folder = form == DW_FORM_data4 ? cursor_u32(c) : cursor_u64(c);
	else if (form == DW_FORM_data16)
		value.md5 = cursor_bytes(c, 16);
	else if (form == DW_FORM_block)
		cursor_bytes(c, cursor_varint(c));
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
			else if (fields[i].content == DW_LNCT_MD5)
				entry.md5 = value.md5;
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
	struct line_coding *coding = &reader->table->coding;
	unsigned version = cursor_u16(unit);
	cursor_bytes(unit, version >= 5 ? 2 : 0); // the sizes of addresses and segments
	struct cursor header = cursor_slice(unit, cursor_word(unit, reader->is_dwarf64));
	coding->instruction_size = cursor_u8(&header);
	cursor_bytes(&header, version >= 4 ? 2 : 1); // operations in an instruction, and is_stmt
	coding->line_base = cursor_u8(&header);
	coding->line_range = cursor_u8(&header);
	coding->first_special = cursor_u8(&header);
	coding->operand_counts = cursor_bytes(&header, (uint64_t)coding->first_special - 1);
	if (header.overrun || version < 2 || version > 5 || !coding->line_range)
		return false;
	coding->range_inverse = (1 << 16) / coding->line_range + 1;
	if (version >= 5) {
		read_described_list(reader, &header, false);
		read_described_list(reader, &header, true);
	} else {
		read_plain_lists(reader->table, &header);
	}
	return !header.overrun;
}

enum line_event {
	LINE_ROW,
	LINE_SEQUENCE_END,
	LINE_PROGRAM_END,
};

/* The whole instructions that a special opcode advances by. It is exact for all bytes. */
static inline unsigned special_advance(const struct line_coding *coding, uint8_t step)
{
	return step * coding->range_inverse >> 16;
}

/* Tests in order of frequency are predicted better than a switch's one jump. */
static inline __attribute__((always_inline)) enum line_event
run_to_row(const struct line_coding *coding, struct cursor *program, struct line_row *state)
{
	while (program->left) {
		uint8_t opcode = cursor_u8(program);
		if (opcode >= coding->first_special) {
			uint8_t step = opcode - coding->first_special;
			unsigned advance = special_advance(coding, step);
			state->address += (uint64_t)advance * coding->instruction_size;
			state->line += coding->line_base + step - advance * coding->line_range;
			return LINE_ROW;
		}
		if (BIT(opcode & 63) & (BIT(DW_LNS_advance_pc) | BIT(DW_LNS_advance_line) |
					BIT(DW_LNS_set_file) | BIT(DW_LNS_set_column)) &&
		    opcode < 64) {
			size_t before = program->left;
			uint64_t operand = cursor_varint(program);
			uint32_t lines = sign_extend(operand, (before - program->left) * 7);
			state->address += opcode == DW_LNS_advance_pc
						  ? operand * coding->instruction_size
						  : 0;
			state->line += opcode == DW_LNS_advance_line ? lines : 0;
			state->file = opcode == DW_LNS_set_file ? operand : state->file;
		} else if (opcode == DW_LNS_copy) {
			return LINE_ROW;
		} else if (opcode == DW_LNS_const_add_pc) {
			state->address +=
				(uint64_t)special_advance(coding, 255 - coding->first_special) *
				coding->instruction_size;
		} else if (opcode == DW_LNS_fixed_advance_pc) {
			state->address += cursor_u16(program);
		} else if (opcode) {
			for (unsigned i = 0; i < coding->operand_counts[opcode - 1]; i++)
				cursor_varint(program);
		} else {
			struct cursor operation = cursor_slice(program, cursor_varint(program));
			opcode = cursor_u8(&operation);
			if (opcode == DW_LNE_end_sequence)
				return LINE_SEQUENCE_END;
			if (opcode == DW_LNE_set_address)
				state->address = cursor_word(&operation, operation.left == 8);
		}
	}
	return LINE_PROGRAM_END;
}

static void end_sequence(struct line_table *table, uint64_t end, uint64_t code_start)
{
	size_t first = table->sequence_ends.count ? *vector_last(&table->sequence_ends) : 0;
	uint64_t start = table->marks.count > first ? table->marks.items[first].row.address : end;
	if (start < code_start || start >= end) {
		table->marks.count = first;
		return;
	}
	vector_push(&table->sequence_ends, table->marks.count);
	range_map_add(&table->sequences, start, end, table->sequence_ends.count);
}

/* False if the program ends within an instruction. */
static bool mark_program(struct line_table *table, uint64_t code_start)
{
	const struct line_coding coding = table->coding;
	struct cursor program = table->program;
	struct line_row state = initial_state;
	size_t marked_left = SIZE_MAX;
	for (enum line_event event;
	     (event = run_to_row(&coding, &program, &state)) != LINE_PROGRAM_END;) {
		if (unlikely(event == LINE_SEQUENCE_END)) {
			end_sequence(table, state.address, code_start);
			state = initial_state;
			marked_left = SIZE_MAX;
		} else if (unlikely(marked_left - program.left >= BYTES_BETWEEN_MARKS)) {
			marked_left = program.left;
			vector_push(&table->marks, (struct line_mark){ state, marked_left });
		}
	}
	range_map_finish(&table->sequences);
	return !program.overrun;
}

bool line_table_read(struct line_table *table, const struct dwarf_sections *sections,
		     uint64_t offset, const char *compilation_folder, uint64_t code_start)
{
	struct line_reader reader = { table, sections };
	struct span bytes = sections->bytes[DEBUG_LINE];
	struct cursor section = cursor_of(bytes.data, bytes.size, sections->big_endian);
	cursor_bytes(&section, offset);
	table->program = dwarf_take_unit(&section, &reader.is_dwarf64);
	table->compilation_folder = compilation_folder;
	return read_header(&reader, &table->program) && mark_program(table, code_start);
}

bool line_table_find(const struct line_table *table, uint64_t address, struct line_row *row)
{
	uint32_t id = range_map_find(&table->sequences, address);
	if (!id)
		return false;
	size_t first = id > 1 ? table->sequence_ends.items[id - 2] : 0;
	const struct line_mark *marks = table->marks.items + first;
	size_t count = table->sequence_ends.items[id - 1] - first;
	size_t below = BISECT(marks, count, mark, mark->row.address <= address);
	if (!below)
		return false;

	// Of the rows for one address, the last counts. All before the next mark are near this one.
	const struct line_mark *mark = &marks[below - 1];
	struct cursor program = table->program;
	cursor_bytes(&program, program.left - mark->left);
	program.left = MIN(program.left, BYTES_BETWEEN_MARKS);
	struct line_row state = *row = mark->row;
	while (run_to_row(&table->coding, &program, &state) == LINE_ROW && state.address <= address)
		*row = state;
	return true;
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

/* A table has the field for all its files or none, so zeros stand for one that is not known. */
static bool has_md5(const struct line_file *file)
{
	return file->md5 && (load_u64(file->md5, false) || load_u64(file->md5 + 8, false));
}

const uint8_t *line_tables_find_md5(const struct dwarf_sections *sections, const char *path)
{
	struct span bytes = sections->bytes[DEBUG_LINE];
	struct cursor section = cursor_of(bytes.data, bytes.size, sections->big_endian);
	CLEANUP(string_pool_deinit) struct string_pool paths = { 0 };
	while (section.left && !section.overrun) {
		CLEANUP(line_table_deinit) struct line_table table = { 0 };
		struct line_reader reader = { &table, sections };
		struct cursor unit = dwarf_take_unit(&section, &reader.is_dwarf64);
		if (!read_header(&reader, &unit) || !table.folders.count)
			continue;
		table.compilation_folder = table.folders.items[0];
		for (size_t i = 0; i < table.files.count; i++)
			if (has_md5(&table.files.items[i]) &&
			    !strcmp(line_table_path(&table, i, &paths) ?: "", path))
				return table.files.items[i].md5;
	}
	return NULL;
}

void line_table_deinit(struct line_table *table)
{
	vector_deinit(&table->folders);
	vector_deinit(&table->files);
	vector_deinit(&table->marks);
	vector_deinit(&table->sequence_ends);
	range_map_deinit(&table->sequences);
}
