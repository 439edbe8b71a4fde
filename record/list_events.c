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

struct offers {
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
static bool is_offered(const struct pmus *pmus, const struct catalog_entry *entry)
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
	struct offers *offers = context;
	if (!is_wanted(offers->globs, entry) || !is_offered(offers->pmus, entry))
		return;
	const char *kind = kinds[entry->kind];
	if (entry->summary)
		buffer_printf(&offers->text, "%-40s %-10s %.*s", entry->name, kind,
			      (int)strcspn(entry->summary, "\n"), entry->summary);
	else
		buffer_printf(&offers->text, "%-40s %s", entry->name, kind);
	if (entry->alias && entry->kind != EVENT_PMU)
		buffer_printf(&offers->text, " (or %s)", entry->alias);
	buffer_add_byte(&offers->text, '\n');
}

struct error *offers_print(const cli_words *globs)
{
	struct pmus *pmus;
	TRY(pmus_load(sysfs_root(), &pmus));
	AUTO_FREE char *tracefs = NULL;
	struct error *no_tracefs = tracefs_find(&tracefs);
	struct offers offers = { globs, pmus };
	event_catalog_visit(pmus, tracefs, add_line, &offers);
	struct error *err = NULL;
	if (!file_write_all(STDOUT_FILENO, offers.text.data, offers.text.size) && errno != EPIPE)
		err = error_errno("cannot write to standard output");
	else if (!offers.text.size)
		err = error_new(ERR_USAGE, "no event matches");

	if (!has_core(pmus) && !globs->count)
		cli_note("this machine has no hardware counters");
	struct error *no_vendor_events = pfm_check();
	if (no_vendor_events)
		cli_report(no_vendor_events);
	if (no_tracefs)
		cli_report(error_prefix(no_tracefs, "leaving out tracepoints"));
	buffer_deinit(&offers.text);
	pmus_destroy(pmus);
	return err;
}
