#include "profile/model/frames.h"

#include "base/text.h"
#include "profile/model/namesakes.h"
#include "resolve/symbols/v8_names.h"

/** A module is `[name]`, as the kernel itself spells it. */
static char *short_name(const struct binary *binary)
{
	const char *path = binary->file.path, *slash = strrchr(path, '/');
	const char *base = slash && slash[1] && !text_starts_with(path, "//") ? slash + 1 : path;
	if (binary->kind != BINARY_MODULE || *base == '[')
		return mem_strdup(base);
	char *name = mem_printf("[%.*s]", (int)strcspn(base, "."), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

uint32_t frame_maker_dso(struct frame_maker *maker, struct binary *binary)
{
	if (!binary)
		return 0;
	struct binary_dso *known = vector_at(&maker->dsos, binary->id);
	if (known->binary)
		return known->dso_id;

	// A build is the same on any machine and at any inode, and all JIT code is one dso. Naming
	// is over by now, and may have found a build id that the records lack.
	struct profile *profile = maker->profile;
	struct file_identity file = binary->file;
	file.build_id = symbolizer_report(maker->symbolizer, binary).build_id;
	if (file.build_id.size || !binary_has_offsets(binary))
		file = (struct file_identity){ .path = file.path, .build_id = file.build_id };
	AUTO_FREE char *name = short_name(binary);
	struct dso_row row = { .path = profile_text(profile, file.path),
			       .name = profile_text(profile, name),
			       .kind = binary->kind,
			       .build_id = file.build_id };
	*known = (struct binary_dso){ binary,
				      profile_add_dso(profile, &row, file_identity_key(&file)) };
	return known->dso_id;
}

static const char *text_of(struct frame_maker *maker, const char *text)
{
	if (!text)
		return NULL;
	uint32_t *id = hash_map_slot(&maker->text_ids, (uintptr_t)text, 0);
	if (!*id)
		*id = profile_add_text(maker->profile, text);
	return string_pool_text(&maker->profile->strings, *id);
}

/** `code` is the function itself, or NULL for an inlined copy or a clone. */
static uint32_t symbol_of(struct frame_maker *maker, uint32_t dso_id, const char *name,
			  const char *linkage_name, const struct function *code)
{
	if (!name)
		return 0;
	struct symbol_row row = { dso_id, text_of(maker, name), text_of(maker, linkage_name) };
	enum binary_kind kind = maker->profile->dsos.items[dso_id].kind;
	AUTO_FREE char *without_tier = kind == BINARY_JIT ? v8_name_without_tier(name) : NULL;
	if (without_tier)
		row.name = profile_text(maker->profile, without_tier);
	if (code) {
		row.has_address = true;
		row.address = code->start;
		row.size = kind == BINARY_RUNTIME ? 0 : code->size;
	}
	return profile_add_symbol(maker->profile, &row);
}

static void add_frame(struct frame_maker *maker, struct frame_row frame,
		      const struct source *source)
{
	if (source) {
		frame.file = text_of(maker, source->file);
		frame.line = source->line;
	}
	vector_push(&maker->profile->frames, frame);
}

struct frame_range frame_maker_add(struct frame_maker *maker, const struct code_location *location,
				   struct frame_row frame, bool without_inlines)
{
	uint32_t first = maker->profile->frames.count;
	frame.dso_id = frame_maker_dso(maker, location->binary);
	frame.address = location->address;
	const struct function *function = location->function;
	frame.has_offset = function && !profile_is_runtime(maker->profile, frame.dso_id);
	frame.offset = frame.has_offset ? location->address - function->start : 0;

	const struct source *source = location->source;
	for (; source && source->caller; source = source->caller) {
		if (maker->no_inline || without_inlines)
			continue;
		frame.inlined = true;
		frame.symbol_id =
			symbol_of(maker, frame.dso_id, source->name, source->linkage_name, NULL);
		add_frame(maker, frame, source);
	}

	frame.inlined = false;
	frame.symbol_id = 0;
	if (function)
		frame.symbol_id =
			symbol_of(maker, frame.dso_id, function->name, function->linkage_name,
				  function->is_clone ? NULL : function);
	else if (source)
		frame.symbol_id =
			symbol_of(maker, frame.dso_id, source->name, source->linkage_name, NULL);
	add_frame(maker, frame, source);
	return (struct frame_range){ first, maker->profile->frames.count - first };
}

struct frame_range frame_maker_add_truncated(struct frame_maker *maker)
{
	uint32_t symbol_id = symbol_of(maker, 0, "[truncated]", NULL, NULL);
	add_frame(maker, (struct frame_row){ .symbol_id = symbol_id, .is_truncated = true }, NULL);
	return (struct frame_range){ maker->profile->frames.count - 1, 1 };
}

struct frame_range frame_maker_add_syscall(struct frame_maker *maker, const char *name,
					   uint64_t number)
{
	const char *path = profile_text(maker->profile, "[syscall]");
	struct dso_row dso = { path, path, BINARY_ANONYMOUS, .quality = NAMES_FUNCTIONS };
	uint32_t dso_id = profile_add_dso(
		maker->profile, &dso, file_identity_key(&(struct file_identity){ .path = path }));
	uint32_t symbol_id = symbol_of(maker, dso_id, name, NULL, NULL);
	add_frame(maker, (struct frame_row){ number, .dso_id = dso_id, .symbol_id = symbol_id },
		  NULL);
	return (struct frame_range){ maker->profile->frames.count - 1, 1 };
}

void frame_maker_find_static_files(struct frame_maker *maker, struct symbolizer *with_lines)
{
	struct profile *profile = maker->profile;
	AUTO_FREE id_set symbols = { 0 };
	namesakes_find_static(profile, &symbols);
	if (!symbols.count)
		return;
	AUTO_FREE struct binary **binaries = NEW_ARRAY(struct binary *, profile->dsos.count);
	vector_for_each(known, &maker->dsos)
		if (known->binary && known->binary->kind != BINARY_JIT)
			binaries[known->dso_id] = known->binary;
	vector_for_each(frame, &profile->frames) {
		if (frame->file || !binaries[frame->dso_id] ||
		    !id_set_has(&symbols, frame->symbol_id))
			continue;
		const struct source *source =
			symbolizer_source(with_lines, binaries[frame->dso_id], frame->address, 0);
		const char *name = profile->symbols.items[frame->symbol_id].name;
		while (source && source->caller &&
		       !(frame->inlined && profile_text(profile, source->name) == name))
			source = source->caller;
		if (source)
			frame->file = profile_text(profile, source->file);
	}
}

void frame_maker_finish(struct frame_maker *maker)
{
	vector_for_each(known, &maker->dsos) {
		if (!known->binary)
			continue;
		struct binary_report report = symbolizer_report(maker->symbolizer, known->binary);
		struct dso_row *dso = &maker->profile->dsos.items[known->dso_id];
		dso->quality = MAX(dso->quality, report.quality);
		if (!dso->debug_error)
			dso->debug_error = profile_text(maker->profile, report.debug_error);
	}
	vector_deinit(&maker->dsos);
	hash_map_deinit(&maker->text_ids);
}
