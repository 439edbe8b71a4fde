#include "record/list_events.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/file.h"
#include "kernel/event_names.h"
#include "kernel/live/event_catalog.h"
#include "kernel/live/perf_event.h"
#include "kernel/live/pfm.h"
#include "kernel/live/tracefs.h"

static const char *const kinds[] = {
	[EVENT_HARDWARE] = "hardware", [EVENT_SOFTWARE] = "software",
	[EVENT_CACHE] = "cache",       [EVENT_PMU] = "pmu",
	[EVENT_VENDOR] = "vendor",     [EVENT_TRACEPOINT] = "tracepoint",
};

struct event_listing {
	const cli_words *globs;
	const struct pmus *pmus;
	struct buffer text;
};

static bool matches(const char *glob, const char *name)
{
	AUTO_FREE char *anywhere = mem_printf("*%s*", glob);
	return name && !fnmatch(strpbrk(glob, "*?[") ? glob : anywhere, name, FNM_CASEFOLD);
}

static bool is_wanted(const cli_words *globs, const struct catalog_entry *entry)
{
	vector_for_each(glob, globs)
		if (!strcmp(*glob, kinds[entry->kind]) || matches(*glob, entry->name) ||
		    matches(*glob, entry->alias))
			return true;
	return !globs->count;
}

static bool has_core(const struct pmus *pmus)
{
	vector_for_each(pmu, &pmus->all)
		if (pmu->core)
			return true;
	return false;
}

/** Every kernel knows the generic names, but which of them a CPU counts shows only by trying. */
static bool is_available(const struct pmus *pmus, const struct catalog_entry *entry)
{
	if (entry->kind == EVENT_VENDOR)
		return has_core(pmus);
	struct attr trial = perf_event_dummy();
	trial.flags |= ATTR_DISABLED;
	if (!event_name_find(entry->name, &trial) || perf_event_opens(&trial, -1))
		return true;
	return (errno == EACCES || errno == EPERM) &&
	       (entry->kind == EVENT_SOFTWARE || has_core(pmus));
}

static void add_line(void *context, const struct catalog_entry *entry)
{
	struct event_listing *listing = context;
	if (!is_wanted(listing->globs, entry) || !is_available(listing->pmus, entry))
		return;
	const char *kind = kinds[entry->kind];
	if (entry->summary)
		buffer_printf(&listing->text, "%-40s %-10s %.*s", entry->name, kind,
			      (int)strcspn(entry->summary, "\n"), entry->summary);
	else
		buffer_printf(&listing->text, "%-40s %s", entry->name, kind);
	if (entry->alias && entry->kind != EVENT_PMU)
		buffer_printf(&listing->text, " (or %s)", entry->alias);
	buffer_add_byte(&listing->text, '\n');
}

struct error *list_events_print(const cli_words *globs)
{
	struct pmus *pmus;
	TRY(pmus_load(sysfs_root(), &pmus));
	AUTO_FREE char *tracefs = NULL;
	struct error *no_tracefs = tracefs_find(&tracefs);
	struct event_listing listing = { globs, pmus };
	event_catalog_visit(pmus, tracefs, add_line, &listing);
	struct error *err = NULL;
	if (!file_write_all(STDOUT_FILENO, listing.text.data, listing.text.size) && errno != EPIPE)
		err = error_errno("cannot write to standard output");
	else if (!listing.text.size)
		err = error_new(ERR_USAGE, "no event matches");

	if (!has_core(pmus) && !globs->count)
		cli_note("this machine has no hardware counters");
	struct error *no_vendor_events = pfm_check();
	if (no_vendor_events)
		cli_report(no_vendor_events);
	if (no_tracefs)
		cli_report(error_prefix(no_tracefs, "leaving out tracepoints"));
	buffer_deinit(&listing.text);
	pmus_destroy(pmus);
	return err;
}
