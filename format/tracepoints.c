#include "format/tracepoints.h"

#include "base/text.h"

#define BLANKS " \t"

struct format_parser {
	struct tracepoints *set;
	struct cursor data;
	uint8_t long_size;
	struct error *failure; // of the first format that was not sound
};

/** Whether `word` is among the words of a C type. */
static bool type_has(const char *type, const char *word)
{
	for (const char *at = type; *at; at += strspn(at, BLANKS "[]")) {
		size_t length = strcspn(at, BLANKS "[]");
		if (length == strlen(word) && !strncmp(at, word, length))
			return true;
		at += length;
	}
	return false;
}

/** For an array whose length the format does not give. Items of an unknown type are bytes. */
static uint8_t size_of_type(const char *type, uint8_t long_size)
{
	static const struct {
		const char *word;
		uint8_t size;
	} sizes[] = {
		{ "short", 2 }, { "u16", 2 }, { "s16", 2 }, { "__u16", 2 }, { "__s16", 2 },
		{ "int", 4 },	{ "u32", 4 }, { "s32", 4 }, { "__u32", 4 }, { "__s32", 4 },
		{ "pid_t", 4 }, { "u64", 8 }, { "s64", 8 }, { "__u64", 8 }, { "__s64", 8 },
	};
	if (strstr(type, "long long"))
		return 8;
	if (type_has(type, "long") || strchr(type, '*'))
		return long_size;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (type_has(type, sizes[i].word))
			return sizes[i].size;
	return 1;
}

static bool is_integer_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/** `length` is what follows the "[" after the field's name, or NULL. */
static void classify(struct tracepoint_field *field, const char *type, const char *length,
		     uint8_t long_size)
{
	field->is_pointer = strchr(type, '*');
	field->place = !field->size		      ? FIELD_AT_END
		       : field->size != 4	      ? FIELD_IN_PLACE
		       : type_has(type, "__data_loc") ? FIELD_DATA_LOC
		       : type_has(type, "__rel_loc")  ? FIELD_REL_LOC
						      : FIELD_IN_PLACE;
	bool in_place = field->place == FIELD_IN_PLACE;
	if (in_place && !length && !strchr(type, '[')) {
		bool is_integer = is_integer_size(field->size);
		field->kind = is_integer ? FIELD_INTEGER : FIELD_BYTES;
		field->item_size = is_integer ? field->size : 1;
		return;
	}
	char *end = NULL;
	uint64_t count = in_place && length ? strtoull(length, &end, 0) : 0;
	bool counted = count && *end == ']' && is_integer_size(field->size / count);
	field->item_size = counted ? field->size / count : size_of_type(type, long_size);
	field->kind = field->item_size > 1				      ? FIELD_ARRAY
		      : type_has(type, "char") && !type_has(type, "unsigned") ? FIELD_TEXT
									      : FIELD_BYTES;
}

static bool number_after(const char *text, const char *label, uint64_t limit, uint64_t *number)
{
	const char *at = strstr(text, label);
	if (!at)
		return false;
	char *end;
	*number = strtoull(at + strlen(label), &end, 10);
	return end > at + strlen(label) && *number <= limit;
}

/** Cuts up a line's "unsigned long args[6];  offset:16;  size:48;  signed:0;". */
static bool parse_field(const struct format_parser *p, char *text, struct tracepoint_field *field)
{
	char *type = strsep(&text, ";");
	uint64_t offset, size;
	if (!text || !number_after(text, "offset:", UINT16_MAX, &offset) ||
	    !number_after(text, "size:", UINT16_MAX, &size))
		return false;
	char *length = text_ends_with(type, "]") ? strrchr(type, '[') : NULL;
	if (length)
		*length++ = 0;
	char *name = type + strlen(type);
	while (name > type && !strchr(BLANKS "*", name[-1]))
		name--;
	if (!*name)
		return false;
	*field = (struct tracepoint_field){ .name = arena_strdup(&p->set->arena, name),
					    .offset = offset,
					    .size = size,
					    .is_signed = strstr(text, "signed:1"),
					    .big_endian = p->data.big_endian };
	*name = 0;
	classify(field, type, length, p->long_size);
	return true;
}

static struct error *parse_format(struct format_parser *p, const char *system, char *text)
{
	struct tracepoints *set = p->set;
	struct tracepoint tracepoint = { system, .long_size = p->long_size, .print_format = "" };
	AUTO_VECTOR(struct tracepoint_field) fields = { 0 };
	char *print_format = strstr(text, "\nprint fmt: ");
	if (print_format) {
		tracepoint.print_format = print_format + strlen("\nprint fmt: ");
		*print_format = 0;
	}
	bool has_id = false;
	for (char *line; (line = strsep(&text, "\n"));) {
		line += strspn(line, BLANKS);
		struct tracepoint_field field;
		if (text_starts_with(line, "name: ")) {
			tracepoint.name = line + strlen("name: ");
		} else if (text_starts_with(line, "ID:")) {
			has_id = number_after(line, "ID:", UINT32_MAX, &tracepoint.id);
		} else if (*line && !text_starts_with(line, "format:")) {
			if (!text_starts_with(line, "field") || !strsep(&line, ":") || !line ||
			    !parse_field(p, line, &field))
				return error_new(ERR_CORRUPT, "a field is malformed");
			if (fields.count || !text_starts_with(field.name, "common_"))
				vector_push(&fields, field);
		}
		if (fields.count > MAX_TRACEPOINT_FIELDS)
			return error_new(ERR_UNSUPPORTED, "more than %d fields",
					 MAX_TRACEPOINT_FIELDS);
	}
	if (!tracepoint.name || !has_id)
		return error_new(ERR_CORRUPT, "no name or no ID");
	tracepoint.field_count = fields.count;
	tracepoint.fields =
		arena_copy(&set->arena, fields.items, fields.count * sizeof(*fields.items));
	vector_push(&set->all, tracepoint);
	hash_map_set(&set->by_id, tracepoint.id, 0, set->all.count);
	return NULL;
}

static void parse_system(struct format_parser *p, const char *name)
{
	const char *system = arena_strdup(&p->set->arena, name);
	for (uint32_t left = cursor_u32(&p->data); left; left--) {
		struct span text = cursor_span(&p->data, cursor_u64(&p->data), 1);
		if (p->data.overrun)
			return;
		struct error *err =
			parse_format(p, system, arena_copy(&p->set->arena, text.data, text.size));
		p->failure = error_first(p->failure,
					 error_prefix(err, "a tracepoint format of %.64s", system));
	}
}

/** Each line is such as: 0xffffffff827b605d : "Start context switch" */
static void parse_texts(struct tracepoints *set, struct span lines)
{
	char *rest = arena_copy(&set->arena, lines.data, lines.size);
	for (char *line; (line = strsep(&rest, "\n"));) {
		uint64_t address = strtoull(line, &line, 16);
		if (!strsep(&line, "\"") || !line || !text_ends_with(line, "\""))
			continue;
		line[strlen(line) - 1] = 0;
		vector_push(&set->texts, line);
		hash_map_set(&set->texts_by_address, address, 0, set->texts.count);
	}
}

struct error *tracepoints_parse(struct tracepoints *set, struct span tracing_data)
{
	static const char magic[] = { 0x17, 0x08, 0x44, 't', 'r', 'a', 'c', 'i', 'n', 'g' };
	struct format_parser p = { set, cursor_of(tracing_data.data, tracing_data.size, false) };
	struct cursor *c = &p.data;
	const uint8_t *start = cursor_bytes(c, sizeof(magic));
	if (!start || memcmp(start, magic, sizeof(magic)) != 0)
		return error_new(ERR_CORRUPT, "the tracepoint formats are in no known layout");
	cursor_string(c); // the version
	c->big_endian = cursor_u8(c);
	p.long_size = cursor_u8(c) == 4 ? 4 : 8;
	cursor_u32(c); // the page size
	// header_page and header_event describe ftrace's own rings.
	for (int i = 0; i < 2; i++) {
		cursor_string(c);
		cursor_bytes(c, cursor_u64(c));
	}
	parse_system(&p, "ftrace");
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--)
		parse_system(&p, cursor_string(c));
	if (c->overrun && !p.failure)
		return error_new(ERR_CORRUPT, "the tracepoint formats are cut short");
	// What follows is optional.
	cursor_bytes(c, cursor_u32(c)); // kallsyms
	parse_texts(set, cursor_span(c, cursor_u32(c), 1));
	return p.failure;
}

void tracepoints_deinit(struct tracepoints *set)
{
	vector_deinit(&set->all);
	hash_map_deinit(&set->by_id);
	vector_deinit(&set->texts);
	hash_map_deinit(&set->texts_by_address);
	arena_deinit(&set->arena);
}

const struct tracepoint *tracepoints_find(const struct tracepoints *set, const struct event *event)
{
	uint32_t number = event->attr.type == PERF_TYPE_TRACEPOINT
				  ? hash_map_get(&set->by_id, event->attr.config, 0)
				  : 0;
	return number ? &set->all.items[number - 1] : NULL;
}

const char *tracepoints_kernel_text(const struct tracepoints *set, uint64_t address)
{
	uint32_t number = hash_map_get(&set->texts_by_address, address, 0);
	return number ? set->texts.items[number - 1] : NULL;
}

const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint,
						     const char *name)
{
	for (uint32_t i = 0; i < tracepoint->field_count; i++)
		if (!strcmp(tracepoint->fields[i].name, name))
			return &tracepoint->fields[i];
	return NULL;
}

struct span tracepoint_field_bytes(const struct tracepoint_field *field, struct span raw)
{
	size_t offset = field->offset, size = field->size;
	if (!raw.data || offset + size > raw.size)
		return (struct span){ 0 };
	if (field->place == FIELD_AT_END) {
		size = raw.size - offset;
	} else if (field->place != FIELD_IN_PLACE) {
		uint32_t word = load_u32(raw.data + offset, field->big_endian);
		offset = (word & 0xffff) + (field->place == FIELD_REL_LOC ? offset + size : 0);
		size = word >> 16;
		if (offset + size > raw.size)
			return (struct span){ 0 };
	}
	if (field->kind == FIELD_TEXT)
		size = strnlen((const char *)raw.data + offset, size);
	return (struct span){ raw.data + offset, size };
}
