#include "analyze/reports/compared_run.h"

#include <inttypes.h>

EMBED(compared_run_sql, "analyze/reports/compared_run.sql");

/** Takes the modifier `u` out of such as `cycles:u`, `cycles:Pu` or `cpu/event=1/u`. */
static char *without_user_modifier(const char *name)
{
	size_t start = strlen(name);
	while (start && strchr("upPhGHISDWe", name[start - 1]))
		start--;
	const char *modifier = strchr(name + start, 'u');
	if (!modifier || !start || !strchr(":/", name[start - 1]))
		return mem_strdup(name);
	bool drops_colon = modifier[-1] == ':' && !modifier[1];
	return mem_printf("%.*s%s", (int)(modifier - name) - drops_colon, name, modifier + 1);
}

static enum measure measure_of(const struct result *events, size_t row)
{
	const char *kind = result_text(events, row, "kind") ?: "";
	if (!strcmp(kind, "waits"))
		return MEASURE_WAITS;
	if (!strcmp(kind, "calls"))
		return MEASURE_CALLS;
	return result_int(events, row, "samples") == result_int(events, row, "period")
		       ? MEASURE_COUNT
		       : MEASURE_SAMPLES;
}

static void add_events(struct compared_run *run, struct merged_tree *tree,
		       const struct result *events)
{
	CLEANUP(string_pool_deinit) struct string_pool names = { 0 };
	for (size_t row = 0; row < result_rows(events); row++)
		string_pool_add(&names, result_text(events, row, "name") ?: "");
	for (size_t row = 0; row < result_rows(events); row++) {
		struct run_event event = {
			.name = string_pool_intern(&tree->strings,
						   result_text(events, row, "name") ?: ""),
			.unit = string_pool_intern(&tree->strings,
						   result_text(events, row, "unit") ?: ""),
			.measure = measure_of(events, row),
			.whole = { result_int(events, row, "samples"),
				   result_int(events, row, "period") },
			.user_only = result_int(events, row, "user_only"),
			.is_wanted = result_int(events, row, "samples"),
		};
		AUTO_FREE char *plain = without_user_modifier(event.name);
		const char *name =
			event.user_only && !string_pool_find(&names, plain) ? plain : event.name;
		merged_tree_rename_event(tree, event.name, name);
		event.node_id = merged_tree_event(tree, name);
		vector_push(&run->events, event);
	}
}

static void add_cpu_time(struct compared_run *run, struct merged_tree *tree,
			 const struct result *times)
{
	struct program_time all = { .used_ns = result_int(times, 0, "used"),
				    .sampled_ns = result_int(times, 0, "sampled") };
	if (!all.used_ns)
		return;
	AUTO_FREE char *caveat = unsampled_describe(&all, 1, (struct unsampled_causes){ 0 });
	struct run_event event = { "CPU time", "nanoseconds", .measure = MEASURE_CPU_TIME,
				   .whole.period = all.used_ns, .is_wanted = caveat };
	event.node_id = merged_tree_event(tree, event.name);
	vector_push(&run->events, event);
	uint64_t sampled = MIN(all.sampled_ns, all.used_ns);
	vector_push(&run->leaves,
		    (struct run_leaf){ merged_tree_child(tree, event.node_id, "[sampled]"),
				       { 0, sampled } });
	vector_push(&run->leaves,
		    (struct run_leaf){ merged_tree_child(tree, event.node_id, "[unsampled]"),
				       { 0, all.used_ns - sampled } });
}

static void take_leaves(struct compared_run *run, struct merged_tree *tree)
{
	vector_for_each(node, &tree->nodes) {
		if (node->self.samples)
			vector_push(&run->leaves,
				    (struct run_leaf){ node - tree->nodes.items, node->self });
		node->self = node->total = (struct weight){ 0 };
	}
}

#define ALL_TRACES "SELECT id FROM traces"

static char *query_of(const char *part, const char *traces)
{
	struct buffer sql = { 0 };
	sql_template_fill_part(&sql, compared_run_sql, part, SQL_SETTINGS({ "traces", traces }));
	return buffer_take_text(&sql);
}

static struct error *load_run(struct compared_run *run, struct merged_tree *tree,
			      struct compared_groups *groups, const struct analysis *analysis,
			      sqlite3 *db, const char *traces, const char *nodes_sql)
{
	AUTO_FREE char *events_sql = query_of("events", traces);
	AUTO_FREE char *totals_sql = query_of("totals", traces);
	AUTO_RESULT events = { 0 };
	AUTO_RESULT totals = { 0 };
	TRY(query_run(db, events_sql, &events));
	TRY(query_run(db, totals_sql, &totals));
	run->lost = result_int(&totals, 0, "lost");
	run->is_damaged = result_int(&totals, 0, "damaged");
	add_events(run, tree, &events);
	TRY(groups->keys.count ? compared_groups_load(groups, tree, db, nodes_sql, traces)
			       : merged_tree_load(tree, db, nodes_sql, 0));
	take_leaves(run, tree);
	// The kernel's figure is of whole processes, a few times a second, so no filter cuts it
	// exactly.
	if (selection_takes_all_samples(&analysis->options.profile.selection))
		add_cpu_time(run, tree, &totals);
	return NULL;
}

static struct error *load_runs(run_list *runs, struct merged_tree *tree,
			       struct compared_groups *groups, struct analysis *analysis,
			       sqlite3 *db, const char *path, const char *sql, bool splits)
{
	AUTO_FREE char *traces_sql = query_of("all_traces", ALL_TRACES);
	AUTO_RESULT traces = { 0 };
	TRY(query_run(db, traces_sql, &traces));
	size_t count = result_rows(&traces);
	if (count > 1 && !splits)
		notes_add(
			&analysis->notes,
			"the %zu recordings in %s are added up; with --before and --after each is a run",
			count, path);
	if (count <= 1 || !splits)
		return load_run(vector_push(runs, (struct compared_run){ path }), tree, groups,
				analysis, db, ALL_TRACES, sql);
	for (size_t row = 0; row < count; row++) {
		AUTO_FREE char *id = mem_printf("%" PRId64, result_int(&traces, row, "id"));
		AUTO_FREE char *nodes_sql =
			groups->keys.count ? mem_strdup(sql) : query_of("own_nodes", id);
		const char *name = string_pool_intern(&tree->strings,
						      result_text(&traces, row, "path") ?: path);
		TRY(load_run(vector_push(runs, (struct compared_run){ name }), tree, groups,
			     analysis, db, id, nodes_sql));
	}
	return NULL;
}

struct error *compared_runs_load(run_list *runs, struct merged_tree *tree,
				 struct compared_groups *groups, struct analysis *analysis,
				 char *const *path, const char *sql, bool splits)
{
	AUTO_FREE char *totals_sql = query_of("totals", ALL_TRACES);
	AUTO_FREE char *all_sql = mem_printf("%s\n;%s", sql, totals_sql);
	CLEANUP(database_deinit) struct database database = { 0 };
	TRY(analysis_open(analysis, &database, path, 1, all_sql));
	return error_prefix(
		load_runs(runs, tree, groups, analysis, database.db, *path, sql, splits), "%s",
		*path);
}

void compared_run_deinit(struct compared_run *run)
{
	vector_deinit(&run->events);
	vector_deinit(&run->leaves);
}

const struct run_event *compared_run_event(const struct compared_run *run, uint32_t node_id)
{
	vector_for_each(event, &run->events)
		if (event->node_id == node_id)
			return event;
	return NULL;
}
