#include "profile/tables/total_rows.h"

#include "base/queue.h"
#include "profile/model/call_tree.h"

#define WEIGHTS(sum)                                                   \
	value_int((sum)->self.samples), value_int((sum)->self.period), \
		value_int((sum)->total.samples), value_int((sum)->total.period)

/** Only a runtime's functions have them. */
#define OWN_WEIGHTS(sum, profile, dso_id)                                      \
	value_int_if(profile_is_runtime(profile, dso_id), (sum)->own.samples), \
		value_int_if(profile_is_runtime(profile, dso_id), (sum)->own.period)

/** The samples of a function or a binary, each counted once however often its stack has that. */
struct flat_sum {
	uint32_t id;
	struct weight self, total, own;
};

/** A pass over a tree for each event, or for each event and comm. */
struct summing {
	const struct profile *profile;
	const struct call_tree *tree;
	struct total_groups groups;
	size_t groups_done;
	bool has_runtimes;

	// Of the present group.
	uint32_t event_id, comm_id;
	struct call_sums sums;
	VECTOR(struct flat_sum) flat;
	VECTOR(uint32_t) places; // by id: an index in `flat` + 1, or 0
};

static struct summing summing_start(const struct profile *profile, const struct call_tree *tree,
				    bool by_comm)
{
	struct summing s = { profile, tree };
	for (uint32_t id = 1; id < profile->dsos.count; id++)
		s.has_runtimes |= profile_is_runtime(profile, id);
	total_groups_init(&s.groups, profile, by_comm);
	call_sums_init(&s.sums, tree);
	return s;
}

static void summing_deinit(struct summing *s)
{
	total_groups_deinit(&s->groups);
	call_sums_deinit(&s->sums);
	vector_deinit(&s->flat);
	vector_deinit(&s->places);
}

static void flatten(struct summing *s, bool by_dso)
{
	vector_for_each(old, &s->flat)
		*vector_at(&s->places, old->id) = 0;
	s->flat.count = 0;
	vector_for_each(sum, &s->sums.touched) {
		// The root's own samples have no stack at all, and count as unnamed code.
		struct weight total = sum->node_id ? sum->total : sum->self;
		if (!total.samples)
			continue;
		const struct call_node *node = &s->tree->nodes.items[sum->node_id];
		uint32_t id = by_dso ? s->tree->functions.items[node->function_id].dso_id
				     : node->function_id;
		uint32_t *place = vector_at(&s->places, id);
		*place = *place ?: s->flat.count + 1;
		struct flat_sum *flat = vector_at(&s->flat, *place - 1);
		flat->id = id;
		weight_add(&flat->self, sum->self);
		if (!(by_dso ? node->reentered_dso : node->reentered))
			weight_add(&flat->total, total);
	}
}

/** A runtime's stub, such as the JVM's for allocation, has neither a file nor a qualified name. */
static bool is_of_language(const struct profile *profile, const struct call_function *function)
{
	return profile_is_runtime(profile, function->dso_id) &&
	       (!function->symbol_id || profile->frames.items[function->frame_id].file ||
		strchr(profile->symbols.items[function->symbol_id].name, '.'));
}

/** After flatten() by function: gives each sample to the innermost runtime's frame in its stack. */
static void charge_owners(struct summing *s)
{
	AUTO_FREE uint32_t *owners = NEW_ARRAY(uint32_t, s->sums.touched.count); // as `places`
	for (size_t i = 1; i < s->sums.touched.count; i++) {
		const struct call_sum *sum = &s->sums.touched.items[i];
		uint32_t id = s->tree->nodes.items[sum->node_id].function_id;
		owners[i] = is_of_language(s->profile, &s->tree->functions.items[id])
				    ? *vector_at(&s->places, id)
				    : owners[sum->parent];
		if (owners[i])
			weight_add(&s->flat.items[owners[i] - 1].own, sum->self);
	}
}

/** Sums the next group, by node and by function. */
static bool summing_next(struct summing *s)
{
	if (s->groups_done == s->groups.all.count)
		return false;
	const struct total_group *group = &s->groups.all.items[s->groups_done++];
	s->event_id = group->event_id;
	s->comm_id = group->comm_id;
	call_sums_of_group(&s->sums, s->profile, &s->groups, group);
	flatten(s, false);
	if (s->has_runtimes)
		charge_owners(s);
	return true;
}

struct total_rows {
	const struct profile *profile;
	struct row_table *by_comm, *symbols, *dsos, *tree, *lines; // any may be NULL
	uint64_t tree_rows;

	pthread_t thread; // if lines are wanted
	VECTOR(struct line_sum {
		uint32_t event_id, frame_id;
		struct weight self, total, own;
	}) line_sums;
};

static void *sum_lines(void *argument)
{
	struct total_rows *rows = argument;
	CLEANUP(call_tree_deinit) struct call_tree tree;
	call_tree_init_by_line(&tree, rows->profile);
	CLEANUP(summing_deinit) struct summing s = summing_start(rows->profile, &tree, false);
	while (summing_next(&s))
		vector_for_each(sum, &s.flat)
			vector_push(&rows->line_sums,
				    (struct line_sum){ s.event_id,
						       tree.functions.items[sum->id].frame_id,
						       sum->self, sum->total, sum->own });
	return NULL;
}

static void write_by_comm(struct total_rows *rows, const struct call_tree *tree)
{
	CLEANUP(summing_deinit) struct summing s = summing_start(rows->profile, tree, true);
	while (summing_next(&s)) {
		vector_for_each(sum, &s.flat) {
			const struct call_function *function = &tree->functions.items[sum->id];
			ADD_ROW(rows->by_comm, value_int(s.event_id), value_nonzero(s.comm_id),
				value_nonzero(function->dso_id), value_nonzero(function->symbol_id),
				WEIGHTS(sum));
		}
	}
	row_table_close(rows->by_comm);
}

static void write_tree(struct total_rows *rows, const struct summing *s)
{
	size_t count = s->sums.touched.count;
	AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, count);
	for (size_t i = 1; i < count; i++) {
		const struct call_sum *sum = &s->sums.touched.items[i];
		const struct call_node *node = &s->tree->nodes.items[sum->node_id];
		const struct call_function *function = &s->tree->functions.items[node->function_id];
		depths[i] = sum->parent ? depths[sum->parent] + 1 : 0;
		ADD_ROW(rows->tree, value_int(s->event_id),
			value_int_if(sum->parent, rows->tree_rows + sum->parent),
			value_nonzero(function->dso_id), value_nonzero(function->symbol_id),
			value_int(depths[i]), value_int(node->reentered), WEIGHTS(sum));
	}
	rows->tree_rows += count - 1;
}

static void write_by_event(struct total_rows *rows, const struct call_tree *tree)
{
	CLEANUP(summing_deinit) struct summing s = summing_start(rows->profile, tree, false);
	while (summing_next(&s)) {
		vector_for_each(sum, &s.flat) {
			const struct call_function *function = &tree->functions.items[sum->id];
			ADD_ROW(rows->symbols, value_int(s.event_id),
				value_nonzero(function->dso_id), value_nonzero(function->symbol_id),
				WEIGHTS(sum), OWN_WEIGHTS(sum, s.profile, function->dso_id));
		}
		flatten(&s, true);
		vector_for_each(sum, &s.flat)
			ADD_ROW(rows->dsos, value_int(s.event_id), value_nonzero(sum->id),
				WEIGHTS(sum));
		if (rows->tree)
			write_tree(rows, &s);
	}
}

struct total_rows *total_rows_start(struct row_sink *sink, const struct profile *profile)
{
	struct total_rows *rows = NEW(struct total_rows);
	*rows = (struct total_rows){ profile,
				     .by_comm = row_sink_open(sink, TABLE_FUNCTION_TOTALS),
				     .symbols = row_sink_open(sink, TABLE_SYMBOL_TOTALS),
				     .dsos = row_sink_open(sink, TABLE_DSO_TOTALS),
				     .tree = row_sink_open(sink, TABLE_CALL_TREE),
				     .lines = row_sink_open(sink, TABLE_LINE_TOTALS) };
	if (rows->lines)
		rows->thread = thread_start("lines", sum_lines, rows);
	return rows;
}

void total_rows_finish(struct total_rows *rows)
{
	bool by_event = rows->symbols || rows->dsos || rows->tree;
	CLEANUP(call_tree_deinit) struct call_tree tree = { 0 };
	if (rows->by_comm || by_event)
		call_tree_init(&tree, rows->profile);
	if (rows->by_comm)
		write_by_comm(rows, &tree);
	if (by_event)
		write_by_event(rows, &tree);
	if (rows->lines)
		pthread_join(rows->thread, NULL);
	vector_for_each(line, &rows->line_sums)
		ADD_ROW(rows->lines, value_int(line->event_id), value_nonzero(line->frame_id),
			WEIGHTS(line),
			OWN_WEIGHTS(line, rows->profile,
				    rows->profile->frames.items[line->frame_id].dso_id));
	vector_deinit(&rows->line_sums);
	free(rows);
}
