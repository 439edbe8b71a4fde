#include "analyze/reports/changes.h"

#include <math.h>

/** In a single run, CPU time is granted the noise that sampling it with this period would have. */
#define CPU_TIME_PERIOD_NS NS_PER_MS

/** In a single run, a duration's noise is at least this part of its event's whole. */
#define LEAST_DURATION_NOISE 0.05

/** The weights of some rows, such as functions, in every run. */
struct tally {
	const struct comparison *comparison;
	const struct compared_event *event;
	size_t rows;
	double *amounts;	      // by row, and then by run
	struct weight (*sums)[SIDES]; // by row
	struct weight wholes[SIDES];  // of the event, in all runs
};

static bool is_dropped(const struct tally *tally, uint32_t node_id)
{
	return tally->event->drops_kernel && tally->comparison->tree.nodes.items[node_id].in_kernel;
}

static uint32_t event_above(const struct merged_tree *tree, uint32_t node_id)
{
	while (tree->nodes.items[node_id].parent_id)
		node_id = tree->nodes.items[node_id].parent_id;
	return node_id;
}

static struct weight whole_of(const struct tally *tally, const struct compared_run *run)
{
	uint32_t event_id = tally->event->node_id;
	struct weight whole = compared_run_event(run, event_id)->whole;
	vector_for_each(leaf, &run->leaves) {
		if (is_dropped(tally, leaf->node_id) &&
		    event_above(&tally->comparison->tree, leaf->node_id) == event_id) {
			whole.samples -= leaf->self.samples;
			whole.period -= leaf->self.period;
		}
	}
	return whole;
}

static unsigned side_of(const struct comparison *comparison, size_t run)
{
	return run < comparison->run_counts[BEFORE] ? BEFORE : AFTER;
}

static struct tally tally_start(const struct comparison *comparison,
				const struct compared_event *event, size_t rows)
{
	struct tally tally = { comparison, event, rows,
			       NEW_ARRAY(double, rows * comparison->runs.count),
			       mem_zalloc(rows, sizeof(*tally.sums)) };
	for (size_t run = 0; run < comparison->runs.count; run++)
		weight_add(&tally.wholes[side_of(comparison, run)],
			   whole_of(&tally, &comparison->runs.items[run]));
	return tally;
}

static void tally_deinit(struct tally *tally)
{
	free(tally->amounts);
	free(tally->sums);
}

static void tally_add(struct tally *tally, size_t row, size_t run, struct weight weight)
{
	tally->amounts[row * tally->comparison->runs.count + run] += weight.period;
	weight_add(&tally->sums[row][side_of(tally->comparison, run)], weight);
}

/** Which samples count in a node, besides those that end there. */
enum reach {
	REACH_SELF,
	REACH_OWN, // for a runtime's function, those in the native code beneath it
	REACH_TOTAL,
};

/** `numbers` has for each node the row that it counts in, plus 1, or else 0. */
static void tally_add_nodes(struct tally *tally, const uint32_t *numbers, enum reach reach)
{
	const struct comparison *comparison = tally->comparison;
	const struct merged_tree *tree = &comparison->tree;
	for (size_t run = 0; run < comparison->runs.count; run++) {
		AUTO_FREE struct weight *weights = NEW_ARRAY(struct weight, tree->nodes.count);
		vector_for_each(leaf, &comparison->runs.items[run].leaves)
			if (!is_dropped(tally, leaf->node_id))
				weights[leaf->node_id] = leaf->self;
		AUTO_FREE struct weight *beneath = NEW_ARRAY(struct weight, tree->nodes.count);
		for (uint32_t id = tree->nodes.count; --id;) {
			const struct merged_node *node = &tree->nodes.items[id];
			bool in_runtime = tree->functions.items[node->function_id].in_runtime;
			struct weight all = weights[id];
			weight_add(&all, beneath[id]);
			if (numbers[id])
				tally_add(tally, numbers[id] - 1, run,
					  reach == REACH_TOTAL || in_runtime ? all : weights[id]);
			if (reach == REACH_TOTAL || (reach == REACH_OWN && !in_runtime))
				weight_add(&beneath[node->parent_id], all);
		}
	}
}

/** A row without samples on one side would have had that side's usual period. */
static double sample_period(const struct tally *tally, size_t row, unsigned side)
{
	struct weight weight = tally->sums[row][side].samples ? tally->sums[row][side]
			       : tally->wholes[side].samples  ? tally->wholes[side]
							      : tally->wholes[!side];
	return fmax(weight.period, 1) / fmax(weight.samples, 1);
}

/**
 * What sampling alone adds to the variance of one run. A run's samples fall in the row or out of it
 * binomially, and its amount is never known to within less than a sample.
 */
static double sampling_variance(const struct tally *tally, size_t row)
{
	if (tally->event->measure != MEASURE_SAMPLES)
		return 0;
	double sum = 0;
	for (unsigned side = 0; side < SIDES; side++) {
		double samples = tally->sums[row][side].samples;
		double share = samples / fmax(tally->wholes[side].samples, 1);
		sum += fmax(samples * (1 - share), tally->comparison->run_counts[side]) *
		       pow(sample_period(tally, row, side), 2);
	}
	return sum / tally->comparison->runs.count;
}

static struct noise_test test_row(const struct tally *tally, size_t row)
{
	const struct comparison *comparison = tally->comparison;
	if (comparison_has_repeats(comparison))
		return noise_test_runs(&tally->amounts[row * comparison->runs.count],
				       comparison->run_counts, sampling_variance(tally, row));
	bool is_cpu_time = tally->event->measure == MEASURE_CPU_TIME;
	uint64_t samples[SIDES];
	double periods[SIDES];
	for (unsigned side = 0; side < SIDES; side++) {
		struct weight weight = tally->sums[row][side];
		samples[side] = is_cpu_time ? weight.period / CPU_TIME_PERIOD_NS : weight.samples;
		periods[side] = is_cpu_time ? CPU_TIME_PERIOD_NS : sample_period(tally, row, side);
	}
	return noise_test_samples(samples, periods);
}

/**
 * For a single run a side of an event that is not sampled. A count is exact. Waits and calls take
 * as long as the machine's load makes them, so only a doubling or a halving stands out.
 */
static struct noise judge_unsampled(const struct tally *tally, const struct change *change)
{
	double margin = 0;
	if (tally->event->measure != MEASURE_COUNT)
		margin = fmax(MIN(change->sides[BEFORE].period, change->sides[AFTER].period),
			      LEAST_DURATION_NOISE * tally->wholes[BEFORE].period);
	bool is_exceeded = fabs(change_difference(change)) > margin;
	return (struct noise){ !is_exceeded, margin, margin, is_exceeded };
}

/** Gives each row's change its sides and its noise. */
static void judge(const struct tally *tally, double false_alarms, struct change *changes)
{
	const struct comparison *comparison = tally->comparison;
	enum measure measure = tally->event->measure;
	bool has_test = comparison_has_repeats(comparison) || measure == MEASURE_SAMPLES ||
			measure == MEASURE_CPU_TIME;
	AUTO_FREE struct noise_test *tests = NEW_ARRAY(struct noise_test, tally->rows);
	AUTO_FREE struct noise *results = NEW_ARRAY(struct noise, tally->rows);
	if (has_test) {
		for (size_t row = 0; row < tally->rows; row++)
			tests[row] = test_row(tally, row);
		noise_judge(tests, tally->rows, false_alarms, results);
	}
	for (size_t row = 0; row < tally->rows; row++) {
		for (unsigned side = 0; side < SIDES; side++) {
			struct weight sum = tally->sums[row][side];
			size_t runs = comparison->run_counts[side];
			changes[row].sides[side] =
				(struct weight){ sum.samples, (sum.period + runs / 2) / runs };
		}
		changes[row].noise =
			has_test ? results[row] : judge_unsampled(tally, &changes[row]);
	}
}

struct change change_of_whole(const struct comparison *comparison,
			      const struct compared_event *event)
{
	CLEANUP(tally_deinit) struct tally tally = tally_start(comparison, event, 1);
	for (size_t run = 0; run < comparison->runs.count; run++)
		tally_add(&tally, 0, run, whole_of(&tally, &comparison->runs.items[run]));
	// Half of a test's false alarms are of growth, and those of all events share one allowance.
	struct change change = { 0 };
	judge(&tally, NOISE_FALSE_ALARMS * fmin(1, 2.0 / comparison->events.count), &change);
	return change;
}

/** Adds a change for each function, and notes which nodes count in it. */
static void list_functions(change_list *changes, const struct merged_tree *tree,
			   const struct compared_event *event, bool with_callees, uint32_t *numbers)
{
	AUTO_FREE struct {
		uint32_t number;
		uint32_t calls; // on the path to the present node
	} *functions = mem_zalloc(tree->functions.count, sizeof(*functions));
	AUTO_VECTOR(uint32_t) path = { 0 };
	for (const struct merged_visit *visit = event->first; visit < event->end; visit++) {
		uint32_t id = tree->nodes.items[visit->node_id].function_id;
		while (path.count >= visit->depth)
			functions[path.items[--path.count]].calls--;
		vector_push(&path, id);
		bool reentered = functions[id].calls++;
		if (with_callees && reentered)
			continue;
		if (!functions[id].number) {
			vector_push(changes, (struct change){ &tree->functions.items[id] });
			functions[id].number = changes->count;
		}
		numbers[visit->node_id] = functions[id].number;
	}
}

static void judge_nodes(change_list *changes, const struct comparison *comparison,
			const struct compared_event *event, const uint32_t *numbers,
			enum reach reach)
{
	CLEANUP(tally_deinit) struct tally tally = tally_start(comparison, event, changes->count);
	tally_add_nodes(&tally, numbers, reach);
	judge(&tally, NOISE_FALSE_ALARMS, changes->items);
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	if (!a->function || !b->function)
		return COMPARE(!b->function, !a->function);
	if (a->noise.is_exceeded != b->noise.is_exceeded)
		return COMPARE(b->noise.is_exceeded, a->noise.is_exceeded);
	return COMPARE(fabs(change_difference(b)), fabs(change_difference(a)))
		       ?: strcmp(a->function->name, b->function->name);
}

static bool has_weight(struct weight weight)
{
	return weight.samples || weight.period;
}

void changes_of_functions(change_list *changes, const struct comparison *comparison,
			  const struct compared_event *event, bool with_callees)
{
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, comparison->tree.nodes.count);
	AUTO_FREE change_list all = { 0 };
	list_functions(&all, &comparison->tree, event, with_callees, numbers);
	judge_nodes(&all, comparison, event, numbers, with_callees ? REACH_TOTAL : REACH_OWN);
	vector_push(changes, change_of_whole(comparison, event));
	vector_for_each(change, &all)
		if (has_weight(change->sides[BEFORE]) || has_weight(change->sides[AFTER]))
			vector_push(changes, *change);
	vector_sort(changes, compare_changes);
}

void changes_of_paths(change_list *changes, const struct comparison *comparison,
		      const struct compared_event *event, bool with_callees)
{
	const struct merged_tree *tree = &comparison->tree;
	AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, tree->nodes.count);
	for (const struct merged_visit *visit = event->first; visit < event->end; visit++) {
		uint32_t function_id = tree->nodes.items[visit->node_id].function_id;
		vector_push(changes, (struct change){ &tree->functions.items[function_id] });
		numbers[visit->node_id] = changes->count;
	}
	judge_nodes(changes, comparison, event, numbers, with_callees ? REACH_TOTAL : REACH_SELF);
}
