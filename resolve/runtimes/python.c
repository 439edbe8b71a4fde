#include "resolve/runtimes/python.h"

#include <iconv.h>

#include "resolve/runtimes/python_layout.h"
#include "resolve/runtimes/python_lines.h"

_Static_assert((int)PYTHON_RUNTIME_ID == RUNTIME_PYTHON, "BPF programs cannot include the enum");

#define NOWHERE SIZE_MAX

enum {
	MOST_CACHED = 1 << 16
};

struct code {
	const char *name, *file;
	uint32_t minor, first_line;
	struct span lines;
};

/** The Python frames of one call of the evaluation loop. */
struct loop_call {
	size_t end;	// among `words`; it starts where the call before it ends
	uint64_t entry; // as in struct python_frame
	size_t native;	// the index of its native frame, or NOWHERE
};

/** What was described in some minutes. */
struct code_table {
	struct arena arena;
	VECTOR(struct code) codes; // by id - 1
	struct hash_map ids;	   // by key
	struct hash_map ids_by_contents;
};

struct python {
	struct runtime_services services;
	iconv_t to_utf8;
	struct code_table newer, older;
	uint64_t newer_since;
	VECTOR(uint64_t) sites;	  // chain words, by id - 1
	struct hash_map site_ids; // by a code's key and a position
	struct hash_map is_loop;  // by a binary and an address there: 1 for no, 2 for yes

	// Scratch, leaf first.
	VECTOR(uint64_t) words;
	VECTOR(struct loop_call) calls;
	VECTOR(size_t) loops;
	user_frames merged;
};

static void *create(const struct runtime_services *services)
{
	struct python *python = NEW(struct python);
	python->services = *services;
	python->to_utf8 = iconv_open("UTF-8", "UCS-4LE"); // built into the C library
	return python;
}

static void code_table_deinit(struct code_table *table)
{
	arena_deinit(&table->arena);
	vector_deinit(&table->codes);
	hash_map_deinit(&table->ids);
	hash_map_deinit(&table->ids_by_contents);
}

static const struct code *code_table_find(const struct code_table *table, uint64_t key)
{
	uint32_t id = hash_map_get(&table->ids, key, 0);
	return id ? &table->codes.items[id - 1] : NULL;
}

static void destroy(void *state)
{
	struct python *python = state;
	iconv_close(python->to_utf8);
	code_table_deinit(&python->newer);
	code_table_deinit(&python->older);
	vector_deinit(&python->sites);
	hash_map_deinit(&python->site_ids);
	hash_map_deinit(&python->is_loop);
	vector_deinit(&python->words);
	vector_deinit(&python->calls);
	vector_deinit(&python->loops);
	vector_deinit(&python->merged);
	free(python);
}

static void forget_ended(void *state, uint64_t time)
{
	struct python *python = state;
	python->newer_since = python->newer_since ?: time;
	if (time > python->newer_since + 2 * BIT(PYTHON_EPOCH_BITS)) {
		code_table_deinit(&python->older);
		python->older = python->newer;
		python->newer = (struct code_table){ 0 };
		python->newer_since = time;
	}
	// These two are caches, so what has ended can be dropped along with the rest.
	if (python->is_loop.count > MOST_CACHED)
		hash_map_clear(&python->is_loop);
	if (python->sites.count > MOST_CACHED) {
		hash_map_clear(&python->site_ids);
		python->sites.count = 0;
	}
}

/** A str holds whole code points, of one, two or four bytes. NULL if it is empty or is not text. */
static const char *copy_text(struct python *python, struct python_text text, const uint8_t *bytes,
			     size_t room)
{
	size_t width = text.character_size, count = 0;
	if (width != 1 && width != 2 && width != 4)
		return NULL;
	uint32_t points[PYTHON_FILE_BYTES];
	for (size_t at = 0; at + width <= MIN(text.size, room); at += width) {
		points[count] = 0;
		memcpy(&points[count++], bytes + at, width);
	}
	char utf8[sizeof(points) + 1] = "", *from = (char *)points, *to = utf8;
	size_t left = count * sizeof(*points), spare = sizeof(utf8) - 1;
	return iconv(python->to_utf8, &from, &left, &to, &spare) || !*utf8
		       ? NULL
		       : arena_strdup(&python->newer.arena, utf8);
}

/** The message less its head, with zeros for what was cut off. */
static void unpack(void *whole, size_t size, struct span message)
{
	size_t room = size - sizeof(struct runtime_message);
	memcpy((uint8_t *)whole + sizeof(struct runtime_message), message.data,
	       MIN(message.size, room));
}

static struct hash_key with_text(struct hash_key key, struct python_text text, const uint8_t *bytes,
				 size_t room)
{
	return hash_key_with(hash_key_with(key, text.character_size),
			     hash_key_of(bytes, MIN(text.size, room)).wide);
}

/** The key that was sent has addresses in it, and so differs from one process to the next. */
static struct hash_key key_of_contents(const struct python_code *sent, size_t lines_size)
{
	struct hash_key key = hash_key_of(sent->lines, lines_size);
	key = hash_key_with(hash_key_with(key, sent->minor), sent->first_line);
	key = with_text(key, sent->name_text, sent->name, sizeof(sent->name));
	return with_text(key, sent->file_text, sent->file, sizeof(sent->file));
}

static void take_code(void *state, struct span message)
{
	struct python *python = state;
	AUTO_FREE struct python_code *sent = NEW(struct python_code);
	unpack(sent, sizeof(*sent), message);
	uint32_t *id = hash_map_slot(&python->newer.ids, sent->key, 0);
	if (*id)
		return;
	size_t lines_size = MIN(sent->lines_size, sizeof(sent->lines));
	struct hash_key contents = key_of_contents(sent, lines_size);
	*id = hash_map_get(&python->newer.ids_by_contents, contents.wide, contents.narrow);
	if (*id)
		return;
	vector_push(
		&python->newer.codes,
		(struct code){ copy_text(python, sent->name_text, sent->name, sizeof(sent->name)),
			       copy_text(python, sent->file_text, sent->file, sizeof(sent->file)),
			       sent->minor,
			       sent->first_line,
			       { arena_copy(&python->newer.arena, sent->lines, lines_size),
				 lines_size } });
	*id = python->newer.codes.count;
	hash_map_set(&python->newer.ids_by_contents, contents.wide, contents.narrow, *id);
}

/** Returns its word for a chain, or 0 for the interpreter's own shims, which tracebacks hide. */
static uint64_t name_frame(struct python *python, const struct python_frame *frame)
{
	uint32_t site_id = hash_map_get(&python->site_ids, frame->code_key, frame->position);
	if (likely(site_id))
		return python->sites.items[site_id - 1];
	const struct code *code = code_table_find(&python->newer, frame->code_key)
					  ?: code_table_find(&python->older, frame->code_key);
	if (!code || !code->name)
		return runtime_names_add(python->services.names, RUNTIME_PYTHON, NULL);
	if (!code->first_line)
		return 0;
	// Before 3.10 the table does not tell where it ends, so one that was cut gives no line.
	bool is_sure = code->minor >= 10 || code->lines.size < PYTHON_LINES_BYTES;
	struct source source = { code->name, .file = code->file,
				 .line = is_sure ? python_line_at(code->minor, code->lines,
								  code->first_line, frame->position)
						 : 0 };
	vector_push(&python->sites,
		    runtime_names_add(python->services.names, RUNTIME_PYTHON, &source));
	hash_map_set(&python->site_ids, frame->code_key, frame->position, python->sites.count);
	return *vector_last(&python->sites);
}

/** Fills `words` and `calls`. Returns whether the Python stack was cut. */
static bool read_calls(struct python *python, struct span message)
{
	struct cursor c = cursor_of(message.data, message.size, HOST_BIG_ENDIAN);
	uint32_t count = cursor_u32(&c);
	bool is_cut = cursor_u32(&c);
	python->words.count = python->calls.count = 0;
	while (count-- && c.left >= sizeof(struct python_frame)) {
		struct python_frame frame;
		memcpy(&frame, cursor_span(&c, 1, sizeof(frame)).data, sizeof(frame));
		uint64_t word = name_frame(python, &frame);
		if (word)
			vector_push(&python->words, word);
		if (frame.entry || !count)
			vector_push(&python->calls, (struct loop_call){ python->words.count,
									frame.entry, NOWHERE });
	}
	return is_cut;
}

/** From 3.11 a call's entry lies in the native frame that runs it. */
static void place_by_address(struct python *python, const user_frames *native)
{
	size_t from = 0;
	vector_for_each(call, &python->calls)
		for (size_t i = from; i + 1 < native->count; i++) {
			uint64_t low = native->items[i].sp, high = native->items[i + 1].sp;
			if (low && low <= call->entry && call->entry < high) {
				call->native = i;
				from = i + 1;
				break;
			}
		}
}

static bool is_loop(struct python *python, const struct process *process,
		    const struct user_frame *frame)
{
	uint64_t address = frame->word - !frame->is_exact;
	const struct mapping *mapping = address_space_find(&process->space, address);
	if (!mapping || mapping->binary->kind != BINARY_FILE)
		return false;
	address = mapping_translate(mapping, address);
	uint32_t *answer = hash_map_slot(&python->is_loop, address, mapping->binary->id);
	if (!*answer) {
		const struct function *function =
			symbolizer_function(python->services.symbolizer, mapping->binary, address);
		*answer = 1 + (function && !strcmp(function->name, "_PyEval_EvalFrameDefault"));
	}
	return *answer - 1;
}

/**
 * Before 3.11 each call is paired with a native frame of the loop, by counting. The innermost loop
 * may not have its Python frame yet, or any more. If there are too few loops, as when a stripped
 * one was in its cold part, all the calls go between the first and the last.
 */
static void place_by_name(struct python *python, const struct runtime_sample *sample, bool is_cut)
{
	python->loops.count = 0;
	for (size_t i = 0; i < sample->frames.count; i++)
		if (is_loop(python, sample->thread->process, &sample->frames.items[i]))
			vector_push(&python->loops, i);
	size_t loops = python->loops.count, calls = python->calls.count;
	bool has_roots = !is_cut && !chain_is_truncated(sample->end);
	if (has_roots && loops && loops < calls) {
		python->calls.items[0].native = loops > 1 ? python->loops.items[0] : NOWHERE;
		vector_last(&python->calls)->native = *vector_last(&python->loops);
		return;
	}
	size_t idle = has_roots && loops == calls + 1;
	for (size_t i = 0; i < calls && idle + i < loops; i++)
		python->calls.items[i].native = python->loops.items[idle + i];
}

/** A call that was cut has lost its entry. It runs in the first loop beyond the other calls. */
static void place_cut_call(struct python *python, const struct runtime_sample *sample)
{
	size_t from = 0;
	vector_for_each(call, &python->calls)
		from = call->native == NOWHERE ? from : call->native + 1;
	for (size_t i = from; i < sample->frames.count; i++)
		if (is_loop(python, sample->thread->process, &sample->frames.items[i])) {
			vector_last(&python->calls)->native = i;
			return;
		}
}

/** Each of these two adds the frames from `*next` up to `end`, and moves `*next` there. */
static void add_native(struct python *python, const user_frames *native, size_t *next, size_t end)
{
	for (; *next < end; ++*next)
		vector_push(&python->merged, native->items[*next]);
}

static void add_words(struct python *python, size_t *next, size_t end)
{
	for (; *next < end; ++*next)
		vector_push(&python->merged, (struct user_frame){ python->words.items[*next] });
}

/**
 * Puts each call's frames in the place of its native frame. Leaf first:
 *
 *     native   crc32  LOOP   sort  LOOP           main
 *     calls           [key]        [run <module>]
 *     merged   crc32  key    sort  run <module>   main
 *
 * Where a call without a place lies between two that have one, the native frames between those are
 * left out, as their order is unknown.
 */
static void merge(struct python *python, struct runtime_sample *sample, bool is_cut)
{
	const user_frames *native = &sample->frames;
	size_t next_native = 0, next_word = 0;
	bool has_unplaced = false;
	python->merged.count = 0;
	vector_for_each(call, &python->calls) {
		if (call->native != NOWHERE) {
			if (!has_unplaced || !next_native)
				add_native(python, native, &next_native, call->native);
			add_words(python, &next_word, call->end);
			next_native = call->native + 1;
		}
		has_unplaced = call->native == NOWHERE;
	}
	if (has_unplaced &&
	    chain_is_truncated(sample->end)) // they lie beyond the native stack's end
		add_native(python, native, &next_native, native->count);
	if (!next_native) // the two stacks have nothing in common
		return;
	add_words(python, &next_word, python->words.count);
	if (is_cut)
		sample->end = CHAIN_TOO_DEEP;
	else
		add_native(python, native, &next_native, native->count);
	user_frames spare = sample->frames;
	sample->frames = python->merged;
	python->merged = spare;
}

static void add_frames(void *state, struct runtime_sample *sample)
{
	struct python *python = state;
	bool is_cut = read_calls(python, sample->message);
	if (!python->calls.count)
		return;
	if (python->calls.items[0].entry == PYTHON_ENTRY_SOMEWHERE)
		place_by_name(python, sample, is_cut);
	else
		place_by_address(python, &sample->frames);
	if (is_cut && !vector_last(&python->calls)->entry)
		place_cut_call(python, sample);
	merge(python, sample, is_cut);
}

const struct runtime python_runtime = { create, destroy, forget_ended, take_code, add_frames };
