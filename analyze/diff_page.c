#include "analyze/diff_page.h"

#include <unistd.h>

#include "base/output_file.h"
#include "base/text.h"
#include "convert/html_diff.h"

static const char *keep_text(struct arena *arena, const char *text)
{
	AUTO_BUFFER valid = { 0 };
	text_add_utf8(&valid, text, strlen(text));
	return arena_strdup(arena, buffer_text(&valid));
}

static void fill_side(const struct comparison *comparison, unsigned side, struct diff_side *out)
{
	const struct merged_tree *tree = &comparison->tree;
	AUTO_FREE uint32_t *positions = NEW_ARRAY(uint32_t, tree->nodes.count);
	const struct compared_event *event = comparison->events.items;
	for (const struct merged_visit *visit = event->first; visit < event->end; visit++) {
		const struct merged_node *node = &tree->nodes.items[visit->node_id];
		const struct merged_function *function = &tree->functions.items[node->function_id];
		struct merged_weights weights = node->sides[side];
		if (!weights.total.samples)
			continue;
		vector_push(&out->nodes,
			    (struct diff_node){ positions[node->parent_id], function->name,
						function->dso, weights.self.samples,
						weights.self.period });
		positions[visit->node_id] = out->nodes.count;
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

	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct html_diff diff = {
		.before.name = keep_text(&arena, analysis->inputs.items[0]),
		.after.name = keep_text(&arena, analysis->inputs.items[1]),
		.event = comparison->events.items[0].name,
		.unit = comparison->events.items[0].unit,
		.is_exact = comparison->events.items[0].is_exact,
	};
	fill_side(comparison, 0, &diff.before);
	fill_side(comparison, 1, &diff.after);
	vector_for_each(note, &analysis->notes.lines)
		vector_push(&diff.caveats, keep_text(&arena, *note));
	if (comparison->events.count > 1)
		notes_add(&analysis->notes, "the page shows %s; --event picks another", diff.event);

	struct stream stream;
	stream_init(&stream, file.fd, path, COMPRESS_NONE);
	struct error *err = html_diff_write(&diff, &stream);
	err = error_first(err, stream_finish(&stream));
	vector_deinit(&diff.before.nodes);
	vector_deinit(&diff.after.nodes);
	vector_deinit(&diff.caveats);
	return err ?: output_file_commit(&file);
}
