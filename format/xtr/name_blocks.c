#include "format/xtr/name_blocks.h"

enum name_column {
	NAMES_GROUP = 0 * NUMBER_PLANES,
	NAMES_ADDRESS = 1 * NUMBER_PLANES,
	NAMES_SIZE = 2 * NUMBER_PLANES,
	NAMES_TIME = 3 * NUMBER_PLANES,
	NAMES_NAME = 4 * NUMBER_PLANES,
	NAMES_LINKAGE = 5 * NUMBER_PLANES,
	NAMES_FILE = 6 * NUMBER_PLANES,
	NAMES_LINE = 7 * NUMBER_PLANES,
	NAMES_CALLER = 8 * NUMBER_PLANES,
	NAMES_ADDED = 9 * NUMBER_PLANES,
	NAMES_TEXT = 10 * NUMBER_PLANES,
	NAMES_ERRORS,
	NAMES_PLANES,
};

enum string_code {
	STRING_NULL,
	STRING_NEW,
	STRING_FIRST_ID,
};

const struct column_layout names_layout = {
	.planes = NAMES_PLANES,
	.zstd_level = 3,
	.max_inflation = 64,
	.optional_planes = 1,
};

static struct hash_key string_key(const char *text)
{
	return text ? hash_key_of(text, strnlen(text, MAX_NAME_SIZE)) : (struct hash_key){ 0 };
}

static void put_string(struct name_encoder *e, enum name_column column, const char *text)
{
	if (!text) {
		columns_put(&e->columns, column, STRING_NULL);
		return;
	}
	struct hash_key key = string_key(text);
	uint32_t *id = hash_map_slot(&e->string_ids, key.wide, key.narrow);
	columns_put(&e->columns, column, *id ? STRING_FIRST_ID + *id - 1 : STRING_NEW);
	if (*id)
		return;
	*id = e->string_ids.count;
	buffer_add(&e->columns.planes[NAMES_TEXT], text, strnlen(text, MAX_NAME_SIZE));
	buffer_add_byte(&e->columns.planes[NAMES_TEXT], 0);
}

static void put_build_id(struct name_encoder *e, const struct build_id *id)
{
	columns_put(&e->columns, NAMES_GROUP, id->size);
	buffer_add(&e->columns.planes[NAMES_TEXT], id->bytes, id->size);
}

static struct hash_key source_key(const struct source *source, uint32_t caller_id)
{
	struct hash_key key =
		hash_key_with(string_key(source->name), (uint64_t)caller_id << 32 | source->line);
	key = hash_key_with(key, string_key(source->linkage_name).wide);
	return hash_key_with(key, string_key(source->file).wide);
}

/** Codes a source as the longest outer part that is known, and the entries inside that. */
static void put_source(struct name_encoder *e, const struct source *innermost)
{
	const struct source *path[MAX_INLINE_DEPTH];
	size_t left = 0;
	for (const struct source *s = innermost; s && left < MAX_INLINE_DEPTH; s = s->caller)
		path[left++] = s;

	uint32_t id = 0;
	for (; left; left--) {
		struct hash_key key = source_key(path[left - 1], id);
		uint32_t known = hash_map_get(&e->source_ids, key.wide, key.narrow);
		if (!known)
			break;
		id = known;
	}
	// What is known is nearly always recent.
	columns_put(&e->columns, NAMES_CALLER, id ? e->source_ids.count + 1 - id : 0);
	columns_put(&e->columns, NAMES_ADDED, left);
	for (; left; left--) {
		const struct source *source = path[left - 1];
		struct hash_key key = source_key(source, id);
		id = e->source_ids.count + 1;
		hash_map_set(&e->source_ids, key.wide, key.narrow, id);
		put_string(e, NAMES_NAME, source->name);
		put_string(e, NAMES_LINKAGE, source->linkage_name);
		put_string(e, NAMES_FILE, source->file);
		columns_put(&e->columns, NAMES_LINE, source->line);
	}
}

void name_encoder_add(struct name_encoder *e, const struct name_group *group)
{
	struct column_writer *columns = &e->columns;
	const struct file_identity *file = group->file;
	put_string(e, NAMES_GROUP, file->path);
	put_build_id(e, &file->build_id);
	put_build_id(e, &group->build_id);
	const uint64_t numbers[] = { file->major,	 file->minor,	 file->inode,
				     file->generation,	 group->quality, group->function_count,
				     group->source_count };
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		columns_put(columns, NAMES_GROUP, numbers[i]);
	const char *error = group->debug_error ?: "";
	buffer_add(&columns->planes[NAMES_ERRORS], error, strnlen(error, MAX_NAME_SIZE));
	buffer_add_byte(&columns->planes[NAMES_ERRORS], 0);

	uint64_t address = 0, time = 0;
	for (size_t i = 0; i < group->function_count; i++) {
		const struct function *function = group->functions[i];
		columns_put_change(columns, NAMES_ADDRESS, function->start, &address);
		columns_put_change(columns, NAMES_TIME, function->time, &time);
		columns_put(columns, NAMES_SIZE, function->size);
		columns_put(columns, NAMES_ADDED, function->is_clone);
		put_string(e, NAMES_NAME, function->name);
		put_string(e, NAMES_LINKAGE, function->linkage_name);
	}
	for (size_t i = 0; i < group->source_count; i++) {
		columns_put_change(columns, NAMES_ADDRESS, group->sources[i].address, &address);
		columns_put_change(columns, NAMES_TIME, group->sources[i].time, &time);
		put_source(e, group->sources[i].source);
	}
}

void name_encoder_end_segment(struct name_encoder *e)
{
	hash_map_deinit(&e->string_ids);
	hash_map_deinit(&e->source_ids);
	columns_end_segment(&e->columns);
}

void name_encoder_deinit(struct name_encoder *e)
{
	name_encoder_end_segment(e);
	column_writer_deinit(&e->columns);
}

/** Marks the block as malformed. */
static void reject(struct name_decoder *d)
{
	cursor_fail(&d->columns.planes[NAMES_TEXT]);
}

static const char *get_string(struct name_decoder *d, enum name_column column)
{
	uint64_t code = columns_get(&d->columns, column);
	if (code == STRING_NEW) {
		const char *text = cursor_string(&d->columns.planes[NAMES_TEXT]);
		size_t size = strlen(text);
		if (size > MAX_NAME_SIZE)
			reject(d);
		return *vector_push(&d->strings, arena_copy(&d->store->arena, text, size));
	}
	if (code - STRING_FIRST_ID < d->strings.count)
		return d->strings.items[code - STRING_FIRST_ID];
	if (code != STRING_NULL)
		reject(d);
	return NULL;
}

static struct build_id get_build_id(struct name_decoder *d)
{
	uint64_t size = columns_get(&d->columns, NAMES_GROUP);
	struct span bytes = cursor_span(&d->columns.planes[NAMES_TEXT], size, 1);
	return build_id_of(bytes.data, bytes.size);
}

/** NULL on failure. */
static const struct source *get_source(struct name_decoder *d)
{
	uint64_t age = columns_get(&d->columns, NAMES_CALLER);
	uint64_t added = columns_get(&d->columns, NAMES_ADDED);
	if (age > d->sources.count)
		return NULL;
	struct decoded_source last =
		age ? d->sources.items[d->sources.count - age] : (struct decoded_source){ 0 };
	if (added > MAX_INLINE_DEPTH - last.depth)
		return NULL;
	for (; added; added--) {
		struct source *source =
			ARENA_NEW(&d->store->arena, struct source, .caller = last.source);
		source->name = get_string(d, NAMES_NAME);
		source->linkage_name = get_string(d, NAMES_LINKAGE);
		source->file = get_string(d, NAMES_FILE);
		source->line = columns_get(&d->columns, NAMES_LINE);
		last = (struct decoded_source){ source, last.depth + 1 };
		vector_push(&d->sources, last);
	}
	return last.source;
}

static bool get_group(struct name_decoder *d)
{
	struct column_reader *columns = &d->columns;
	struct file_identity file = { .path = get_string(d, NAMES_GROUP) };
	file.build_id = get_build_id(d);
	struct build_id build_id = get_build_id(d);
	file.major = columns_get(columns, NAMES_GROUP);
	file.minor = columns_get(columns, NAMES_GROUP);
	file.inode = columns_get(columns, NAMES_GROUP);
	file.generation = columns_get(columns, NAMES_GROUP);
	uint64_t quality = columns_get(columns, NAMES_GROUP);
	uint64_t functions = columns_get(columns, NAMES_GROUP);
	uint64_t sources = columns_get(columns, NAMES_GROUP);
	struct cursor *errors = &columns->planes[NAMES_ERRORS];
	const char *error = errors->left ? cursor_string(errors) : "";
	if (!file.path || strlen(error) > MAX_NAME_SIZE || columns_overrun(columns))
		return false;
	struct stored_names *names = name_store_add(d->store, &file);
	names->build_id = build_id;
	names->quality = MIN(quality, NAMES_LINES);
	names->debug_error = *error ? string_pool_intern(&d->store->strings, error) : NULL;

	uint64_t address = 0, time = 0;
	for (; functions; functions--) {
		struct function function = { .start = columns_get_change(columns, NAMES_ADDRESS,
									 &address) };
		function.time = columns_get_change(columns, NAMES_TIME, &time);
		function.size = columns_get(columns, NAMES_SIZE);
		function.is_clone = columns_get(columns, NAMES_ADDED) & 1;
		function.name = get_string(d, NAMES_NAME);
		function.linkage_name = get_string(d, NAMES_LINKAGE);
		if (columns_overrun(columns) || !(function.name || function.linkage_name))
			return false;
		vector_push(&names->functions, function);
	}
	for (; sources; sources--) {
		columns_get_change(columns, NAMES_ADDRESS, &address);
		columns_get_change(columns, NAMES_TIME, &time);
		const struct source *source = get_source(d);
		if (!source || columns_overrun(columns))
			return false;
		stored_names_add_source(names, address, time, source);
	}
	return true;
}

bool name_decoder_read(struct name_decoder *d, const struct block *block)
{
	if (block->starts_segment)
		d->strings.count = d->sources.count = 0;
	bool good = columns_unpack(&d->columns, block);
	for (uint32_t i = 0; good && i < block->count; i++)
		good = get_group(d);
	return good;
}

void name_decoder_deinit(struct name_decoder *d)
{
	vector_deinit(&d->strings);
	vector_deinit(&d->sources);
	column_reader_deinit(&d->columns);
}
