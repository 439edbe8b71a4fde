#include "convert/outputs/firefox_tables.h"

#include "convert/code_kind.h"
#include "profile/model/call_tree.h"

#define NULL_CELL INT32_MIN

/* The format stores its tables by column. A cell is an index, a small number, or NULL_CELL. */
struct stack_cells {
	int32_t frame, prefix;
};

struct frame_cells {
	int32_t func, category, address, line, inline_depth, symbol;
};

struct func_cells {
	int32_t name, resource, source;
};

struct resource_cells {
	int32_t name, lib;
	uint32_t dso_id;
};

struct symbol_cells {
	int32_t name, lib, address, size;
};

struct tables {
	const struct profile *profile;
	struct string_pool strings;
	VECTOR(struct stack_cells) stacks;
	VECTOR(struct frame_cells) frames;
	VECTOR(struct func_cells) funcs;
	VECTOR(struct resource_cells) resources; // one for each library, at the same index
	VECTOR(struct symbol_cells) symbols;
	VECTOR(int32_t) sources; // file names

	// From our ids to indexes plus 1.
	uint32_t *stack_numbers, *frame_numbers;
	struct hash_map func_numbers, resource_numbers, symbol_numbers, source_numbers;
};

static int32_t string_of(struct tables *t, const char *text)
{
	return string_pool_add(&t->strings, text) - 1;
}

/* The profiler keeps addresses in 32 bits, which an offset in a file fits. -1 stands for none. */
static int32_t short_address(uint64_t address)
{
	return address <= INT32_MAX ? (int32_t)address : -1;
}

static int32_t lib_of(struct tables *t, uint32_t dso_id)
{
	if (!dso_id)
		return -1;
	uint32_t *number = hash_map_slot(&t->resource_numbers, dso_id, 0);
	if (!*number) {
		*number = t->resources.count + 1;
		int32_t name = string_of(t, t->profile->dsos.items[dso_id].name);
		vector_push(&t->resources, (struct resource_cells){ name, *number - 1, dso_id });
	}
	return *number - 1;
}

static int32_t source_of(struct tables *t, const char *file)
{
	if (!file)
		return NULL_CELL;
	int32_t name = string_of(t, file);
	uint32_t *number = hash_map_slot(&t->source_numbers, name, 0);
	if (!*number) {
		vector_push(&t->sources, name);
		*number = t->sources.count;
	}
	return *number - 1;
}

static int32_t func_of(struct tables *t, const struct frame_row *frame)
{
	uint32_t *number = hash_map_slot(&t->func_numbers, frame->symbol_id, frame->dso_id);
	if (!*number) {
		AUTO_BUFFER label = { 0 };
		call_function_add_label(&label, t->profile, frame->dso_id, frame->symbol_id);
		struct func_cells func = { .name = string_of(t, buffer_text(&label)) };
		func.resource = lib_of(t, frame->dso_id);
		func.source = source_of(t, frame->file);
		vector_push(&t->funcs, func);
		*number = t->funcs.count;
	}
	return *number - 1;
}

static int32_t native_symbol_of(struct tables *t, const struct frame_row *frame)
{
	if (!frame->symbol_id || !frame->dso_id || profile_is_runtime(t->profile, frame->dso_id))
		return NULL_CELL;
	uint32_t *number = hash_map_slot(&t->symbol_numbers, frame->symbol_id, 0);
	if (!*number) {
		const struct symbol_row *row = &t->profile->symbols.items[frame->symbol_id];
		struct symbol_cells symbol = { .name = string_of(t, row->name),
					       .address = MAX(short_address(row->address), 0),
					       .size = short_address(row->size) };
		symbol.lib = lib_of(t, frame->dso_id);
		vector_push(&t->symbols, symbol);
		*number = t->symbols.count;
	}
	return *number - 1;
}

/* An inlined frame has the same caller in every stack. */
static int32_t frame_of(struct tables *t, uint32_t frame_id, int32_t caller)
{
	if (t->frame_numbers[frame_id])
		return t->frame_numbers[frame_id] - 1;
	const struct frame_row *row = &t->profile->frames.items[frame_id];
	struct frame_cells frame = {
		.func = func_of(t, row),
		.category = code_kind_of(t->profile, row->dso_id, row->in_kernel),
		.address = row->dso_id ? short_address(row->address) : -1,
	};
	// A line is shown in its function's file, so one from another file would mislead.
	bool has_line = row->line && source_of(t, row->file) == t->funcs.items[frame.func].source;
	frame.line = has_line ? (int32_t)row->line : NULL_CELL;
	if (row->inlined && caller != NULL_CELL) {
		frame.inline_depth = t->frames.items[caller].inline_depth + 1;
		frame.symbol = t->frames.items[caller].symbol;
	} else {
		frame.symbol = native_symbol_of(t, row);
	}
	vector_push(&t->frames, frame);
	t->frame_numbers[frame_id] = t->frames.count;
	return t->frames.count - 1;
}

/* A stack must come after its prefix. */
static void collect_stacks(struct tables *t)
{
	const struct stack_row *rows = t->profile->stacks.items;
	AUTO_VECTOR(uint32_t) missing = { 0 };
	vector_for_each(total, &t->profile->stack_totals) {
		if (!t->profile->events.items[total->event_id].selected)
			continue;
		for (uint32_t id = total->stack_id; id && !t->stack_numbers[id];
		     id = rows[id].parent_id)
			vector_push(&missing, id);
		while (missing.count) {
			uint32_t id = missing.items[--missing.count],
				 parent_id = rows[id].parent_id;
			int32_t prefix =
				parent_id ? (int32_t)t->stack_numbers[parent_id] - 1 : NULL_CELL;
			int32_t caller = parent_id ? t->stacks.items[prefix].frame : NULL_CELL;
			vector_push(&t->stacks,
				    (struct stack_cells){ frame_of(t, rows[id].frame_id, caller),
							  prefix });
			t->stack_numbers[id] = t->stacks.count;
		}
	}
}

/* A column is the cell at `offset` in each row, or else `constant` throughout. */
struct firefox_column {
	const char *name;
	size_t offset;
	const char *constant;
};

static const struct firefox_column stack_columns[] = {
	{ "frame", offsetof(struct stack_cells, frame) },
	{ "prefix", offsetof(struct stack_cells, prefix) },
	{ 0 },
};

static const struct firefox_column frame_columns[] = {
	{ "func", offsetof(struct frame_cells, func) },
	{ "category", offsetof(struct frame_cells, category) },
	{ "address", offsetof(struct frame_cells, address) },
	{ "line", offsetof(struct frame_cells, line) },
	{ "inlineDepth", offsetof(struct frame_cells, inline_depth) },
	{ "nativeSymbol", offsetof(struct frame_cells, symbol) },
	{ "subcategory", .constant = "0" },
	{ "innerWindowID", .constant = "0" },
	{ "column", .constant = "null" },
	{ 0 },
};

static const struct firefox_column func_columns[] = {
	{ "name", offsetof(struct func_cells, name) },
	{ "resource", offsetof(struct func_cells, resource) },
	{ "source", offsetof(struct func_cells, source) },
	{ "isJS", .constant = "false" },
	{ "relevantForJS", .constant = "false" },
	{ "lineNumber", .constant = "null" },
	{ "columnNumber", .constant = "null" },
	{ 0 },
};

static const struct firefox_column resource_columns[] = {
	{ "name", offsetof(struct resource_cells, name) },
	{ "lib", offsetof(struct resource_cells, lib) },
	{ "type", .constant = "1" }, // a library
	{ "host", .constant = "null" },
	{ 0 },
};

static const struct firefox_column symbol_columns[] = {
	{ "name", offsetof(struct symbol_cells, name) },
	{ "libIndex", offsetof(struct symbol_cells, lib) },
	{ "address", offsetof(struct symbol_cells, address) },
	{ "functionSize", offsetof(struct symbol_cells, size) },
	{ 0 },
};

static const struct firefox_column source_columns[] = {
	{ "filename", 0 },
	{ "uuid", .constant = "null" },
	{ 0 },
};

static void write_table(struct json *j, struct stream *stream, const char *name,
			const struct firefox_column *columns, const void *rows, size_t count,
			size_t row_size)
{
	json_begin_object(j, name);
	for (const struct firefox_column *column = columns; column->name; column++) {
		json_begin_array(j, column->name);
		for (size_t i = 0; i < count; i++) {
			int32_t cell = *(const int32_t *)((const char *)rows + i * row_size +
							  column->offset);
			if (column->constant)
				json_verbatim(j, NULL, column->constant, strlen(column->constant));
			else
				json_int_or_null(j, NULL, cell != NULL_CELL, cell);
			stream_drain(stream);
		}
		json_end(j);
	}
	json_uint(j, "length", count);
	json_end(j);
	json_break(j);
}

#define WRITE_TABLE(j, stream, name, columns, rows) \
	write_table(j, stream, name, columns, (rows)->items, (rows)->count, sizeof(*(rows)->items))

/* A build id's first 16 bytes as a little-endian GUID, and an age of 0. */
static void add_breakpad_id(struct buffer *out, const struct build_id *id)
{
	buffer_printf(out, "%08X%04X%04X", load_u32(id->bytes, false),
		      load_u16(id->bytes + 4, false), load_u16(id->bytes + 6, false));
	for (size_t i = 8; i < 16; i++)
		buffer_printf(out, "%02X", id->bytes[i]);
	buffer_add_byte(out, '0');
}

static void add_lib(struct json *j, const struct dso_row *dso)
{
	AUTO_BUFFER breakpad_id = { 0 };
	add_breakpad_id(&breakpad_id, &dso->build_id);
	json_begin_object(j, NULL);
	json_string(j, "name", dso->name);
	json_string(j, "debugName", dso->name);
	json_string(j, "path", dso->path);
	json_string(j, "debugPath", dso->path);
	json_string(j, "arch", "");
	json_hex_bytes(j, "codeId", dso->build_id.bytes, dso->build_id.size);
	json_string(j, "breakpadId", buffer_text(&breakpad_id));
	json_end(j);
}

static void write_tables(struct json *j, struct stream *stream, const struct tables *t)
{
	json_begin_array(j, "libs");
	vector_for_each(resource, &t->resources)
		add_lib(j, &t->profile->dsos.items[resource->dso_id]);
	json_end(j);
	json_break(j);
	json_begin_object(j, "shared");
	WRITE_TABLE(j, stream, "stackTable", stack_columns, &t->stacks);
	WRITE_TABLE(j, stream, "frameTable", frame_columns, &t->frames);
	WRITE_TABLE(j, stream, "funcTable", func_columns, &t->funcs);
	WRITE_TABLE(j, stream, "resourceTable", resource_columns, &t->resources);
	WRITE_TABLE(j, stream, "nativeSymbols", symbol_columns, &t->symbols);
	WRITE_TABLE(j, stream, "sources", source_columns, &t->sources);
	json_begin_array(j, "stringArray");
	for (uint32_t id = 1; id <= t->strings.strings.count; id++) {
		json_string(j, NULL, string_pool_text(&t->strings, id));
		stream_drain(stream);
	}
	json_end(j);
	json_end(j);
}

uint32_t *firefox_write_tables(struct json *j, struct stream *stream, const struct profile *profile)
{
	struct tables t = { .profile = profile,
			    .stack_numbers = NEW_ARRAY(uint32_t, profile->stacks.count),
			    .frame_numbers = NEW_ARRAY(uint32_t, profile->frames.count) };
	collect_stacks(&t);
	write_tables(j, stream, &t);

	string_pool_deinit(&t.strings);
	vector_deinit(&t.stacks);
	vector_deinit(&t.frames);
	vector_deinit(&t.funcs);
	vector_deinit(&t.resources);
	vector_deinit(&t.symbols);
	vector_deinit(&t.sources);
	free(t.frame_numbers);
	hash_map_deinit(&t.func_numbers);
	hash_map_deinit(&t.resource_numbers);
	hash_map_deinit(&t.symbol_numbers);
	hash_map_deinit(&t.source_numbers);
	return t.stack_numbers;
}
