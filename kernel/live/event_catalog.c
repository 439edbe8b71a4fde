#include "kernel/live/event_catalog.h"

#include "base/nearest.h"
#include "kernel/event_names.h"
#include "kernel/live/pfm.h"
#include "kernel/live/tracefs.h"

struct catalog_walk {
	catalog_visitor *visit;
	void *context;
};

static void visit_event(const struct catalog_walk *walk, enum event_kind kind, const char *name,
			const char *alias, const char *summary)
{
	walk->visit(walk->context, &(struct catalog_entry){ kind, name, alias, summary });
}

static void visit_vendor_event(void *walk, const char *name, const char *summary)
{
	visit_event(walk, EVENT_VENDOR, name, NULL, summary);
}

void event_catalog_visit(const struct pmus *pmus, const char *tracefs, catalog_visitor *visit,
			 void *context)
{
	struct catalog_walk walk = { visit, context };
	for (const struct generic_event *event = generic_events; event->name; event++)
		visit_event(&walk,
			    event->type == PERF_TYPE_HARDWARE ? EVENT_HARDWARE : EVENT_SOFTWARE,
			    event->name, event->alias, event->summary);

	char cache[CACHE_NAME_SIZE];
	uint64_t config;
	for (unsigned position = 0; cache_event_next(&position, &config, cache);)
		visit_event(&walk, EVENT_CACHE, cache, NULL, NULL);

	vector_for_each(pmu, &pmus->all) {
		AUTO_LISTING aliases = { 0 };
		pmu_list_aliases(pmu, &aliases);
		vector_for_each(alias, &aliases) {
			AUTO_FREE char *name = mem_printf("%s/%s/", pmu->name, *alias);
			visit_event(&walk, EVENT_PMU, name, *alias, NULL);
		}
	}
	pfm_events_visit(visit_vendor_event, &walk);

	AUTO_LISTING tracepoints = { 0 };
	if (tracefs)
		tracefs_match(tracefs, "*", "*", &tracepoints);
	vector_for_each(name, &tracepoints)
		visit_event(&walk, EVENT_TRACEPOINT, *name, NULL, NULL);
}

static void compare_entry(void *nearest, const struct catalog_entry *entry)
{
	if (entry->kind != EVENT_PMU)
		nearest_offer(nearest, entry->name);
	if (entry->alias)
		nearest_offer(nearest, entry->alias);
}

struct error *event_catalog_suggest(const struct pmus *pmus, const char *tracefs,
				    const char *wanted, struct error *err)
{
	struct nearest nearest = { .wanted = wanted };
	event_catalog_visit(pmus, tracefs, compare_entry, &nearest);
	err = nearest_hint(&nearest, error_hint(err, "xrec --list shows this machine's events"));
	CLEANUP(error_destroy_at) struct error *missing = pfm_check();
	if (!missing)
		return err;
	AUTO_FREE char *hint = TAKE(err->hint);
	return error_hint(err, "%s (%s)", hint, missing->message);
}
