#include "analyze/reports/compared_run.h"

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

struct error *compared_run_load(struct compared_run *run, struct merged_tree *tree,
				struct analysis *analysis, char *const *path, const char *sql)
{
	run->path = *path;
	AUTO_BUFFER events_sql = { 0 };
	AUTO_BUFFER times_sql = { 0 };
	sql_template_fill_part(&events_sql, compared_run_sql, "events", NULL);
	sql_template_fill_part(&times_sql, compared_run_sql, "cpu_time", NULL);
	AUTO_FREE char *all_sql = mem_printf("%s\n;%s", sql, buffer_text(&times_sql));
	CLEANUP(database_deinit) struct database database = { 0 };
	TRY(analysis_open(analysis, &database, path, 1, all_sql));

	AUTO_RESULT events = { 0 };
	AUTO_RESULT times = { 0 };
	TRY(error_prefix(query_run(database.db, buffer_text(&events_sql), &events)
				 ?: query_run(database.db, buffer_text(&times_sql), &times),
			 "%s", *path));
	add_events(run, tree, &events);
	TRY(error_prefix(merged_tree_load(tree, database.db, sql, 0), "%s", *path));
	take_leaves(run, tree);
	// The kernel's figure is of whole processes, a few times a second, so no filter cuts it
	// exactly.
	if (selection_takes_all_samples(&analysis->options.profile.selection))
		add_cpu_time(run, tree, &times);
	return NULL;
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
