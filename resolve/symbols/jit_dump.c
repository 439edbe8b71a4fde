#include "resolve/symbols/jit_dump.h"

#include "base/cursor.h"
#include "resolve/symbols/demangle.h"

enum {
	JIT_MAGIC = 0x4a695444,
	JIT_HEADER_SIZE = 40,
	JIT_PREFIX_SIZE = 16,
	JIT_COUNTER_TIMES = 1, // a flag: times are the processor's counter, not nanoseconds
	MAX_PADDING = 16,
	MAX_LINES = 1 << 20, // of one function
	MOST_PENDING = 1 << 16,
};

enum {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_DEBUG_INFO,
};

#define V8_SIGNATURE 0xdeadbeef // in the header's padding
#define LINE_BIAS 0x40

static bool read_header(struct jit_dump *dump, struct span file)
{
	if (file.size < JIT_HEADER_SIZE)
		return false;
	dump->big_endian = load_u32(file.data, true) == JIT_MAGIC;
	struct cursor header = cursor_of(file.data, file.size, dump->big_endian);
	uint32_t magic = cursor_u32(&header), version = cursor_u32(&header),
		 size = cursor_u32(&header);
	cursor_u32(&header); // machine
	uint32_t padding = cursor_u32(&header);
	dump->pid = cursor_u32(&header);
	cursor_u64(&header); // time
	uint64_t flags = cursor_u64(&header);
	// The specification says version 2, and perf writes 1 for the same layout.
	if (magic != JIT_MAGIC || version > 2 || size < JIT_HEADER_SIZE) {
		dump->error = magic == JIT_MAGIC && version > 2
				      ? "its jitdump is of an unknown version"
				      : "its jitdump has a malformed header";
		return false;
	}
	dump->use_times &= !(flags & JIT_COUNTER_TIMES);
	dump->is_v8 = padding == V8_SIGNATURE;
	dump->offset = size;
	return true;
}

/* The file's owner may change it under us, so text is used by its size and not by its NUL. */
static struct span take_text(struct cursor *body)
{
	const uint8_t *start = body->at;
	cursor_string(body);
	return (struct span){ start, body->overrun ? 0 : MIN(body->at - start - 1, MAX_NAME_SIZE) };
}

/*
 * V8 and LLVM add the size of an ELF header to the addresses of lines, to suit the files that `perf
 * inject` once made. LLVM does not sign its dumps, but its first line is always for a function's
 * first byte, and its last often seems to lie beyond the code.
 */
static bool has_line_bias(struct jit_dump *dump, const struct jit_code *code, uint64_t size)
{
	uint64_t first = code->lines[0].offset, last = code->lines[code->line_count - 1].offset;
	if (dump->is_v8 || (first >= LINE_BIAS && last > size && last - LINE_BIAS <= size))
		return true;
	dump->has_plain_lines |= first != LINE_BIAS;
	return !dump->has_plain_lines;
}

static void remove_line_bias(struct jit_code *code)
{
	for (; code->line_count && code->lines->offset < LINE_BIAS; code->line_count--)
		code->lines++;
	for (size_t i = 0; i < code->line_count; i++)
		code->lines[i].offset -= LINE_BIAS;
}

/** A forked child may go on writing to its parent's file. */
static bool is_wanted(const struct jit_dump *dump, uint32_t pid)
{
	bool is_makers = pid == dump->pid || !pid || !dump->pid;
	return dump->heir ? !is_makers && pid == dump->heir : is_makers;
}

static int compare_lines(const void *left, const void *right)
{
	const struct jit_line *a = left, *b = right;
	return COMPARE(a->offset, b->offset) ?: COMPARE(a->source.line, b->source.line);
}

static bool has_control_character(struct span text)
{
	for (size_t i = 0; i < text.size; i++)
		if (text.data[i] < ' ')
			return true;
	return false;
}

struct jit_record {
	size_t offset, end;
	uint32_t kind;
	uint64_t time;
	struct cursor body; // which has overrun if the record is cut off
};

static struct jit_record record_at(const struct jit_dump *dump, struct span file, size_t offset)
{
	struct cursor rest = cursor_of(file.data, file.size, dump->big_endian);
	cursor_bytes(&rest, offset);
	uint32_t kind = cursor_u32(&rest), size = cursor_u32(&rest);
	uint64_t time = cursor_u64(&rest) - dump->clock_offset_ns;
	return (struct jit_record){ offset, offset + size, kind, dump->use_times ? time : NO_TIME,
				    cursor_slice(&rest, (uint64_t)size - JIT_PREFIX_SIZE) };
}

/* False if they are garbled. */
static bool read_lines(struct jit_dump *dump, struct cursor body, struct jit_table *table,
		       struct jit_code *code)
{
	uint64_t start = cursor_u64(&body), count = cursor_u64(&body);
	AUTO_VECTOR(struct jit_line) lines = { 0 };
	const char *file = NULL;
	for (uint64_t i = 0; i < count && i < MAX_LINES; i++) {
		uint64_t offset = cursor_u64(&body) - start;
		int32_t line = cursor_u32(&body);
		cursor_u32(&body); // discriminator
		struct span name = take_text(&body);
		if (body.overrun || has_control_character(name))
			return false;
		if (!name.size)
			file = NULL;
		else if (name.size > 1 || name.data[0] != 0xff) // which means "as before"
			file = string_pool_text(
				&dump->files,
				string_pool_add_bytes(&dump->files, name.data, name.size));
		if (file && line > 0)
			vector_push(&lines,
				    (struct jit_line){ offset, { .file = file, .line = line } });
	}
	// Node.js 20 writes stray memory for the names of scripts, and the entries then fall apart.
	if (!lines.count || body.left >= MAX_PADDING)
		return body.left < MAX_PADDING;
	vector_sort(&lines, compare_lines);
	code->lines = arena_copy(&table->arena, lines.items, lines.count * sizeof(*lines.items));
	code->line_count = lines.count;
	dump->has_lines = true;
	return true;
}

/** One pass over some of the records. */
struct pass {
	struct jit_dump *dump;
	struct span file;
	struct jit_table *table;
	const code_addresses *wanted; // or NULL
	struct pending_lines *pending;
	struct jit_index *index; // to add to, or NULL
};

static void note_lines(struct pending_lines *pending, struct jit_record record)
{
	if (pending->offsets.count == MOST_PENDING) { // some code was never loaded
		hash_map_clear(&pending->ids);
		pending->offsets.count = 0;
	}
	vector_push(&pending->offsets, record.offset);
	hash_map_set(&pending->ids, cursor_u64(&record.body), 0, pending->offsets.count);
}

/** The offset of the record with the lines of the code at `start`, or 0. */
static size_t take_lines(struct pending_lines *pending, uint64_t start)
{
	uint32_t id = hash_map_get(&pending->ids, start, 0);
	if (!id)
		return 0;
	size_t offset = pending->offsets.items[id - 1];
	hash_map_remove(&pending->ids, start, 0);
	if (!pending->ids.count)
		pending->offsets.count = 0;
	return offset;
}

static void pending_lines_deinit(struct pending_lines *pending)
{
	hash_map_deinit(&pending->ids);
	vector_deinit(&pending->offsets);
	*pending = (struct pending_lines){ 0 };
}

static void read_load(const struct pass *pass, struct jit_record record)
{
	struct jit_dump *dump = pass->dump;
	struct cursor *body = &record.body;
	uint32_t pid = cursor_u32(body);
	cursor_bytes(body, 12); // tid and vma
	uint64_t start = cursor_u64(body), size = cursor_u64(body), index = cursor_u64(body);
	struct span name = take_text(body);
	size_t lines_at = take_lines(pass->pending, start);
	if (!is_wanted(dump, pid) || !name.size)
		return;
	struct code_range range = { start, start + size - 1 };
	if (pass->index)
		jit_index_add(pass->index, lines_at ?: record.offset, record.end, range);
	if (!code_addresses_meet(pass->wanted, range))
		return;

	struct arena *arena = &pass->table->arena;
	struct jit_code code = { { start, size, record.time,
				   arena_copy(arena, name.data, name.size) } };
	if (lines_at &&
	    !read_lines(dump, record_at(dump, pass->file, lines_at).body, pass->table, &code))
		dump->error = "some lines in its jitdump are garbled";
	if (code.line_count && has_line_bias(dump, &code, size))
		remove_line_bias(&code);
	demangle_if_mangled(arena, &code.function);
	jit_table_add(pass->table, code);
	if (pass->wanted)
		return;
	vector_push(&dump->loads, code);
	hash_map_set(&dump->load_ids, index, 0, dump->loads.count);
}

static void read_move(const struct pass *pass, struct jit_record record)
{
	struct jit_dump *dump = pass->dump;
	struct cursor *body = &record.body;
	uint32_t pid = cursor_u32(body);
	cursor_bytes(body, 20); // tid, vma and the old address
	uint64_t start = cursor_u64(body), size = cursor_u64(body);
	uint32_t id = hash_map_get(&dump->load_ids, cursor_u64(body), 0);
	if (body->overrun || !is_wanted(dump, pid))
		return;
	dump->has_moves = true;
	if (!id)
		return;
	struct jit_code code = dump->loads.items[id - 1];
	code.function.start = start;
	code.function.size = size;
	code.function.time = record.time;
	jit_table_add(pass->table, code);
}

/** Returns the offset at which whole records end. */
static size_t read_records(const struct pass *pass, size_t offset, size_t end)
{
	while (offset < end) {
		struct jit_record record = record_at(pass->dump, pass->file, offset);
		if (record.body.overrun)
			break;
		offset = record.end;
		if (record.kind == JIT_CODE_LOAD)
			read_load(pass, record);
		else if (record.kind == JIT_CODE_MOVE)
			read_move(pass, record);
		else if (record.kind == JIT_DEBUG_INFO && !pass->dump->heir)
			note_lines(pass->pending, record);
	}
	return offset;
}

static void read_new(struct jit_dump *dump, struct span file, const code_addresses *wanted,
		     struct jit_table *table)
{
	struct pass pass = { dump, file, table, wanted, &dump->pending, &dump->index };
	if (dump->offset || read_header(dump, file))
		dump->offset = read_records(&pass, dump->offset, file.size);
}

void jit_dump_read(struct jit_dump *dump, struct span file, struct jit_table *table)
{
	read_new(dump, file, NULL, table);
}

static void forget_loads(struct jit_dump *dump)
{
	hash_map_deinit(&dump->load_ids);
	vector_deinit(&dump->loads);
}

static void search_part(void *context, const struct jit_part *part, const code_addresses *wanted)
{
	CLEANUP(pending_lines_deinit) struct pending_lines pending = { 0 };
	struct pass pass = *(const struct pass *)context;
	pass.wanted = wanted;
	pass.pending = &pending;
	read_records(&pass, part->start, part->end);
}

void jit_dump_search(struct jit_dump *dump, struct span file, const struct wanted_code *wanted,
		     struct jit_table *table)
{
	forget_loads(dump);
	jit_index_search(&dump->index, wanted,
			 (struct jit_part_reader){ search_part, &(struct pass){ dump, file, table },
						   table, dump->use_times });
	read_new(dump, file, &wanted->all, table);
	if (!dump->has_moves)
		return;
	dump->offset = 0;
	jit_index_deinit(&dump->index);
	pending_lines_deinit(&dump->pending);
	jit_dump_read(dump, file, table);
}

void jit_dump_deinit(struct jit_dump *dump)
{
	forget_loads(dump);
	jit_index_deinit(&dump->index);
	pending_lines_deinit(&dump->pending);
	string_pool_deinit(&dump->files);
}
