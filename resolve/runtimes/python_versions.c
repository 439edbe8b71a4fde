#include "resolve/runtimes/python_versions.h"

#include "base/cursor.h"
#include "resolve/runtimes/elf_exports.h"

/*
 * From 3.13 the interpreter's state differs between patch releases, and _PyRuntime starts with a
 * table of offsets. This stands for the offset that is at that place in the table.
 */
#define PUBLISHED(at) (PUBLISHED_BIT | (at))

enum {
	PUBLISHED_BIT = 0x8000,
	PUBLISHED_FREE_THREADED = 16,
	FREE_THREADED_HEADER = 16, // bytes more in every object
	FINAL_RELEASE = 0xf0,
	RELEASE_CANDIDATE = 0xc0,
};

#define OBJECTS(ascii, compact)                                                      \
	.object_type = 8, .object_size = 16, .text_state = 32, .text_kind_shift = 2, \
	.ascii_data = (ascii), .compact_data = (compact), .bytes_data = 32
#define FRAME_OBJECTS(position)                                                                   \
	.first_interpreter = 32, .first_thread = 8, .next_thread = 8, .thread_id = 176,           \
	.thread_frame = 24, .previous_frame = 24, .frame_code = 32, .frame_position = (position), \
	.code_name = 112, .code_file = 104, .code_first_line = 40, .code_lines = 120,             \
	OBJECTS(48, 72)
#define QUALIFIED_CODE(first_line, instructions)                                                \
	.code_name = 128, .code_file = 112, .code_first_line = (first_line), .code_lines = 136, \
	.code_instructions = (instructions)
#define PUBLISHED_STATES(thread)                                               \
	.first_interpreter = PUBLISHED(40), .next_interpreter = PUBLISHED(64), \
	.first_thread = PUBLISHED(72), .next_thread = PUBLISHED(thread),       \
	.thread_frame = PUBLISHED((thread) + 16), .thread_id = PUBLISHED((thread) + 24)

struct python_version {
	struct python_layout layout;
	const char *newest_export;	    // tells the versions that lack Py_Version apart
	struct python_layout free_threaded; // what differs there, beyond the larger header
};

/* Newest first. */
static const struct python_version versions[] = {
	{ { 14, PUBLISHED_STATES(192), .previous_frame = 8, .frame_position = 56,
	    .frame_owner = PUBLISHED(288), QUALIFIED_CODE(68, 208), OBJECTS(40, 56) },
	  .free_threaded = { .frame_copy = 72,
			     .code_copies = 224,
			     .code_instructions = 232,
			     .text_kind_shift = 8 } },
	{ { 13, PUBLISHED_STATES(168), .previous_frame = 8, .frame_position = 56,
	    .frame_owner = PUBLISHED(264), QUALIFIED_CODE(68, 200), OBJECTS(40, 56) },
	  .free_threaded = { .code_instructions = 216, .text_kind_shift = 2 } },
	{ { 12, .first_interpreter = 40, .first_thread = 72, .next_thread = 8, .thread_id = 136,
	    .thread_frame = 56, .has_cframes = true, .previous_cframe = 8, .previous_frame = 8,
	    .frame_position = 56, .frame_owner = 70, QUALIFIED_CODE(68, 192), OBJECTS(40, 56) } },
	{ { 11, .first_interpreter = 40, .first_thread = 16, .next_thread = 8, .thread_id = 152,
	    .thread_frame = 56, .has_cframes = true, .cframe_frame = 8, .previous_cframe = 16,
	    .previous_frame = 48, .frame_code = 32, .frame_position = 56, .is_entry = 68,
	    QUALIFIED_CODE(72, 184), OBJECTS(48, 72) } },
	{ { 10, FRAME_OBJECTS(96) }, "Py_NewRef" },
	{ { 9, FRAME_OBJECTS(104) }, "PyFrame_GetCode" },
	{ { 8, FRAME_OBJECTS(104) }, "PyCode_NewWithPosOnlyArgs" },
};

static uint64_t read_word(const struct elf_image *image, uint64_t elf_vaddr)
{
	uint64_t word = 0;
	elf_read_data(image, elf_vaddr, &word, sizeof(word));
	return word;
}

static uint64_t find_export(const struct elf_image *image, const char *name)
{
	uint64_t elf_vaddr;
	elf_find_exports(image, &name, 1, &elf_vaddr);
	return elf_vaddr;
}

/** Layouts still change in alpha and beta releases. */
static const struct python_version *find_version(const struct elf_image *image,
						 uint64_t number_vaddr)
{
	uint64_t number = number_vaddr ? read_word(image, number_vaddr) : 0;
	if (number_vaddr && (number & FINAL_RELEASE) < RELEASE_CANDIDATE)
		return NULL;
	for (const struct python_version *v = versions; v < versions + ARRAY_SIZE(versions); v++)
		if (number_vaddr ? number >> 16 == (3u << 8 | v->layout.minor)
				 : v->newest_export && find_export(image, v->newest_export))
			return v;
	return NULL;
}

static void make_free_threaded(struct python_layout *layout, const struct python_layout *own)
{
	__u16 *in_objects[] = { &layout->object_type,	  &layout->object_size,
				&layout->code_name,	  &layout->code_file,
				&layout->code_first_line, &layout->code_lines,
				&layout->text_state,	  &layout->ascii_data,
				&layout->compact_data,	  &layout->bytes_data };
	for (size_t i = 0; i < ARRAY_SIZE(in_objects); i++)
		*in_objects[i] += FREE_THREADED_HEADER;
	layout->frame_copy = own->frame_copy;
	layout->code_copies = own->code_copies;
	layout->code_instructions = own->code_instructions;
	layout->text_kind_shift = own->text_kind_shift;
}

static bool read_published(const struct elf_image *image, const struct python_version *version,
			   struct python_process *process)
{
	char cookie[8];
	if (!elf_read_data(image, process->runtime, cookie, sizeof(cookie)) ||
	    memcmp(cookie, "xdebugpy", sizeof(cookie)) != 0)
		return false;
	struct python_layout *layout = &process->layout;
	__u16 *fields[] = { &layout->first_interpreter, &layout->next_interpreter,
			    &layout->first_thread,	&layout->next_thread,
			    &layout->thread_frame,	&layout->thread_id,
			    &layout->frame_owner };
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		*fields[i] = read_word(image, process->runtime + (*fields[i] & ~PUBLISHED_BIT));
	if (read_word(image, process->runtime + PUBLISHED_FREE_THREADED))
		make_free_threaded(layout, &version->free_threaded);
	return true;
}

enum python_verdict python_recognize(const struct elf_image *image, struct python_process *process)
{
	enum {
		EVALUATE,
		CODE_TYPE,
		RUNTIME,
		NUMBER,
		LIVE_OBJECTS, // only a build that traces references has it, and larger objects too
		EXPORTS,
	};
	static const char *const names[EXPORTS] = { "PyEval_EvalFrameEx", "PyCode_Type",
						    "_PyRuntime", "Py_Version",
						    "_Py_PrintReferences" };
	uint64_t found[EXPORTS];
	elf_find_exports(image, names, EXPORTS, found);
	if (!found[EVALUATE] || !found[CODE_TYPE])
		return PYTHON_ABSENT;
	const struct python_version *version = find_version(image, found[NUMBER]);
	if (!version || !found[RUNTIME] || found[LIVE_OBJECTS] || HOST_BIG_ENDIAN ||
	    image->bytes.data[EI_CLASS] != ELFCLASS64)
		return PYTHON_UNKNOWN;
	*process = (struct python_process){ found[RUNTIME], found[CODE_TYPE], version->layout };
	bool publishes = version->layout.first_interpreter & PUBLISHED_BIT;
	return !publishes || read_published(image, version, process) ? PYTHON_KNOWN
								     : PYTHON_UNKNOWN;
}
