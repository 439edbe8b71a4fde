#include "resolve/rows/total_rows.h"

#include "base/queue.h"
#include "resolve/call_tree.h"

#define WEIGHTS(sum)                                                   \
	value_int((sum)->self.samples), value_int((sum)->self.period), \
		value_int((sum)->total.samples), value_int((sum)->total.period)

/** A group's samples by function or by binary, each counted once however often a stack has it. */
struct flat_sums {
	VECTOR(struct flat_sum {
		uint32_t id;
		struct weight self, total;
	}) met;
	VECTOR(uint32_t) places; // by id: an index in `met` + 1, or 0
};

static void flat_sums_deinit(struct flat_sums *flat)
{
	vector_deinit(&flat->met);
	vector_deinit(&flat->places);
}

static void flatten(struct flat_sums *flat, const struct call_sums *sums, bool by_dso)
{
	vector_for_each(old, &flat->met)
		flat->places.items[old->id] = 0;
	flat->met.count = 0;
	const struct call_tree *tree = sums->tree;
	vector_for_each(sum, &sums->touched) {
		// The root's own samples have no stack at all, and count as unnamed code.
		struct weight total = sum->node_id ? sum->total : sum->self;
		if (!total.samples)
			continue;
		const struct call_node *node = &tree->nodes.items[sum->node_id];
		uint32_t id = by_dso ? tree->functions.items[node->function_id].dso_id
				     : node->function_id;
		uint32_t *place = vector_at(&flat->places, id);
		if (!*place) {
			vector_push(&flat->met, (struct flat_sum){ id });
			*place = flat->met.count;
		}
		weight_add(&flat->met.items[*place - 1].self, sum->self);
		if (!(by_dso ? node->reentered_dso : node->reentered))
			weight_add(&flat->met.items[*place - 1].total, total);
	}
}

static void write_by_comm(struct row_table *table, const struct profile *profile,
			  struct call_sums *sums)
{
	CLEANUP(total_groups_deinit) struct total_groups groups;
	total_groups_init(&groups, profile, true);
	CLEANUP(flat_sums_deinit) struct flat_sums flat = { 0 };
	vector_for_each(group, &groups.all) {
		call_sums_of_group(sums, profile, &groups, group);
		flatten(&flat, sums, false);
		vector_for_each(sum, &flat.met) {
			const struct call_function *function =
				&sums->tree->functions.items[sum->id];
			ADD_ROW(table, value_int(group->event_id), value_nonzero(group->comm_id),
				value_nonzero(function->dso_id), value_nonzero(function->symbol_id),
				WEIGHTS(sum));
		}
	}
}

/** Any may be NULL. */
struct event_tables {
	struct row_table *symbols, *dsos, *tree;
	uint64_t tree_rows;
};

static void write_tree(struct event_tables *tables, uint32_t event_id, const struct call_sums *sums)
{
	const struct call_tree *tree = sums->tree;
	AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, sums->touched.count);
	for (size_t i = 1; i < sums->touched.count; i++) {
		const struct call_sum *sum = &sums->touched.items[i];
		const struct call_node *node = &tree->nodes.items[sum->node_id];
		const struct call_function *function = &tree->functions.items[node->function_id];
		depths[i] = sum->parent ? depths[sum->parent] + 1 : 0;
		ADD_ROW(tables->tree, value_int(event_id),
			value_int_if(sum->parent, tables->tree_rows + sum->parent),
			value_nonzero(function->dso_id), value_nonzero(function->symbol_id),
			value_int(depths[i]), value_int(node->reentered), WEIGHTS(sum));
	}
	tables->tree_rows += sums->touched.count - 1;
}

static void write_by_event(struct event_tables *tables, const struct profile *profile,
			   struct call_sums *sums)
{
	CLEANUP(total_groups_deinit) struct total_groups groups;
	total_groups_init(&groups, profile, false);
	CLEANUP(flat_sums_deinit) struct flat_sums flat = { 0 };
	vector_for_each(group, &groups.all) {
		call_sums_of_group(sums, profile, &groups, group);
		flatten(&flat, sums, false);
		vector_for_each(sum, &flat.met) {
			const struct call_function *function =
				&sums->tree->functions.items[sum->id];
			ADD_ROW(tables->symbols, value_int(group->event_id),
				value_nonzero(function->dso_id), value_nonzero(function->symbol_id),
				WEIGHTS(sum));
		}
		flatten(&flat, sums, true);
		vector_for_each(sum, &flat.met)
			ADD_ROW(tables->dsos, value_int(group->event_id), value_nonzero(sum->id),
				WEIGHTS(sum));
		if (tables->tree)
			write_tree(tables, group->event_id, sums);
	}
}

struct total_rows {
	struct row_sink *sink;
	const struct profile *profile;
	struct row_table *line_table; // or NULL, and then there is no thread
	pthread_t thread;
	VECTOR(struct line_sum {
		uint32_t event_id, frame_id;
		struct weight self, total;
	}) lines;
};

static void *sum_lines(void *argument)
{
	struct total_rows *totals = argument;
	const struct profile *profile = totals->profile;
	CLEANUP(call_tree_deinit) struct call_tree tree;
	call_tree_init_by_line(&tree, profile);
	CLEANUP(call_sums_deinit) struct call_sums sums;
	call_sums_init(&sums, &tree);
	CLEANUP(total_groups_deinit) struct total_groups groups;
	total_groups_init(&groups, profile, false);
	CLEANUP(flat_sums_deinit) struct flat_sums flat = { 0 };
	vector_for_each(group, &groups.all) {
		call_sums_of_group(&sums, profile, &groups, group);
		flatten(&flat, &sums, false);
		vector_for_each(sum, &flat.met)
			vector_push(&totals->lines,
				    (struct line_sum){ group->event_id,
						       tree.functions.items[sum->id].frame_id,
						       sum->self, sum->total });
	}
	return NULL;
}

static void write_by_function(struct row_sink *sink, const struct profile *profile)
{
	struct row_table *by_comm = row_sink_open(sink, TABLE_FUNCTION_TOTALS);
	struct event_tables by_event = { row_sink_open(sink, TABLE_SYMBOL_TOTALS),
					 row_sink_open(sink, TABLE_DSO_TOTALS),
					 row_sink_open(sink, TABLE_CALL_TREE) };
	bool wants_events = by_event.symbols || by_event.dsos || by_event.tree;
	if (!by_comm && !wants_events)
		return;
	CLEANUP(call_tree_deinit) struct call_tree tree;
	call_tree_init(&tree, profile);
	CLEANUP(call_sums_deinit) struct call_sums sums;
	call_sums_init(&sums, &tree);
	if (by_comm)
		write_by_comm(by_comm, profile, &sums);
	row_table_close(by_comm);
	if (wants_events)
		write_by_event(&by_event, profile, &sums);
}

struct total_rows *total_rows_start(struct row_sink *sink, const struct profile *profile)
{
	struct total_rows *totals = NEW(struct total_rows);
	*totals = (struct total_rows){ sink, profile, row_sink_open(sink, TABLE_LINE_TOTALS) };
	if (totals->line_table)
		totals->thread = thread_start("lines", sum_lines, totals);
	return totals;
}

void total_rows_finish(struct total_rows *totals)
{
	write_by_function(totals->sink, totals->profile);
	if (totals->line_table)
		pthread_join(totals->thread, NULL);
	vector_for_each(line, &totals->lines)
		ADD_ROW(totals->line_table, value_int(line->event_id),
			value_nonzero(line->frame_id), WEIGHTS(line));
	vector_deinit(&totals->lines);
	free(totals);
}
