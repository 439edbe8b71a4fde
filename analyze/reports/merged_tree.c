#include "analyze/reports/merged_tree.h"

enum node_column {
	EVENT,
	ID,
	PARENT_ID,
	FUNCTION_ID,
	SYMBOL,
	DSO,
	SELF_SAMPLES,
	SELF_PERIOD,
	TOTAL_SAMPLES,
	TOTAL_PERIOD,
};

enum function_key {
	KEY_EVENT,
	KEY_NAME,
	KEY_FIRST_SIDE,
};

void merged_tree_init(struct merged_tree *tree, bool by_name)
{
	*tree = (struct merged_tree){ .by_name = by_name };
	vector_at(&tree->functions, 0);
	vector_at(&tree->nodes, 0);
}

void merged_tree_deinit(struct merged_tree *tree)
{
	vector_deinit(&tree->functions);
	vector_deinit(&tree->nodes);
	hash_map_deinit(&tree->function_ids);
	hash_map_deinit(&tree->node_ids);
	string_pool_deinit(&tree->strings);
}

static uint32_t child_of(struct merged_tree *tree, uint32_t parent_id, uint32_t function_id)
{
	uint32_t *id = hash_map_slot(&tree->node_ids, parent_id, function_id);
	if (!*id) {
		*id = tree->nodes.count;
		vector_push(&tree->nodes, (struct merged_node){ parent_id, function_id });
	}
	return *id;
}

static uint32_t add_function(struct merged_tree *tree, uint64_t key, enum function_key kind,
			     struct merged_function function)
{
	uint32_t *id = hash_map_slot(&tree->function_ids, key, kind);
	if (!*id) {
		*id = tree->functions.count;
		vector_push(&tree->functions, function);
	}
	return *id;
}

uint32_t merged_tree_event(struct merged_tree *tree, const char *name)
{
	uint32_t text = string_pool_add(&tree->strings, name);
	struct merged_function event = { string_pool_text(&tree->strings, text) };
	return child_of(tree, 0, add_function(tree, text, KEY_EVENT, event));
}

static const char *text_at(sqlite3_stmt *row, enum node_column column, struct buffer *scratch)
{
	return value_as_text(query_value(row, column, scratch));
}

static uint32_t function_of(struct merged_tree *tree, sqlite3_stmt *row, unsigned side,
			    struct buffer *scratch)
{
	uint64_t stored_id = sqlite3_column_int64(row, FUNCTION_ID);
	uint32_t id = hash_map_get(&tree->function_ids, stored_id, KEY_FIRST_SIDE + side);
	if (id)
		return id;
	uint32_t name = string_pool_add(&tree->strings, text_at(row, SYMBOL, scratch) ?: "");
	struct merged_function function = {
		string_pool_text(&tree->strings, name),
		string_pool_intern(&tree->strings, text_at(row, DSO, scratch)),
	};
	if (!tree->by_name)
		return add_function(tree, stored_id, KEY_FIRST_SIDE + side, function);
	id = add_function(tree, name, KEY_NAME, function);
	hash_map_set(&tree->function_ids, stored_id, KEY_FIRST_SIDE + side, id);
	return id;
}

static struct weight weight_at(sqlite3_stmt *row, enum node_column samples)
{
	return (struct weight){ sqlite3_column_int64(row, samples),
				sqlite3_column_int64(row, (int)samples + 1) };
}

struct error *merged_tree_load(struct merged_tree *tree, sqlite3 *db, const char *sql,
			       unsigned side)
{
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(db, sql, &row));
	AUTO_HASH_MAP merged_ids = { 0 };
	AUTO_BUFFER scratch = { 0 };
	struct error *err = NULL;
	while (query_step(row, &err)) {
		int64_t parent = sqlite3_column_int64(row, PARENT_ID);
		uint32_t parent_id =
			parent ? hash_map_get(&merged_ids, parent, 0)
			       : merged_tree_event(tree, text_at(row, EVENT, &scratch) ?: "");
		if (!parent_id)
			return error_new(ERR_CORRUPT, "call_tree has a node ahead of its parent");
		uint32_t function_id = function_of(tree, row, side, &scratch);
		bool joins_parent = sqlite3_column_int64(row, FUNCTION_ID) <= 0 &&
				    tree->nodes.items[parent_id].function_id == function_id;
		uint32_t id = joins_parent ? parent_id : child_of(tree, parent_id, function_id);
		hash_map_set(&merged_ids, sqlite3_column_int64(row, ID), 0, id);

		struct weight total = weight_at(row, TOTAL_SAMPLES);
		weight_add(&tree->nodes.items[id].sides[side].self, weight_at(row, SELF_SAMPLES));
		if (!joins_parent)
			weight_add(&tree->nodes.items[id].sides[side].total, total);
		if (!parent)
			weight_add(&tree->nodes.items[parent_id].sides[side].total, total);
	}
	return err;
}

/** The samples that end at one node, on their way out to its root. */
struct climber {
	uint32_t old_id, new_id;
	struct weight weight;
	double least_period;
};

void merged_tree_reverse(struct merged_tree *tree, double least_share)
{
	size_t count = tree->nodes.count;
	AUTO_FREE struct merged_node *old = TAKE(tree->nodes.items);
	vector_deinit(&tree->nodes);
	vector_at(&tree->nodes, 0);
	hash_map_clear(&tree->node_ids);

	AUTO_FREE uint32_t *event_of = NEW_ARRAY(uint32_t, count);
	AUTO_VECTOR(struct climber) climbers = { 0 };
	for (uint32_t id = 1; id < count; id++) {
		uint32_t parent_id = old[id].parent_id;
		event_of[id] =
			parent_id ? event_of[parent_id] : child_of(tree, 0, old[id].function_id);
		struct weight *whole = &tree->nodes.items[event_of[id]].sides[0].total;
		if (!parent_id)
			*whole = old[id].sides[0].total;
		else if (old[id].sides[0].self.samples)
			vector_push(&climbers,
				    (struct climber){ id, event_of[id], old[id].sides[0].self,
						      least_share * whole->period });
	}
	// All take each step together, so that a path's total is known before they go on.
	for (bool innermost = true; climbers.count; innermost = false) {
		vector_for_each(climber, &climbers) {
			climber->new_id =
				child_of(tree, climber->new_id, old[climber->old_id].function_id);
			climber->old_id = old[climber->old_id].parent_id;
			struct merged_weights *weights = tree->nodes.items[climber->new_id].sides;
			weight_add(&weights->total, climber->weight);
			if (innermost)
				weight_add(&weights->self, climber->weight);
		}
		size_t kept = 0;
		vector_for_each(climber, &climbers)
			if (old[climber->old_id].parent_id &&
			    tree->nodes.items[climber->new_id].sides[0].total.period >=
				    climber->least_period)
				climbers.items[kept++] = *climber;
		climbers.count = kept;
	}
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct merged_tree *tree = context;
	const struct merged_node *a = &tree->nodes.items[*(const uint32_t *)left];
	const struct merged_node *b = &tree->nodes.items[*(const uint32_t *)right];
	if (a->parent_id != b->parent_id || !a->parent_id)
		return COMPARE(a->parent_id, b->parent_id) ?: COMPARE(a, b);
	return COMPARE(b->sides[0].total.period, a->sides[0].total.period)
		       ?: strcmp(tree->functions.items[a->function_id].name,
				 tree->functions.items[b->function_id].name)
				  ?: COMPARE(a, b);
}

void merged_tree_walk(const struct merged_tree *tree, merged_visits *visits)
{
	size_t count = tree->nodes.count - 1;
	AUTO_FREE uint32_t *sorted = NEW_ARRAY(uint32_t, count + 1);
	for (uint32_t i = 0; i < count; i++)
		sorted[i] = i + 1;
	qsort_r(sorted, count, sizeof(*sorted), compare_nodes, (void *)tree);
	AUTO_FREE uint32_t *children_end = NEW_ARRAY(uint32_t, count + 1); // in `sorted`
	for (uint32_t i = 0; i < count; i++)
		children_end[tree->nodes.items[sorted[i]].parent_id] = i + 1;

	AUTO_FREE merged_visits pending = { 0 };
	vector_push(&pending, (struct merged_visit){ 0, -1 });
	while (pending.count) {
		struct merged_visit visit = pending.items[--pending.count];
		if (visit.node_id)
			vector_push(visits, visit);
		for (uint32_t i = children_end[visit.node_id];
		     i && tree->nodes.items[sorted[i - 1]].parent_id == visit.node_id; i--)
			vector_push(&pending,
				    (struct merged_visit){ sorted[i - 1], visit.depth + 1 });
	}
}
