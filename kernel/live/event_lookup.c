#include "kernel/live/event_lookup.h"

#include <linux/hw_breakpoint.h>

#include "base/nearest.h"
#include "base/text.h"
#include "kernel/event_names.h"
#include "kernel/live/event_catalog.h"
#include "kernel/live/event_terms.h"
#include "kernel/live/pfm.h"
#include "kernel/live/tracefs.h"

static struct error *load_pmus(struct event_specs *specs)
{
	return specs->pmus ? NULL
			   : pmus_load(specs->sysfs ? specs->sysfs : sysfs_root(), &specs->pmus);
}

static struct error *find_tracefs(struct event_specs *specs)
{
	if (specs->tracefs)
		return NULL;
	AUTO_FREE char *path = NULL;
	TRY(tracefs_find(&path));
	specs->tracefs = arena_strdup(&specs->arena, path);
	return NULL;
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

/**
 * Appends a spec under the name that was typed, or else under `name`, which it frees. `pmu` is
 * NULL for an event that no PMU in particular counts.
 */
static struct error *add(struct event_specs *specs, const struct event_text *text,
			 const struct pmu *pmu, struct event_spec spec, char *name)
{
	spec.name = arena_strdup(&specs->arena, name ? name : text->whole);
	free(name);
	spec.leader = -1;
	if (pmu) {
		spec.cpus = pmu->has_cpus ? &pmu->cpus : NULL;
		spec.cpu_wide = pmu->cpu_wide;
		spec.origin = pmu->core ? text->whole : NULL;
	}
	if (text->terms)
		TRY(event_terms_apply(text->terms, specs->pmus, pmu, &specs->arena, &spec));
	if (text->modifiers)
		TRY(event_modifiers_apply(text->modifiers, &spec));
	vector_push(&specs->all, spec);
	return NULL;
}

static bool is_usable(const struct pmu *pmu)
{
	return !pmu->has_cpus || pmu->cpus.count;
}

/** A name such as "cpu_core/cycles,period=9/u", for one of the PMUs that an event expands to. */
static char *name_within(const struct pmu *pmu, const char *event, const struct event_text *text)
{
	const char *terms = or_empty(text->terms);
	return mem_printf("%s/%s%s%s/%s", pmu->name, event, *event && *terms ? "," : "", terms,
			  or_empty(text->modifiers));
}

/** A generic or raw event, which each kind of core counts with its own PMU. */
static struct error *add_generic(struct event_specs *specs, const struct event_text *text,
				 struct attr attr)
{
	if (attr.type != PERF_TYPE_SOFTWARE)
		TRY(load_pmus(specs));
	if (attr.type == PERF_TYPE_SOFTWARE || !specs->pmus->hybrid)
		return add(specs, text, NULL, (struct event_spec){ .attr = attr }, NULL);
	vector_for_each(pmu, &specs->pmus->all) {
		if (!pmu->core || !is_usable(pmu))
			continue;
		struct event_spec spec = { .attr = attr };
		if (attr.type == PERF_TYPE_RAW)
			spec.attr.type = pmu->type;
		else
			spec.attr.config |= (uint64_t)pmu->type << 32;
		TRY(add(specs, text, pmu, spec, name_within(pmu, text->head, text)));
	}
	return NULL;
}

static bool has_alias(const struct pmu *pmu, const char *name)
{
	struct pmu_alias alias;
	if (!pmu_find_alias(pmu, name, &alias))
		return false;
	pmu_alias_deinit(&alias);
	return true;
}

/** The head names PMUs or, with `by_alias`, an alias that some have. */
static struct error *add_pmu_events(struct event_specs *specs, const struct event_text *text,
				    bool by_alias)
{
	AUTO_VECTOR(const struct pmu *) chosen = { 0 };
	vector_for_each(pmu, &specs->pmus->all)
		if (is_usable(pmu) &&
		    (by_alias ? has_alias(pmu, text->head) : pmu_is_called(pmu, text->head)))
			vector_push(&chosen, pmu);

	const char *alias = by_alias ? text->head : "", *given = or_empty(text->terms);
	AUTO_FREE char *terms = mem_printf("%s%s%s", alias, *alias && *given ? "," : "", given);
	struct event_text expanded = *text;
	expanded.terms = terms;
	vector_for_each(pmu, &chosen)
		TRY(add(specs, &expanded, *pmu, (struct event_spec){ .attr.type = (*pmu)->type },
			chosen.count > 1 ? name_within(*pmu, alias, text) : NULL));
	return NULL;
}

/** The head is "SYSTEM:EVENT", where either may be a glob. */
static struct error *add_tracepoints(struct event_specs *specs, const struct event_text *text)
{
	AUTO_FREE char *systems = mem_strdup(text->head);
	char *events = systems;
	strsep(&events, ":");
	AUTO_LISTING names = { 0 };
	tracefs_match(specs->tracefs, systems, events, &names);
	vector_for_each(name, &names) {
		struct event_spec spec = { .attr.type = PERF_TYPE_TRACEPOINT,
					   .tracepoint = arena_strdup(&specs->arena, *name) };
		TRY(tracefs_id(specs->tracefs, *name, &spec.attr.config));
		TRY(add(specs, text, NULL, spec, mem_strdup(*name)));
	}
	return NULL;
}

static struct error *parse_access(const char *letters, uint32_t *type)
{
	*type = (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0) |
		(strchr(letters, 'w') ? HW_BREAKPOINT_W : 0) |
		(strchr(letters, 'x') ? HW_BREAKPOINT_X : 0);
	if (!*type || strlen(letters) != (size_t)__builtin_popcount(*type) ||
	    *type > HW_BREAKPOINT_X)
		return error_new(ERR_USAGE, "the access must be r, w, rw or x, not '%s'", letters);
	return NULL;
}

/** The head is "mem:ADDRESS[/LENGTH][:ACCESS]". */
static struct error *add_breakpoint(struct event_specs *specs, const struct event_text *text)
{
	struct attr attr = { .type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_RW };
	char *access = text->head + strlen("mem:");
	char *length = strsep(&access, ":");
	const char *address = strsep(&length, "/");
	if (!event_number_parse(address, &attr.config1))
		return error_hint(error_new(ERR_USAGE, "'%s' is not an address", address),
				  "write it as in mem:0x404028/8:w");
	if (access)
		TRY(parse_access(access, &attr.bp_type));
#if defined(__x86_64__) || defined(__i386__)
	attr.config2 = attr.bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
#else
	attr.config2 = HW_BREAKPOINT_LEN_4;
#endif
	if (length && (!event_number_parse(length, &attr.config2) || !attr.config2))
		return error_new(ERR_USAGE, "'%s' is not a length", length);
	return add(specs, text, NULL, (struct event_spec){ .attr = attr }, NULL);
}

static struct error *add_vendor_event(struct event_specs *specs, const struct event_text *text)
{
	struct event_spec spec = { 0 };
	if (!pfm_event_find(text->head, &spec.attr))
		return NULL;
	// libpfm4 has modifiers of its own, as in "INST_RETIRED:ANY_P:u:period=1000".
	spec.levels_given = spec.attr.flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);
	if (!spec.levels_given)
		spec.attr.flags &= ~ATTR_EXCLUDE_HV;
	*(spec.attr.flags & ATTR_FREQ ? &spec.frequency : &spec.period) = spec.attr.period;
	spec.attr.period = 0;
	spec.attr.flags &= ~ATTR_FREQ;
	vector_for_each(pmu, &specs->pmus->all)
		if (pmu->type == spec.attr.type)
			return add(specs, text, pmu, spec, NULL);
	return add(specs, text, NULL, spec, NULL);
}

static struct error *unknown_pmu(const struct event_specs *specs, const char *name)
{
	struct nearest nearest = { .wanted = name };
	vector_for_each(pmu, &specs->pmus->all) {
		if (!strcmp(pmu->name, name)) {
			nearest_hint(&nearest, NULL);
			return error_new(ERR_USAGE, "every CPU of this PMU is offline");
		}
		nearest_offer(&nearest, pmu->name);
	}
	return nearest_hint(&nearest,
			    error_new(ERR_USAGE, "this machine has no PMU or event '%s'", name));
}

/** Only some PMUs have these aliases. Elsewhere they are no misspellings of another event. */
static bool is_memory_event(const char *name)
{
	return !strcmp(name, "mem-loads") || !strcmp(name, "mem-loads-aux") ||
	       !strcmp(name, "mem-stores");
}

static struct error *no_memory_pmu(const struct pmus *pmus)
{
	struct error *err = error_new(ERR_USAGE, "this machine has no PMU with that event");
	vector_for_each(pmu, &pmus->all)
		if (pmu->core)
			return error_hint(
				err, "only some CPUs have it; xrec --list shows what there is");
	return error_hint(err, "it has no hardware counters at all, like many virtual machines");
}

static void split_off_modifiers(struct event_text *text)
{
	char *colon = strrchr(text->head, ':');
	if (text->terms || !colon)
		return;
	*colon = 0;
	struct attr attr;
	// After a name that is certainly whole, anything else is a mistake to be reported as such.
	if (event_modifiers_valid(colon + 1) || event_name_find(text->head, &attr))
		text->modifiers = colon + 1;
	else
		*colon = ':';
}

struct error *event_lookup(struct event_specs *specs, struct event_text *text)
{
	split_off_modifiers(text);
	if (text_starts_with(text->head, "mem:"))
		return add_breakpoint(specs, text);
	struct attr attr = { .type = PERF_TYPE_RAW };
	if (event_name_find(text->head, &attr) || event_raw_parse(text->head, &attr.config))
		return add_generic(specs, text, attr);

	const size_t before = specs->all.count;
	const bool scoped = strchr(text->head, ':');
	CLEANUP(error_destroy_at) struct error *no_tracefs = find_tracefs(specs);
	if (scoped && !no_tracefs)
		TRY(add_tracepoints(specs, text));
	if (specs->all.count > before)
		return NULL;

	TRY(load_pmus(specs));
	if (text->terms)
		TRY(add_pmu_events(specs, text, false));
	if (specs->all.count == before)
		TRY(add_pmu_events(specs, text, true));
	if (specs->all.count == before)
		TRY(add_vendor_event(specs, text));
	if (specs->all.count > before)
		return NULL;

	if (scoped && no_tracefs)
		return TAKE(no_tracefs);
	if (is_memory_event(text->head))
		return no_memory_pmu(specs->pmus);
	if (text->terms && !scoped)
		return unknown_pmu(specs, text->head);
	return event_catalog_suggest(specs->pmus, specs->tracefs, text->head,
				     error_new(ERR_USAGE, "this machine has no such event"));
}
