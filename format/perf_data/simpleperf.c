#include "format/perf_data/simpleperf.h"

#include <sys/mman.h>

#include "format/perf_data/features.h"

enum file_type {
	FILE_KERNEL,
	FILE_MODULE,
	FILE_ELF,
	FILE_DEX,
	FILE_SYMBOL_MAP,
};

/** Marks a mapping that simpleperf made up for JIT code, whose symbols have run-time addresses. */
enum {
	PROT_JIT_SYMBOLS = 0x4000
};

#define NO_OFFSET UINT64_MAX

/** Where a path was first mapped as code. */
struct placement {
	uint64_t start, file_offset;
	bool is_jit;
	bool varies; // a later mapping of JIT code disagrees, so that offsets are ambiguous
};

struct symbol_file {
	const char *path;
	uint64_t type, min_vaddr;
	uint64_t min_vaddr_offset; // in the file, or in a module's memory; or NO_OFFSET
	VECTOR(struct function) functions;
};

struct simpleperf {
	struct trace *trace;
	struct hash_map placement_ids; // by path
	VECTOR(struct placement) placements;
	struct hash_map file_ids; // by the id in a DSO record
	VECTOR(struct symbol_file) files;
	struct hash_map is_stray;
	VECTOR(uint64_t) stray_ids; // of samples, which no event had at the time
};

struct simpleperf *simpleperf_create(struct trace *trace)
{
	struct simpleperf *s = NEW(struct simpleperf);
	s->trace = trace;
	return s;
}

void simpleperf_destroy(struct simpleperf *s)
{
	if (!s)
		return;
	vector_for_each(file, &s->files)
		vector_deinit(&file->functions);
	vector_deinit(&s->files);
	hash_map_deinit(&s->file_ids);
	hash_map_deinit(&s->is_stray);
	vector_deinit(&s->stray_ids);
	vector_deinit(&s->placements);
	hash_map_deinit(&s->placement_ids);
	free(s);
}

static const char *intern(struct simpleperf *s, const void *text, size_t size)
{
	struct string_pool *pool = &s->trace->names.strings;
	size = size ? strnlen(text, MIN(size, MAX_NAME_SIZE)) : 0;
	return size ? string_pool_text(pool, string_pool_add_bytes(pool, text, size)) : NULL;
}

static const char *take_name(struct simpleperf *s, struct cursor *c)
{
	return intern(s, cursor_string(c), SIZE_MAX);
}

static struct symbol_file *add_file(struct simpleperf *s)
{
	return vector_push(&s->files, (struct symbol_file){ .min_vaddr_offset = NO_OFFSET });
}

static void add_symbol(struct symbol_file *file, uint64_t vaddr, uint64_t size, const char *name)
{
	if (name && size)
		vector_push(
			&file->functions,
			(struct function){ .start = vaddr, .size = size, .linkage_name = name });
}

static void see_mapping(struct simpleperf *s, const struct raw_record *raw)
{
	struct record record;
	struct mmap_record mmap;
	record_parse(&s->trace->info.events, raw->bytes, raw->size, &record);
	if (!record_decode_mmap(&record, &mmap) || !(mmap.prot & (PROT_EXEC | PROT_JIT_SYMBOLS)))
		return;
	struct hash_key key = hash_key_of(mmap.file.path, strlen(mmap.file.path));
	uint32_t *id = hash_map_slot(&s->placement_ids, key.wide, key.narrow);
	if (!*id) {
		vector_push(&s->placements, (struct placement){ mmap.start, mmap.file_offset,
								mmap.prot & PROT_JIT_SYMBOLS });
		*id = s->placements.count;
	}
	struct placement *first = &s->placements.items[*id - 1];
	first->varies |= mmap.start - mmap.file_offset != first->start - first->file_offset;
}

static struct span take_copy(struct trace_info *info, struct cursor *c)
{
	struct span text = cursor_span(c, cursor_u32(c), 1);
	return text.size
		       ? (struct span){ arena_copy(&info->arena, text.data, text.size), text.size }
		       : (struct span){ 0 };
}

static void see_event_ids(struct event_list *events, struct cursor *c)
{
	for (uint64_t left = cursor_u64(c); left && !c->overrun; left--) {
		uint64_t index = cursor_u64(c), id = cursor_u64(c);
		if (index >= events->all.count)
			cursor_fail(c);
		if (!c->overrun && !event_list_find(events, id))
			event_list_add_id(events, events->all.items[index], id);
	}
}

static void see_sample(struct simpleperf *s, const struct raw_record *raw)
{
	const struct event_list *events = &s->trace->info.events;
	struct record record;
	record_parse(events, raw->bytes, raw->size, &record);
	if (record.event || !events->all.count)
		return;
	uint64_t id = load_u64(raw->bytes + events->sample_id_at, events->big_endian);
	uint32_t *is_stray = hash_map_slot(&s->is_stray, id, 0);
	if (!*is_stray)
		vector_push(&s->stray_ids, id);
	*is_stray = true;
}

/** simpleperf reads an id that it never listed as the first event's. */
static void adopt_stray_ids(const struct simpleperf *s, struct event_list *events)
{
	vector_for_each(id, &s->stray_ids)
		if (!event_list_find(events, *id))
			event_list_add_id(events, events->all.items[0], *id);
}

static void see_file(struct simpleperf *s, struct cursor *c)
{
	struct symbol_file *file = add_file(s);
	file->type = cursor_u64(c);
	hash_map_set(&s->file_ids, cursor_u64(c), 0, s->files.count);
	file->min_vaddr = cursor_u64(c);
	file->path = take_name(s, c);
}

static void see_symbol(struct simpleperf *s, struct cursor *c)
{
	uint64_t vaddr = cursor_u64(c), size = cursor_u64(c);
	uint32_t id = hash_map_get(&s->file_ids, cursor_u64(c), 0);
	if (id)
		add_symbol(&s->files.items[id - 1], vaddr, size, take_name(s, c));
}

bool simpleperf_see_record(struct simpleperf *s, const struct raw_record *raw)
{
	struct trace_info *info = &s->trace->info;
	struct cursor c = cursor_of(raw->bytes + RECORD_HEADER_SIZE, raw->size - RECORD_HEADER_SIZE,
				    info->events.big_endian);
	switch (raw->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		see_mapping(s, raw);
		break;
	case RECORD_SAMPLE:
		see_sample(s, raw);
		break;
	case SIMPLEPERF_KERNEL_SYMBOL:
		if (!info->kallsyms.size)
			info->kallsyms = take_copy(info, &c);
		break;
	case SIMPLEPERF_TRACING_DATA:
		if (!info->tracing_data.size)
			info->tracing_data = take_copy(info, &c);
		break;
	case SIMPLEPERF_EVENT_ID:
		see_event_ids(&info->events, &c);
		break;
	case SIMPLEPERF_DSO:
		// These two went out of use before compression came, which could multiply them.
		if (!raw->chunk)
			see_file(s, &c);
		break;
	case SIMPLEPERF_SYMBOL:
		if (!raw->chunk)
			see_symbol(s, &c);
		break;
	default:
		break;
	}
	return !c.overrun;
}

static void read_file(struct simpleperf *s, struct cursor *c)
{
	struct symbol_file *file = add_file(s);
	file->path = take_name(s, c);
	file->type = cursor_u32(c);
	file->min_vaddr = cursor_u64(c);
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		uint64_t vaddr = cursor_u64(c), size = cursor_u32(c);
		add_symbol(file, vaddr, size, take_name(s, c));
	}
	if (file->type != FILE_DEX && c->left >= 8)
		file->min_vaddr_offset = cursor_u64(c);
}

/** A field of a protocol buffer. It has a number or bytes, as its type says. */
struct field {
	uint64_t tag, number;
	struct cursor bytes;
};

static bool next_field(struct cursor *c, struct field *field)
{
	enum {
		VARINT = 0,
		FIXED64 = 1,
		BYTES = 2,
		FIXED32 = 5
	};
	if (!c->left)
		return false;
	uint64_t key = cursor_varint(c), type = key & 7;
	*field = (struct field){ .tag = key >> 3 };
	if (type == VARINT)
		field->number = cursor_varint(c);
	else if (type == BYTES)
		field->bytes = cursor_slice(c, cursor_varint(c));
	else if (type == FIXED64 || type == FIXED32)
		cursor_bytes(c, type == FIXED64 ? 8 : 4);
	else
		cursor_fail(c);
	return !c->overrun;
}

/** The last field of a message that has the tag, or zeros. */
static struct field find_field(struct cursor message, uint64_t tag)
{
	struct field found = { 0 };
	for (struct field field; next_field(&message, &field);)
		if (field.tag == tag)
			found = field;
	return found;
}

static void read_file2(struct simpleperf *s, struct cursor *c)
{
	enum {
		PATH = 1,
		TYPE,
		MIN_VADDR,
		SYMBOL, // {1 vaddr, 2 size, 3 name}
		ELF_FILE = 6,
		MODULE, // either has the offset of min_vaddr as its field 1
	};
	struct symbol_file *file = add_file(s);
	for (struct field field; next_field(c, &field);) {
		if (field.tag == PATH) {
			file->path = intern(s, field.bytes.at, field.bytes.left);
		} else if (field.tag == TYPE) {
			file->type = field.number;
		} else if (field.tag == MIN_VADDR) {
			file->min_vaddr = field.number;
		} else if (field.tag == SYMBOL) {
			struct cursor name = find_field(field.bytes, 3).bytes;
			add_symbol(file, find_field(field.bytes, 1).number,
				   find_field(field.bytes, 2).number,
				   intern(s, name.at, name.left));
		} else if (field.tag == ELF_FILE || field.tag == MODULE) {
			file->min_vaddr_offset = find_field(field.bytes, 1).number;
		}
	}
}

static void read_files(struct simpleperf *s, struct span section,
		       void (*read)(struct simpleperf *s, struct cursor *c))
{
	struct cursor c = cursor_of(section.data, section.size, s->trace->info.events.big_endian);
	while (c.left) {
		struct cursor entry = cursor_slice(&c, cursor_u32(&c));
		read(s, &entry);
		if (entry.overrun) {
			trace_note_damage(s->trace, "its table of symbols is malformed");
			return;
		}
	}
}

/** Finds what turns the file's symbol addresses into ours, if anything does. */
static bool find_shift(const struct simpleperf *s, const struct symbol_file *file, uint64_t *shift)
{
	struct hash_key key = hash_key_of(file->path, strlen(file->path));
	uint32_t id = hash_map_get(&s->placement_ids, key.wide, key.narrow);
	const struct placement *place = id ? &s->placements.items[id - 1] : NULL;
	bool has_offset = file->min_vaddr_offset != NO_OFFSET;
	*shift = 0;
	if (file->type == FILE_KERNEL || file->type == FILE_DEX)
		return true;
	if (!place)
		return false;
	if (place->is_jit || file->type == FILE_SYMBOL_MAP) {
		*shift = place->file_offset - place->start;
		return !place->varies;
	}
	if (file->type == FILE_ELF)
		*shift = (has_offset ? file->min_vaddr_offset : place->file_offset) -
			 file->min_vaddr;
	// A module's symbols are from its file, or else from kallsyms and in place already.
	else if (file->functions.items[0].start < place->start)
		*shift = place->start + (has_offset ? file->min_vaddr_offset : 0) - file->min_vaddr;
	return file->type == FILE_ELF || file->type == FILE_MODULE;
}

static void store_symbols(struct simpleperf *s, const struct symbol_file *file)
{
	uint64_t shift;
	if (!file->path || !file->functions.count || !find_shift(s, file, &shift))
		return;
	struct stored_names *names =
		name_store_add(&s->trace->names, &(struct file_identity){ .path = file->path });
	names->quality = NAMES_FUNCTIONS;
	vector_for_each(function, &file->functions)
		vector_push(&names->functions, *function)->start += shift;
}

/** Each line is NAME,TYPE,CONFIG. They are in the order of the events, but may be fewer. */
static void name_events(struct event_list *events, const char *lines)
{
	AUTO_FREE char *copy = mem_strdup(lines);
	AUTO_VECTOR(const char *) names = { 0 };
	AUTO_HASH_MAP name_ids = { 0 };
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char *config = strrchr(line, ',');
		char *type = config ? memrchr(line, ',', config - line) : NULL;
		if (!type)
			continue;
		struct hash_key key = { strtoull(config + 1, NULL, 10),
					strtoul(type + 1, NULL, 10) };
		const char *name = perf_text_copy(&events->arena,
						  (struct span){ (uint8_t *)line, type - line });
		struct event *event =
			names.count < events->all.count ? events->all.items[names.count] : NULL;
		if (event && !event->name && event->attr.config == key.wide &&
		    event->attr.type == key.narrow)
			event->name = name;
		vector_push(&names, name);
		hash_map_set(&name_ids, key.wide, key.narrow, names.count);
	}
	vector_for_each(event, &events->all) {
		uint32_t id = hash_map_get(&name_ids, (*event)->attr.config, (*event)->attr.type);
		// An AUX event's config holds settings that the list leaves out.
		if (!id && names.count == events->all.count)
			id = (*event)->index + 1;
		if (id && !(*event)->name)
			(*event)->name = names.items[id - 1];
	}
}

static void read_meta_info(struct trace_info *info, struct span section)
{
	const char *event_types = NULL, *version = NULL;
	for (struct cursor c = cursor_of(section.data, section.size, false); c.left;) {
		const char *key = cursor_string(&c), *value = cursor_string(&c);
		if (!strcmp(key, "event_type_info"))
			event_types = value;
		else if (!strcmp(key, "simpleperf_version"))
			version = value;
	}
	if (event_types)
		name_events(&info->events, event_types);
	if (version) {
		AUTO_FREE char *recorder = mem_printf("simpleperf %.200s", version);
		info->recorder = arena_strdup(&info->arena, recorder);
	}
}

void simpleperf_read_features(struct simpleperf *s, const struct perf_header *header)
{
	if (header->listed[FEATURE_SIMPLEPERF_META_INFO])
		adopt_stray_ids(s, &s->trace->info.events);
	read_meta_info(&s->trace->info, header->features[FEATURE_SIMPLEPERF_META_INFO]);
	read_files(s, header->features[FEATURE_SIMPLEPERF_FILE], read_file);
	read_files(s, header->features[FEATURE_SIMPLEPERF_FILE2], read_file2);
	vector_for_each(file, &s->files)
		store_symbols(s, file);
}
