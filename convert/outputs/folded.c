/**
 * @file
 * The `folded` output. Stacks that read the same are one line, and lines are sorted frame by frame.
 */
#include <math.h>

#include "base/text.h"
#include "convert/writers.h"
#include "profile/model/call_tree.h"

/** A prefix tree of lines: a thread's name, then its frames. Node 0 is the root. */
struct line_node {
	uint32_t parent, label;
	uint64_t weight;
};

struct folder {
	const struct profile *profile;
	bool has_periods; // or else weights are numbers of samples
	double unit;	  // the weight that counts as 1
	struct call_tree tree;
	struct string_pool labels;
	uint32_t *label_of_function;
	VECTOR(struct line_node) nodes;
	struct hash_map node_ids;
	struct buffer text; // scratch
};

static uint32_t add_label(struct folder *f, const char *name, const char *suffix)
{
	f->text.size = 0;
	text_add_printable(&f->text, name);
	buffer_add_text(&f->text, suffix);
	for (char *at = buffer_text(&f->text); (at = strchr(at, ';'));)
		*at = ':';
	return string_pool_add(&f->labels, buffer_text(&f->text));
}

static void label_functions(struct folder *f)
{
	AUTO_BUFFER name = { 0 };
	f->label_of_function = NEW_ARRAY(uint32_t, f->tree.functions.count);
	for (size_t id = 0; id < f->tree.functions.count; id++) {
		const struct call_function *function = &f->tree.functions.items[id];
		name.size = 0;
		// Scripts match these lines, and most programs have more than one `<module>`.
		if (function->symbol_id && profile_is_runtime(f->profile, function->dso_id))
			buffer_add_text(&name, f->profile->symbols.items[function->symbol_id].name);
		else
			call_function_add_label(&name, f->profile, function->dso_id,
						function->symbol_id);
		f->label_of_function[id] =
			add_label(f, buffer_text(&name), function->in_kernel ? "_[k]" : "");
	}
}

static uint32_t child_of(struct folder *f, uint32_t parent, uint32_t label)
{
	uint32_t *id = hash_map_slot(&f->node_ids, label, parent);
	if (!*id) {
		*id = f->nodes.count;
		vector_push(&f->nodes, (struct line_node){ parent, label });
	}
	return *id;
}

static void add_lines(struct folder *f)
{
	const struct profile *profile = f->profile;
	CLEANUP(total_groups_deinit) struct total_groups groups;
	total_groups_init(&groups, profile, true);
	CLEANUP(call_sums_deinit) struct call_sums sums;
	call_sums_init(&sums, &f->tree);
	AUTO_VECTOR(uint32_t) line_of = { 0 }; // by index in the sums

	vector_for_each(group, &groups.all) {
		const struct event_row *event = &profile->events.items[group->event_id];
		if (!event->selected)
			continue;
		call_sums_of_group(&sums, profile, &groups, group);
		line_of.count = 0;
		vector_for_each(sum, &sums.touched) {
			uint32_t label =
				f->label_of_function[f->tree.nodes.items[sum->node_id].function_id];
			uint32_t line =
				sum->node_id
					? child_of(f, line_of.items[sum->parent], label)
					: child_of(f, 0,
						   add_label(f,
							     profile->tasks.comms
									     .items[group->comm_id]
									     .comm
								     ?: ":-1",
							     ""));
			vector_push(&line_of, line);
			// Samples without even an ip stop at the root, whose label is `[unknown]`.
			if (!sum->node_id && sum->self.samples)
				line = child_of(f, line, label);
			f->nodes.items[line].weight +=
				f->has_periods ? sum->self.period : sum->self.samples;
		}
	}
}

static int compare_labels(const void *left, const void *right, void *labels)
{
	return strcmp(string_pool_text(labels, *(const uint32_t *)left),
		      string_pool_text(labels, *(const uint32_t *)right));
}

/** Links each node's children in the order of their labels. */
static void link_children(struct folder *f, uint32_t *first_child, uint32_t *sibling)
{
	size_t label_count = f->labels.strings.count;
	AUTO_FREE uint32_t *sorted = NEW_ARRAY(uint32_t, label_count);
	for (size_t i = 0; i < label_count; i++)
		sorted[i] = i + 1;
	qsort_r(sorted, label_count, sizeof(*sorted), compare_labels, &f->labels);

	// `sibling` first chains the nodes of each label.
	AUTO_FREE uint32_t *first_with_label = NEW_ARRAY(uint32_t, label_count + 1);
	for (uint32_t id = 1; id < f->nodes.count; id++) {
		sibling[id] = first_with_label[f->nodes.items[id].label];
		first_with_label[f->nodes.items[id].label] = id;
	}
	while (label_count--) {
		for (uint32_t id = first_with_label[sorted[label_count]], next; id; id = next) {
			next = sibling[id];
			sibling[id] = first_child[f->nodes.items[id].parent];
			first_child[f->nodes.items[id].parent] = id;
		}
	}
}

/**
 * It is the running sum that is rounded. The lines under any function are together, so their counts
 * add up to within one of its true weight, however small each is.
 */
static void write_lines(struct folder *f, struct stream *stream)
{
	AUTO_FREE uint32_t *next_child = NEW_ARRAY(uint32_t, f->nodes.count);
	AUTO_FREE uint32_t *sibling = NEW_ARRAY(uint32_t, f->nodes.count);
	link_children(f, next_child, sibling);
	struct buffer *path = &f->text;
	path->size = 0;
	uint64_t weight_so_far = 0, count_so_far = 0;
	for (uint32_t id = 0; id || next_child[0];) {
		uint32_t child = next_child[id];
		if (!child) {
			path->size -=
				string_pool_span(&f->labels, f->nodes.items[id].label).size + 1;
			id = f->nodes.items[id].parent;
			continue;
		}
		next_child[id] = sibling[child];
		id = child;
		buffer_add_span(path, string_pool_span(&f->labels, f->nodes.items[id].label));
		weight_so_far += f->nodes.items[id].weight;
		uint64_t count = llroundl((long double)weight_so_far / f->unit) - count_so_far;
		count_so_far += count;
		if (count) {
			buffer_add_span(&stream->buffer, buffer_span(path));
			buffer_add_byte(&stream->buffer, ' ');
			buffer_add_decimal(&stream->buffer, count);
			buffer_add_byte(&stream->buffer, '\n');
			stream_drain(stream);
		}
		buffer_add_byte(path, ';');
	}
}

struct error *folded_write(struct conversion *c)
{
	TRY(conversion_observe(c, NAME_AT_END, NULL));
	bool in_nanoseconds = event_has_spans(&c->profile.events.items[conversion_pick_event(c)]);
	double mean_period = conversion_mean_period(c);
	struct folder f = { .profile = &c->profile,
			    .has_periods = mean_period,
			    .unit = in_nanoseconds || !mean_period ? 1 : mean_period };
	call_tree_init(&f.tree, &c->profile);
	vector_at(&f.nodes, 0);
	label_functions(&f);
	add_lines(&f);
	write_lines(&f, &c->stream);

	call_tree_deinit(&f.tree);
	string_pool_deinit(&f.labels);
	free(f.label_of_function);
	vector_deinit(&f.nodes);
	hash_map_deinit(&f.node_ids);
	buffer_deinit(&f.text);
	return NULL;
}
