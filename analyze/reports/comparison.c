#include "analyze/reports/comparison.h"

static struct error *check_not_empty(const struct compared_run *run)
{
	vector_for_each(event, &run->events)
		if (event->is_wanted)
			return NULL;
	return error_new(ERR_UNSUPPORTED, "%s has no samples to compare", run->path);
}

/** Adds an event of the first run, if all have it in the same unit and any has a use for it. */
static void match_event(struct comparison *comparison, const struct run_event *first)
{
	struct compared_event event = { first->name, first->unit, first->node_id,
					.measure = first->measure };
	bool is_wanted = false;
	vector_for_each(run, &comparison->runs) {
		const struct run_event *own = compared_run_event(run, first->node_id);
		if (!own || strcmp(own->unit, first->unit) != 0)
			return;
		is_wanted |= own->is_wanted;
		event.drops_kernel |= own->user_only != first->user_only;
		if (own->measure != event.measure)
			event.measure = MEASURE_SAMPLES;
	}
	if (is_wanted)
		vector_push(&comparison->events, event);
}

static void note_differences(struct comparison *comparison, struct notes *notes)
{
	AUTO_HASH_MAP seen = { 0 }; // by the nodes of events
	vector_for_each(event, &comparison->events) {
		hash_map_set(&seen, event->node_id, 0, 1);
		if (event->drops_kernel)
			notes_add(
				notes,
				"%s is compared in user space only, since not every input sampled the kernel",
				event->name);
	}
	vector_for_each(run, &comparison->runs) {
		vector_for_each(event, &run->events) {
			if (!event->is_wanted || (*hash_map_slot(&seen, event->node_id, 0))++)
				continue;
			// Older traces and those of perf lack it, and their samples are no less
			// alike.
			comparison->leaves_out_events |= event->measure != MEASURE_CPU_TIME;
			notes_add(notes,
				  comparison_has_repeats(comparison)
					  ? "%s recorded %s, but not every input did"
					  : "only %s recorded %s",
				  run->path, event->name);
		}
	}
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

/**
 * Where only some runs sampled the kernel, what they left unsampled says nothing of the program.
 * Nor are those parts any groups.
 */
static void drop_unlike_parts(struct comparison *comparison)
{
	bool are_unlike = comparison->groups.keys.count;
	vector_for_each(event, &comparison->events)
		are_unlike |= event->drops_kernel;
	vector_for_each(event, &comparison->events)
		if (are_unlike && event->measure == MEASURE_CPU_TIME)
			event->end = event->first;
}

struct error *comparison_init(struct comparison *comparison, struct analysis *analysis,
			      size_t before_count, const struct group_keys *keys, const char *sql)
{
	*comparison = (struct comparison){ .groups.keys = *keys };
	merged_tree_init(&comparison->tree, true);
	for (size_t i = 0; i < analysis->inputs.count; i++) {
		size_t first = comparison->runs.count;
		TRY(compared_runs_load(&comparison->runs, &comparison->tree, &comparison->groups,
				       analysis, &analysis->inputs.items[i], sql, before_count));
		comparison->run_counts[i < (before_count ?: 1) ? BEFORE : AFTER] +=
			comparison->runs.count - first;
	}
	vector_for_each(run, &comparison->runs)
		TRY(check_not_empty(run));
	vector_for_each(event, &comparison->runs.items[0].events)
		match_event(comparison, event);
	note_differences(comparison, &analysis->notes);
	if (!comparison->events.count)
		return error_new(ERR_UNSUPPORTED, "the inputs have no sampled event in common");
	walk(comparison);
	drop_unlike_parts(comparison);
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	merged_tree_deinit(&comparison->tree);
	vector_deinit(&comparison->groups.values);
	vector_deinit(&comparison->visits);
	vector_for_each(run, &comparison->runs)
		compared_run_deinit(run);
	vector_deinit(&comparison->runs);
	vector_deinit(&comparison->events);
}
