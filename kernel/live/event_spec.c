#include "kernel/live/event_spec.h"

#include "kernel/live/perf_event.h"
#include "kernel/live/pmu.h"
#include "kernel/live/tracefs.h"

struct error *event_specs_set_filter(struct event_specs *specs, const char *filter)
{
	bool applied = false;
	for (size_t i = specs->latest; i < specs->all.count; i++) {
		struct event_spec *spec = &specs->all.items[i];
		if (spec->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		AUTO_FREE char *both =
			spec->filter ? mem_printf("(%s) && (%s)", spec->filter, filter) : NULL;
		spec->filter = arena_strdup(&specs->arena, both ? both : filter);
		applied = true;
	}
	return applied ? NULL : error_new(ERR_USAGE, "a filter must follow a tracepoint event");
}

bool event_specs_latest_opens(const struct event_specs *specs, uint64_t flags)
{
	for (size_t i = specs->latest; i < specs->all.count; i++) {
		const struct event_spec *spec = &specs->all.items[i];
		struct attr trial = spec->attr;
		trial.flags |= ATTR_DISABLED | flags;
		trial.period = !!(flags & ATTR_FREQ);
		if (perf_event_opens(&trial, spec->cpus ? spec->cpus->items[0] : -1))
			return true;
	}
	return false;
}

struct error *event_specs_tracing_data(struct event_specs *specs, struct buffer *out)
{
	AUTO_LISTING names = { 0 };
	vector_for_each(spec, &specs->all)
		if (spec->tracepoint)
			vector_push(&names, mem_strdup(spec->tracepoint));
	return names.count ? tracefs_tracing_data(specs->tracefs, &names, out) : NULL;
}

void event_specs_deinit(struct event_specs *specs)
{
	vector_deinit(&specs->all);
	pmus_destroy(specs->pmus);
	arena_deinit(&specs->arena);
}
