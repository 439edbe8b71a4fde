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

static void read_load(struct jit_dump *dump, struct cursor body, uint64_t time,
		      struct jit_table *table)
{
	uint32_t pid = cursor_u32(&body);
	cursor_bytes(&body, 12); // tid and vma
	uint64_t start = cursor_u64(&body), size = cursor_u64(&body), index = cursor_u64(&body);
	struct span name = take_text(&body);
	if (!is_wanted(dump, pid)) {
		hash_map_remove(&dump->pending_ids, start, 0);
		return;
	}
	if (!name.size)
		return;

	uint32_t lines_id = hash_map_get(&dump->pending_ids, start, 0);
	struct jit_code code = { 0 };
	if (lines_id) {
		code = dump->pending_lines.items[lines_id - 1];
		hash_map_remove(&dump->pending_ids, start, 0);
		if (has_line_bias(dump, &code, size))
			remove_line_bias(&code);
	}
	code.function = (struct function){ start, size, time,
					   arena_copy(&table->arena, name.data, name.size) };
	demangle_if_mangled(&table->arena, &code.function);
	jit_table_add(table, code);
	vector_push(&dump->loads, code);
	hash_map_set(&dump->load_ids, index, 0, dump->loads.count);
}

static void read_move(struct jit_dump *dump, struct cursor body, uint64_t time,
		      struct jit_table *table)
{
	uint32_t pid = cursor_u32(&body);
	cursor_bytes(&body, 20); // tid, vma and the old address
	uint64_t start = cursor_u64(&body), size = cursor_u64(&body);
	uint32_t id = hash_map_get(&dump->load_ids, cursor_u64(&body), 0);
	if (body.overrun || !id || !is_wanted(dump, pid))
		return;
	struct jit_code code = dump->loads.items[id - 1];
	code.function.start = start;
	code.function.size = size;
	code.function.time = time;
	jit_table_add(table, code);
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

/* False if they are garbled. */
static bool read_lines(struct jit_dump *dump, struct cursor body, struct jit_table *table)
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
	struct jit_code code = {
		.lines = arena_copy(&table->arena, lines.items, lines.count * sizeof(*lines.items)),
		.line_count = lines.count,
	};
	vector_push(&dump->pending_lines, code);
	hash_map_set(&dump->pending_ids, start, 0, dump->pending_lines.count);
	dump->has_lines = true;
	return true;
}

void jit_dump_read(struct jit_dump *dump, struct span file, struct jit_table *table)
{
	if (!dump->offset && !read_header(dump, file))
		return;
	struct cursor rest = cursor_of(file.data, file.size, dump->big_endian);
	cursor_bytes(&rest, dump->offset);
	for (;;) {
		uint32_t kind = cursor_u32(&rest), size = cursor_u32(&rest);
		uint64_t time = cursor_u64(&rest);
		struct cursor body = cursor_slice(&rest, (uint64_t)size - JIT_PREFIX_SIZE);
		if (body.overrun)
			return;
		dump->offset += size;
		time = dump->use_times ? time - dump->clock_offset_ns : NO_TIME;
		if (kind == JIT_CODE_LOAD)
			read_load(dump, body, time, table);
		else if (kind == JIT_CODE_MOVE)
			read_move(dump, body, time, table);
		else if (kind == JIT_DEBUG_INFO && !dump->heir && !read_lines(dump, body, table))
			dump->error = "some lines in its jitdump are garbled";
	}
}

void jit_dump_deinit(struct jit_dump *dump)
{
	hash_map_deinit(&dump->load_ids);
	vector_deinit(&dump->loads);
	hash_map_deinit(&dump->pending_ids);
	vector_deinit(&dump->pending_lines);
	string_pool_deinit(&dump->files);
}
