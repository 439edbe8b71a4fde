#include "analyze/reports/compared_groups.h"

static void add_group(struct compared_groups *groups, struct merged_tree *tree,
		      const struct result *rows, size_t row)
{
	const char *key = result_text(rows, row, "key");
	const char *event = merged_tree_event_name(tree, result_text(rows, row, "event") ?: "");
	uint32_t id = merged_tree_child(tree, merged_tree_event(tree, event), key);
	// Its part in the kernel is a call of itself, which a comparison can leave out.
	bool in_kernel = result_int(rows, row, "in_kernel");
	if (in_kernel)
		id = merged_tree_child(tree, id, key);
	struct merged_node *node = &tree->nodes.items[id];
	node->in_kernel = in_kernel;
	weight_add(&node->self, (struct weight){ result_int(rows, row, "samples"),
						 result_int(rows, row, "period") });

	size_t count = groups->keys.count;
	const struct value *values = result_row(rows, row) + result_column(rows, "key") + 1;
	for (size_t i = 0; i < count; i++)
		*vector_at(&groups->values, node->function_id * count + i) =
			string_pool_intern(&tree->strings, value_as_text(values[i]));
}

struct error *compared_groups_load(struct compared_groups *groups, struct merged_tree *tree,
				   sqlite3 *db, const char *sql, const char *traces)
{
	AUTO_FREE char *own = mem_printf("SELECT * FROM (%.*s) WHERE trace_id IN (%s)",
					 (int)(strrchr(sql, ';') - sql), sql, traces);
	AUTO_RESULT rows = { 0 };
	TRY(query_run(db, own, &rows));
	for (size_t row = 0; row < result_rows(&rows); row++)
		add_group(groups, tree, &rows, row);
	return NULL;
}

void compared_groups_add_columns(const struct compared_groups *groups, struct result *result)
{
	for (size_t i = 0; i < groups->keys.count; i++) {
		AUTO_FREE char *name = group_key_column(groups->keys.all[i]);
		result_add_column(result, name);
	}
}

void compared_groups_add_values(const struct compared_groups *groups, uint32_t function_id,
				struct result *result)
{
	size_t count = groups->keys.count;
	for (size_t i = 0; i < count; i++)
		result_add(result,
			   value_text(function_id ? groups->values.items[function_id * count + i]
						  : NULL));
}
