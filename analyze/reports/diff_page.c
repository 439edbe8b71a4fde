/* To the page, the two sides are two events, each with one track and no times. */
#include "analyze/reports/diff_page.h"

#include <unistd.h>

#include "base/output_file.h"
#include "base/text.h"
#include "convert/page/page.h"

/** A path need not be UTF-8. */
static const char *valid_text(struct arena *arena, const char *text)
{
	AUTO_BUFFER valid = { 0 };
	text_add_utf8(&valid, text, strlen(text));
	return arena_strdup(arena, buffer_text(&valid));
}

static void add_description(struct page *page, const struct analysis *analysis,
			    const struct compared_event *event)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	AUTO_VECTOR(const char *) caveats = { 0 };
	vector_for_each(note, &analysis->notes.lines)
		vector_push(&caveats, valid_text(&arena, *note));
	page_add_heading(page, event->name, caveats.items, caveats.count);
	buffer_add_text(&page->data.buffer, "\"events\":[");
	for (unsigned side = 0; side < MAX_SIDES; side++)
		page_add_event(page, side, valid_text(&arena, analysis->inputs.items[side]),
			       event->unit);
	buffer_add_text(&page->data.buffer, "],");
}

/** Lists the ids of the functions that changed beyond noise, with 0 for the whole. */
static void add_changed_functions(struct buffer *out, const struct comparison *comparison,
				  bool with_callees)
{
	AUTO_FREE change_list changes = { 0 };
	comparison_changes(comparison, comparison->events.items, with_callees, &changes);
	const char *separator = "";
	vector_for_each(change, &changes) {
		if (!change->beyond_noise)
			continue;
		buffer_printf(out, "%s%td", separator,
			      change->function ? change->function - comparison->tree.functions.items
					       : 0);
		separator = ",";
	}
}

static void add_changed_nodes(struct buffer *out, const struct comparison *comparison)
{
	AUTO_FREE change_list changes = { 0 };
	comparison_path_changes(comparison, comparison->events.items, &changes);
	const char *separator = "";
	for (size_t i = 0; i < changes.count; i++) {
		if (!changes.items[i].beyond_noise)
			continue;
		buffer_printf(out, "%s%zu", separator, i + 1);
		separator = ",";
	}
}

static void add_header(struct page *page, const struct analysis *analysis,
		       const struct comparison *comparison)
{
	const struct compared_event *event = comparison->events.items;
	struct buffer *out = &page->data.buffer;
	buffer_add_byte(out, '{');
	add_description(page, analysis, event);
	buffer_add_text(out, "\"functions\":[");
	for (uint32_t id = 0; id < comparison->tree.functions.count; id++) {
		const struct merged_function *function = &comparison->tree.functions.items[id];
		page_add_function(page, id, function->name ?: "", function->dso, CODE_UNKNOWN);
	}
	buffer_add_text(out, "],\"beyondNoise\":{\"self\":[");
	add_changed_functions(out, comparison, false);
	buffer_add_text(out, "],\"total\":[");
	add_changed_functions(out, comparison, true);
	buffer_add_text(out, "],\"nodes\":[");
	add_changed_nodes(out, comparison);
	size_t nodes = event->end - event->first;
	buffer_printf(out,
		      "]},\"isDiff\":true,\"traces\":[],\"tracks\":[{\"event\":0},{\"event\":1}],"
		      "\"nodeCount\":%zu,\"entryCount\":%zu,\"slotNs\":1,\"slotCount\":1}%c",
		      nodes + 1, MAX_SIDES * nodes, 0);
}

static void add_tree(struct page *page, const struct merged_tree *tree,
		     const struct compared_event *event)
{
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, tree->nodes.count); // in the page
	for (const struct merged_visit *visit = event->first; visit < event->end; visit++) {
		const struct merged_node *node = &tree->nodes.items[visit->node_id];
		numbers[visit->node_id] = page->node_count;
		page_add_node(page, numbers[node->parent_id], node->function_id);
	}
	for (unsigned side = 0; side < MAX_SIDES; side++) {
		for (const struct merged_visit *visit = event->first; visit < event->end; visit++) {
			struct weight self = tree->nodes.items[visit->node_id].sides[side].self;
			if (self.samples)
				page_add_entry(page, 0, numbers[visit->node_id], self);
		}
		page_end_track(page);
	}
}

/** The page is no more readable than its inputs, and is neither of them. */
static struct error *open_page(const struct analysis *analysis, const char *path,
			       struct output_file *file)
{
	mode_t mode = 0666;
	struct stat old, input;
	bool exists = !stat(path, &old);
	vector_for_each(name, &analysis->inputs) {
		if (!strcmp(*name, "-") ? fstat(STDIN_FILENO, &input) : stat(*name, &input))
			return error_errno("%s", *name);
		if (exists && old.st_dev == input.st_dev && old.st_ino == input.st_ino)
			return error_new(ERR_USAGE, "%s is one of the inputs", path);
		mode = output_mode_within(mode, &input);
	}
	return output_file_open(file, path, mode);
}

struct error *diff_page_write(const struct comparison *comparison, struct analysis *analysis,
			      const char *path)
{
	CLEANUP(output_file_deinit) struct output_file file = { 0 };
	TRY(open_page(analysis, path, &file));

	CLEANUP(page_deinit) struct page page;
	TRY(page_init(&page));
	const struct compared_event *event = comparison->events.items;
	add_header(&page, analysis, comparison);
	add_tree(&page, &comparison->tree, event);
	if (comparison->events.count > 1)
		notes_add(&analysis->notes, "the page shows %s; --event picks another",
			  event->name);

	struct stream stream;
	stream_init(&stream, file.fd, path, COMPRESS_NONE);
	struct error *err = page_write(&page, &stream);
	return error_first(err, stream_finish(&stream)) ?: output_file_commit(&file);
}
