#include "analyze/reports/merged_tree.h"

#include "analyze/sql_template.h"
#include "profile/tables/id_map.h"

EMBED(merged_tree_sql, "analyze/reports/merged_tree.sql");

enum number_column {
	ID,
	PARENT_ID,
	FUNCTION_ID,
	SELF_SAMPLES,
	SELF_PERIOD,
	TOTAL_SAMPLES,
	TOTAL_PERIOD,
};

enum name_column {
	EVENT,
	SYMBOL,
	DSO,
	IN_KERNEL,
	IN_RUNTIME,
};

enum function_key {
	KEY_EVENT,
	KEY_NAME,
	KEY_RUNTIME_NAME, // a script's `main` is not its interpreter's
	KEY_STORED_ID,
	KEY_NEW_NAME, // of an event; it leads to a string, and not to a function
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

void merged_tree_rename_event(struct merged_tree *tree, const char *name, const char *new_name)
{
	hash_map_set(&tree->function_ids, string_pool_add(&tree->strings, name), KEY_NEW_NAME,
		     string_pool_add(&tree->strings, new_name));
}

const char *merged_tree_event_name(struct merged_tree *tree, const char *name)
{
	uint32_t text = hash_map_get(&tree->function_ids, string_pool_add(&tree->strings, name),
				     KEY_NEW_NAME);
	return text ? string_pool_text(&tree->strings, text) : name;
}

uint32_t merged_tree_child(struct merged_tree *tree, uint32_t parent_id, const char *name)
{
	uint32_t text = string_pool_add(&tree->strings, name);
	struct merged_function function = { string_pool_text(&tree->strings, text) };
	return child_of(tree, parent_id, add_function(tree, text, KEY_NAME, function));
}

/** A row of `call_tree`. Links are indexes of others, or 0. */
struct stored_node {
	int64_t id, function_id;
	struct weight self, total;
	uint32_t first_child,
		next; // `next` is a sibling, and then another member of its merged node
};

struct stored_function {
	uint32_t merged_id;
	bool in_kernel;
};

struct loading {
	struct merged_tree *tree;
	sqlite3_stmt *numbers, *names;
	struct buffer scratch;
	VECTOR(struct stored_function) functions;
	struct hash_map function_numbers;  // by stored id: an index of `functions`, plus 1
	VECTOR(struct stored_node) stored; // 0 is the parent of the outermost
	VECTOR(uint32_t)
	members; // by merged node: the first stored one whose children are yet to merge
};

static void loading_deinit(struct loading *loading)
{
	sqlite3_finalize(loading->numbers);
	sqlite3_finalize(loading->names);
	buffer_deinit(&loading->scratch);
	vector_deinit(&loading->functions);
	hash_map_deinit(&loading->function_numbers);
	vector_deinit(&loading->stored);
	vector_deinit(&loading->members);
}

static struct error *prepare(sqlite3 *db, const char *part, const char *nodes,
			     sqlite3_stmt **statement)
{
	AUTO_FREE char *subquery = mem_strndup(nodes, strrchr(nodes, ';') - nodes);
	AUTO_BUFFER sql = { 0 };
	sql_template_fill_part(&sql, merged_tree_sql, part, SQL_SETTINGS({ "nodes", subquery }));
	return query_prepare(db, buffer_text(&sql), statement);
}

static struct error *look_up_names(struct loading *loading, const struct stored_node *node)
{
	sqlite3_reset(loading->names);
	sqlite3_bind_int64(loading->names, 1, node->id);
	struct error *err = NULL;
	if (query_step(loading->names, &err))
		return NULL;
	return err ?: error_new(ERR_CORRUPT, "call_tree has a node that its id does not find");
}

static const char *name_at(struct loading *loading, enum name_column column)
{
	return value_as_text(query_value(loading->names, column, &loading->scratch));
}

static struct error *find_function(struct loading *loading, const struct stored_node *node,
				   struct stored_function *found)
{
	struct merged_tree *tree = loading->tree;
	uint32_t number = hash_map_get(&loading->function_numbers, node->function_id, 0);
	if (number) {
		*found = loading->functions.items[number - 1];
		return NULL;
	}
	TRY(look_up_names(loading, node));
	uint32_t name = string_pool_add(&tree->strings, name_at(loading, SYMBOL) ?: "");
	struct merged_function function = {
		string_pool_text(&tree->strings, name),
		string_pool_intern(&tree->strings, name_at(loading, DSO)),
		sqlite3_column_int(loading->names, IN_RUNTIME),
	};
	enum function_key name_key = function.in_runtime ? KEY_RUNTIME_NAME : KEY_NAME;
	found->merged_id = tree->by_name
				   ? add_function(tree, name, name_key, function)
				   : add_function(tree, node->function_id, KEY_STORED_ID, function);
	found->in_kernel = sqlite3_column_int(loading->names, IN_KERNEL);
	vector_push(&loading->functions, *found);
	hash_map_set(&loading->function_numbers, node->function_id, 0, loading->functions.count);
	return NULL;
}

static struct weight weight_at(sqlite3_stmt *row, enum number_column samples)
{
	return (struct weight){ sqlite3_column_int64(row, samples),
				sqlite3_column_int64(row, (int)samples + 1) };
}

static struct error *read_nodes(struct loading *loading)
{
	sqlite3_stmt *row = loading->numbers;
	AUTO_FREE id_map indexes = { 0 };
	vector_at(&loading->stored, 0);
	struct error *err = NULL;
	while (query_step(row, &err)) {
		int64_t parent_id = sqlite3_column_int64(row, PARENT_ID);
		uint32_t parent = parent_id ? id_map_get(&indexes, parent_id) : 0;
		if (parent_id && !parent)
			return error_new(ERR_CORRUPT, "call_tree has a node ahead of its parent");
		struct stored_node node = {
			.id = sqlite3_column_int64(row, ID),
			.function_id = sqlite3_column_int64(row, FUNCTION_ID),
			.self = weight_at(row, SELF_SAMPLES),
			.total = weight_at(row, TOTAL_SAMPLES),
			.next = loading->stored.items[parent].first_child,
		};
		loading->stored.items[parent].first_child = loading->stored.count;
		id_map_add(&indexes, node.id, loading->stored.count);
		vector_push(&loading->stored, node);
		// A name that is in several binaries gets that of its first row.
		struct stored_function function;
		if (loading->tree->by_name)
			TRY(find_function(loading, &node, &function));
	}
	return err;
}

/** Makes a stored node a member of a child of `parent_id`, or of that itself in an unnamed run. */
static struct error *merge_node(struct loading *loading, uint32_t index, uint32_t parent_id)
{
	struct merged_tree *tree = loading->tree;
	struct stored_node *node = &loading->stored.items[index];
	struct stored_function function;
	TRY(find_function(loading, node, &function));
	uint32_t function_id = function.merged_id;
	bool joins_parent =
		node->function_id <= 0 && tree->nodes.items[parent_id].function_id == function_id;
	uint32_t id = joins_parent ? parent_id : child_of(tree, parent_id, function_id);
	struct merged_node *merged = &tree->nodes.items[id];
	merged->in_kernel |= function.in_kernel || tree->nodes.items[parent_id].in_kernel;
	weight_add(&merged->self, node->self);
	if (!joins_parent)
		weight_add(&merged->total, node->total);
	uint32_t *first_member = vector_at(&loading->members, id);
	node->next = *first_member;
	*first_member = index;
	return NULL;
}

static struct error *merge_outermost(struct loading *loading)
{
	struct merged_tree *tree = loading->tree;
	const struct stored_node *stored = loading->stored.items;
	for (uint32_t index = stored[0].first_child, next; index; index = next) {
		next = stored[index].next;
		TRY(look_up_names(loading, &stored[index]));
		uint32_t event_id = merged_tree_event(
			tree, merged_tree_event_name(tree, name_at(loading, EVENT) ?: ""));
		weight_add(&tree->nodes.items[event_id].total, stored[index].total);
		TRY(merge_node(loading, index, event_id));
	}
	return NULL;
}

static struct error *merge_children(struct loading *loading, uint32_t id)
{
	const struct stored_node *stored = loading->stored.items;
	for (uint32_t member; (member = loading->members.items[id]);) {
		loading->members.items[id] = stored[member].next;
		for (uint32_t index = stored[member].first_child, next; index; index = next) {
			next = stored[index].next;
			TRY(merge_node(loading, index, id));
		}
	}
	return NULL;
}

/*
 * Merges from the top down. A merged node has all its members, and so its whole total, once its
 * parent's children are merged. Only then can it be judged too small to go on below. At a least
 * share of 15%, each `copy` here is too small, but not the two together:
 *
 *     stored                        merged
 *     main 100%                     main 100%
 *       [libz] 60%                    [libz] 60%
 *         copy 10%                      copy 20%
 *         [libz] 10%
 *           copy 10%
 */
struct error *merged_tree_load(struct merged_tree *tree, sqlite3 *db, const char *sql,
			       double least_percent)
{
	CLEANUP(loading_deinit) struct loading loading = { tree };
	TRY(prepare(db, "numbers", sql, &loading.numbers));
	TRY(prepare(db, "names", sql, &loading.names));
	TRY(read_nodes(&loading));
	TRY(merge_outermost(&loading));
	AUTO_VECTOR(uint64_t) wholes = { 0 }; // by node: the period of its event
	vector_push(&wholes, 0);
	for (uint32_t id = 1; id < loading.members.count; id++) {
		const struct merged_node *node = &tree->nodes.items[id];
		uint64_t period = node->total.period;
		uint64_t whole = node->parent_id ? wholes.items[node->parent_id] : period;
		vector_push(&wholes, whole);
		if (merged_reaches(period, least_percent, whole))
			TRY(merge_children(&loading, id));
	}
	return NULL;
}

/** The samples that end at one node, on their way out to its root. */
struct climber {
	uint32_t old_id, new_id;
	struct weight weight;
	uint64_t whole; // the period of its event
};

void merged_tree_reverse(struct merged_tree *tree, double least_percent)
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
		struct weight *whole = &tree->nodes.items[event_of[id]].total;
		if (!parent_id)
			*whole = old[id].total;
		else if (old[id].self.samples)
			vector_push(&climbers, (struct climber){ id, event_of[id], old[id].self,
								 whole->period });
	}
	// All take each step together, so that a path's total is known before they go on.
	for (bool innermost = true; climbers.count; innermost = false) {
		vector_for_each(climber, &climbers) {
			climber->new_id =
				child_of(tree, climber->new_id, old[climber->old_id].function_id);
			climber->old_id = old[climber->old_id].parent_id;
			struct merged_node *node = &tree->nodes.items[climber->new_id];
			weight_add(&node->total, climber->weight);
			if (innermost)
				weight_add(&node->self, climber->weight);
		}
		size_t kept = 0;
		vector_for_each(climber, &climbers)
			if (old[climber->old_id].parent_id &&
			    merged_reaches(tree->nodes.items[climber->new_id].total.period,
					   least_percent, climber->whole))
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
	const struct merged_function *f = &tree->functions.items[a->function_id];
	const struct merged_function *g = &tree->functions.items[b->function_id];
	int order = COMPARE(b->total.period, a->total.period) ?: strcmp(f->name, g->name);
	return order ?: strcmp(f->dso ?: "", g->dso ?: "") ?: COMPARE(a, b);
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
