#include "analyze/reports/gate.h"

#include <math.h>

#include "analyze/reports/changes.h"

/** A program that fails as it starts may still get a sample or two, and would pass as faster. */
enum {
	LEAST_SAMPLES = 10,
	LEAST_NS = 10 * NS_PER_MS,
};

/** What is missing from a run would pass for a gain on one side, and a regression on the other. */
static struct error *check_whole(const struct compared_run *run)
{
	enum {
		MOST_LOST_PERCENT = 2
	};
	if (run->is_damaged)
		return error_new(ERR_UNSUPPORTED, "%s cannot be judged, since it is incomplete",
				 run->path);
	double records = run->lost;
	vector_for_each(event, &run->events)
		records += event->whole.samples;
	if (100.0 * run->lost <= MOST_LOST_PERCENT * records)
		return NULL;
	return error_hint(
		error_new(ERR_UNSUPPORTED, "%s lost too many samples to judge", run->path),
		"record it with a lower -F or a larger -m");
}

static bool has_enough(const struct comparison *comparison, const struct compared_run *run)
{
	vector_for_each(event, &comparison->events) {
		struct weight whole = compared_run_event(run, event->node_id)->whole;
		if (whole.samples >= LEAST_SAMPLES ||
		    (unit_is_time(event->unit) && whole.period >= LEAST_NS))
			return true;
	}
	return false;
}

static struct error *check_comparable(const struct comparison *comparison)
{
	if (comparison->leaves_out_events)
		return error_hint(
			error_new(ERR_UNSUPPORTED, "the inputs did not record the same events"),
			"record them alike, or name those to compare with --event");
	vector_for_each(run, &comparison->runs)
		TRY(check_whole(run));
	vector_for_each(run, &comparison->runs)
		if (!has_enough(comparison, run))
			return error_hint(error_new(ERR_UNSUPPORTED,
						    "%s has too few samples to judge", run->path),
					  "see whether its program ran, or record more work");
	return NULL;
}

/** Waits that treble from next to nothing do not slow a busy program, so its CPU time is a floor.
 */
static double base_of(const struct comparison *comparison, const struct compared_event *event,
		      const struct change *whole)
{
	double base = whole->sides[BEFORE].period;
	if (event->measure != MEASURE_WAITS)
		return base;
	vector_for_each(other, &comparison->events)
		if (unit_is_time(other->unit) && other->measure != MEASURE_CALLS)
			base = fmax(base, change_of_whole(comparison, other).sides[BEFORE].period);
	return base;
}

struct error *gate_check(const struct comparison *comparison, double percent,
			 struct analysis *analysis)
{
	TRY(check_comparable(comparison));
	vector_for_each(event, &comparison->events) {
		struct change whole = change_of_whole(comparison, event);
		double growth = change_difference(&whole), before = whole.sides[BEFORE].period;
		if (100 * growth <= percent * base_of(comparison, event, &whole))
			continue;
		AUTO_FREE char *amount = before ? mem_printf("by %.2f%%", 100 * growth / before)
						: mem_strdup("from nothing");
		if (whole.noise.is_exceeded)
			notes_add(&analysis->notes, "%s grew %s, which is over %g%%", event->name,
				  amount, percent);
		else
			notes_add(&analysis->notes,
				  "%s grew %s, but noise could explain that; more runs would tell",
				  event->name, amount);
		analysis->found_regression |= whole.noise.is_exceeded;
	}
	return NULL;
}
