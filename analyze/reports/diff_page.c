/* To the page, the two sides are two events, each with one track and no times. */
#include "analyze/reports/diff_page.h"

#include <unistd.h>

#include "analyze/reports/changes.h"
#include "base/output_file.h"
#include "base/text.h"
#include "convert/page/page.h"

/** The page is made to be sent, so it names no folder. A path need not be UTF-8. */
static const char *shown_text(struct arena *arena, const struct private_paths *paths,
			      const char *text)
{
	AUTO_FREE char *shortened = private_paths_shorten(paths, text);
	AUTO_BUFFER valid = { 0 };
	text_add_utf8(&valid, shortened, strlen(shortened));
	return arena_strdup(arena, buffer_text(&valid));
}

static void add_description(struct page *page, struct analysis *analysis,
			    const struct comparison *comparison)
{
	const struct compared_event *event = comparison->events.items;
	struct private_paths *paths = &analysis->notes.paths;
	vector_for_each(run, &comparison->runs)
		private_paths_add(paths, run->path);
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	AUTO_VECTOR(const char *) caveats = { 0 };
	CLEANUP(caveats_deinit) caveat_list notes = { 0 };
	notes_list(&analysis->notes, &notes);
	vector_for_each(note, &notes)
		vector_push(&caveats, shown_text(&arena, paths, *note));
	page_add_heading(page, event->name, caveats.items, caveats.count);

	const char *names[SIDES];
	const struct compared_run *first = comparison->runs.items;
	for (unsigned side = 0; side < SIDES; first += comparison->run_counts[side++]) {
		size_t others = comparison->run_counts[side] - 1;
		AUTO_FREE char *name =
			others ? mem_printf("mean of %s and %zu more", first->path, others)
			       : mem_strdup(first->path);
		names[side] = shown_text(&arena, paths, name);
	}
	bool are_alike = !strcmp(names[0], names[1]);
	json_begin_array(&page->header, "events");
	page_add_event(page, are_alike ? "before" : names[0], event->unit);
	page_add_event(page, are_alike ? "after" : names[1], event->unit);
	json_end(&page->header);
}

/** Lists the ids of the functions that changed beyond noise, with 0 for the whole. */
static void add_changed_functions(struct json *j, const struct comparison *comparison,
				  bool with_callees)
{
	AUTO_FREE change_list changes = { 0 };
	changes_of_functions(&changes, comparison, comparison->events.items, with_callees);
	json_begin_array(j, with_callees ? "total" : "self");
	vector_for_each(change, &changes)
		if (change->noise.is_exceeded)
			json_int(j, NULL,
				 change->function
					 ? change->function - comparison->tree.functions.items
					 : 0);
	json_end(j);
}

static void add_changed_nodes(struct json *j, const struct comparison *comparison)
{
	AUTO_FREE change_list changes = { 0 };
	changes_of_paths(&changes, comparison, comparison->events.items, true);
	json_begin_array(j, "nodes");
	for (size_t i = 0; i < changes.count; i++)
		if (changes.items[i].noise.is_exceeded)
			json_uint(j, NULL, i + 1);
	json_end(j);
}

static void add_tracks(struct json *j)
{
	json_begin_array(j, "tracks");
	for (unsigned side = 0; side < SIDES; side++) {
		json_begin_object(j, NULL);
		json_uint(j, "event", side);
		json_end(j);
	}
	json_end(j);
}

static void add_header(struct page *page, struct analysis *analysis,
		       const struct comparison *comparison)
{
	const struct compared_event *event = comparison->events.items;
	struct json *j = &page->header;
	add_description(page, analysis, comparison);
	json_begin_array(j, "functions");
	vector_for_each(function, &comparison->tree.functions)
		page_add_function(page, function->name ?: "", function->dso, CODE_UNKNOWN);
	json_end(j);

	json_begin_object(j, "beyondNoise");
	add_changed_functions(j, comparison, false);
	add_changed_functions(j, comparison, true);
	add_changed_nodes(j, comparison);
	json_end(j);

	json_boolean(j, "isDiff", true);
	json_begin_array(j, "traces");
	json_end(j);
	add_tracks(j);
	size_t nodes = event->end - event->first;
	json_uint(j, "nodeCount", nodes + 1);
	json_uint(j, "entryCount", SIDES * nodes);
	json_uint(j, "slotNs", 1);
	json_uint(j, "slotCount", 1);
	page_end_header(page);
}

static void add_tree(struct page *page, const struct comparison *comparison)
{
	const struct merged_tree *tree = &comparison->tree;
	const struct compared_event *event = comparison->events.items;
	AUTO_FREE change_list changes = { 0 };
	changes_of_paths(&changes, comparison, event, false);
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, tree->nodes.count); // in the page
	for (const struct merged_visit *visit = event->first; visit < event->end; visit++) {
		const struct merged_node *node = &tree->nodes.items[visit->node_id];
		numbers[visit->node_id] = page->node_count;
		page_add_node(page, numbers[node->parent_id], node->function_id);
	}
	for (unsigned side = 0; side < SIDES; side++) {
		for (const struct merged_visit *visit = event->first; visit < event->end; visit++) {
			struct weight self = changes.items[visit - event->first].sides[side];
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
	add_tree(&page, comparison);
	if (comparison->events.count > 1)
		notes_add(&analysis->notes, "the page shows %s; --event picks another",
			  event->name);

	struct stream stream;
	stream_init(&stream, file.fd, path, COMPRESS_NONE);
	struct error *err = page_write(&page, &stream);
	return error_first(err, stream_finish(&stream)) ?: output_file_commit(&file);
}
