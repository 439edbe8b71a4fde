#include "analyze/reports/comparison.h"

#include <math.h>

#include "analyze/reports/noise.h"
#include "analyze/show/by_event.h"

static struct error *load_side(struct comparison *comparison, struct analysis *analysis,
			       const char *sql, unsigned side, struct result *events)
{
	CLEANUP(database_deinit) struct database database = { 0 };
	char *const *path = &analysis->inputs.items[side];
	TRY(analysis_open(analysis, &database, path, 1, sql));
	return error_prefix(
		by_event_list(database.db, events)
			?: merged_tree_load(&comparison->tree, database.db, sql, side, 0),
		"%s", *path);
}

static struct weight whole_of(const struct result *events, size_t row)
{
	return (struct weight){ result_int(events, row, "samples"),
				result_int(events, row, "period") };
}

static bool is_exact(const struct result *events, size_t row)
{
	bool derived = result_get(events, row, "type").kind == VALUE_NULL;
	return derived || whole_of(events, row).samples == whole_of(events, row).period;
}

static void match_events(struct comparison *comparison, const struct result *before,
			 const struct result *after)
{
	struct string_pool *strings = &comparison->tree.strings;
	AUTO_HASH_MAP rows_after = { 0 };
	for (size_t a = 0; a < result_rows(after); a++)
		hash_map_set(&rows_after, string_pool_add(strings, result_text(after, a, "name")),
			     0, a + 1);
	for (size_t b = 0; b < result_rows(before); b++) {
		uint32_t name = string_pool_add(strings, result_text(before, b, "name"));
		size_t a = hash_map_get(&rows_after, name, 0);
		if (!name || !a--)
			continue;
		struct compared_event event = {
			.name = string_pool_text(strings, name),
			.unit = string_pool_intern(strings, result_text(before, b, "unit") ?: ""),
			.whole = { whole_of(before, b), whole_of(after, a) },
			.is_exact = is_exact(before, b) && is_exact(after, a),
		};
		event.node_id = merged_tree_event(&comparison->tree, event.name);
		if (event.whole[0].samples || event.whole[1].samples)
			vector_push(&comparison->events, event);
	}
}

static void note_unmatched(const struct comparison *comparison, struct analysis *analysis,
			   unsigned side, const struct result *events)
{
	struct string_pool matched = { 0 };
	vector_for_each(event, &comparison->events)
		string_pool_add(&matched, event->name);
	for (size_t row = 0; row < result_rows(events); row++) {
		const char *name = result_text(events, row, "name") ?: "";
		if (whole_of(events, row).samples && !string_pool_find(&matched, name))
			notes_add(&analysis->notes, "only %s recorded %s",
				  analysis->inputs.items[side], name);
	}
	string_pool_deinit(&matched);
}

static void walk(struct comparison *comparison)
{
	merged_tree_walk(&comparison->tree, &comparison->visits);
	AUTO_HASH_MAP numbers = { 0 };
	for (size_t i = 0; i < comparison->events.count; i++)
		hash_map_set(&numbers, comparison->events.items[i].node_id, 0, i + 1);
	uint32_t number = 0;
	vector_for_each(visit, &comparison->visits) {
		if (!visit->depth)
			number = hash_map_get(&numbers, visit->node_id, 0);
		if (!number)
			continue;
		struct compared_event *event = &comparison->events.items[number - 1];
		event->first = event->first ?: visit + 1;
		event->end = visit + 1;
	}
}

struct error *comparison_init(struct comparison *comparison, struct analysis *analysis,
			      const char *sql)
{
	*comparison = (struct comparison){ 0 };
	merged_tree_init(&comparison->tree, true);
	AUTO_RESULT before = { 0 };
	AUTO_RESULT after = { 0 };
	TRY(load_side(comparison, analysis, sql, 0, &before));
	TRY(load_side(comparison, analysis, sql, 1, &after));
	match_events(comparison, &before, &after);
	note_unmatched(comparison, analysis, 0, &before);
	note_unmatched(comparison, analysis, 1, &after);
	if (!comparison->events.count)
		return error_new(ERR_UNSUPPORTED, "the two have no sampled event in common");
	walk(comparison);
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	merged_tree_deinit(&comparison->tree);
	vector_deinit(&comparison->visits);
	vector_deinit(&comparison->events);
}

static void sum_functions(const struct comparison *comparison, const struct compared_event *event,
			  bool with_callees, change_list *changes)
{
	const struct merged_tree *tree = &comparison->tree;
	AUTO_FREE struct {
		size_t change;	// an index, or 0
		uint32_t calls; // on the path to the present node
	} *functions = mem_zalloc(tree->functions.count, sizeof(*functions));
	AUTO_VECTOR(uint32_t) path = { 0 };
	for (const struct merged_visit *visit = event->first; visit < event->end; visit++) {
		const struct merged_node *node = &tree->nodes.items[visit->node_id];
		while (path.count >= visit->depth)
			functions[path.items[--path.count]].calls--;
		vector_push(&path, node->function_id);
		bool reentered = functions[node->function_id].calls++;
		if (with_callees ? reentered
				 : !node->sides[0].self.samples && !node->sides[1].self.samples)
			continue;
		size_t *index = &functions[node->function_id].change;
		if (!*index) {
			*index = changes->count;
			vector_push(changes,
				    (struct change){ &tree->functions.items[node->function_id] });
		}
		for (unsigned side = 0; side < MAX_SIDES; side++)
			weight_add(&changes->items[*index].sides[side],
				   with_callees ? node->sides[side].total : node->sides[side].self);
	}
}

/** A function without samples on one side would have had that side's usual period. */
static double sample_period(const struct compared_event *event, const struct change *change,
			    unsigned side)
{
	struct weight weight = change->sides[side].samples  ? change->sides[side]
			       : event->whole[side].samples ? event->whole[side]
							    : event->whole[!side];
	return fmax(weight.period, 1) / weight.samples;
}

static void judge(const struct compared_event *event, change_list *changes)
{
	AUTO_FREE struct noise_test *tests = NEW_ARRAY(struct noise_test, changes->count);
	for (size_t i = 0; i < changes->count; i++) {
		for (unsigned side = 0; side < MAX_SIDES; side++) {
			tests[i].samples[side] = changes->items[i].sides[side].samples;
			tests[i].sample_period[side] =
				sample_period(event, &changes->items[i], side);
		}
	}
	noise_judge(tests, changes->count);
	for (size_t i = 0; i < changes->count; i++) {
		struct change *change = &changes->items[i];
		change->beyond_noise =
			event->is_exact ? change_difference(change) : tests[i].beyond_noise;
		change->p_value = event->is_exact ? !change->beyond_noise : tests[i].p_value;
	}
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	if (!a->function || !b->function)
		return COMPARE(!b->function, !a->function);
	if (a->beyond_noise != b->beyond_noise)
		return COMPARE(b->beyond_noise, a->beyond_noise);
	return COMPARE(fabs(change_difference(b)), fabs(change_difference(a)))
		       ?: strcmp(a->function->name, b->function->name);
}

void comparison_changes(const struct comparison *comparison, const struct compared_event *event,
			bool with_callees, change_list *changes)
{
	vector_push(changes, (struct change){ NULL, { event->whole[0], event->whole[1] } });
	sum_functions(comparison, event, with_callees, changes);
	judge(event, changes);
	vector_sort(changes, compare_changes);
}

void comparison_path_changes(const struct comparison *comparison,
			     const struct compared_event *event, change_list *changes)
{
	const struct merged_tree *tree = &comparison->tree;
	for (const struct merged_visit *visit = event->first; visit < event->end; visit++) {
		const struct merged_node *node = &tree->nodes.items[visit->node_id];
		vector_push(changes,
			    (struct change){ &tree->functions.items[node->function_id],
					     { node->sides[0].total, node->sides[1].total } });
	}
	judge(event, changes);
}
