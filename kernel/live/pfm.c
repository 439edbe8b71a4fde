#include "kernel/live/pfm.h"

#include <perfmon/pfmlib_perf_event.h>

#include "base/library.h"

struct pfm {
	LIBRARY_FUNCTION(pfm_initialize);
	LIBRARY_FUNCTION(pfm_get_os_event_encoding);
	LIBRARY_FUNCTION(pfm_get_pmu_info);
	LIBRARY_FUNCTION(pfm_get_event_next);
	LIBRARY_FUNCTION(pfm_get_event_info);
	LIBRARY_FUNCTION(pfm_get_event_attr_info);
};

static struct error *load_functions(struct pfm *pfm)
{
	return library_load("libpfm.so.4",
			    "pfm_initialize pfm_get_os_event_encoding pfm_get_pmu_info "
			    "pfm_get_event_next pfm_get_event_info pfm_get_event_attr_info",
			    pfm);
}

struct error *pfm_check(void)
{
	return error_prefix(load_functions(&(struct pfm){ 0 }),
			    "leaving out the CPU vendor's events");
}

static bool load(struct pfm *pfm)
{
	CLEANUP(error_destroy_at) struct error *err = load_functions(pfm);
	return !err && pfm->pfm_initialize() == PFM_SUCCESS;
}

/** libpfm4 also repeats the kernel's own events, under looser rules than perf's. */
static bool describe_pmu(const struct pfm *pfm, pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return pfm->pfm_get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool describe_event(const struct pfm *pfm, int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return pfm->pfm_get_event_info(index, PFM_OS_PERF_EVENT_EXT, event) == PFM_SUCCESS;
}

bool pfm_event_find(const char *name, struct attr *attr)
{
	struct pfm pfm;
	struct perf_event_attr encoded = { .size = sizeof(encoded) };
	pfm_perf_encode_arg_t request = { .attr = &encoded, .size = sizeof(request) };
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;
	if (!load(&pfm) ||
	    pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
					  PFM_OS_PERF_EVENT_EXT, &request) != PFM_SUCCESS ||
	    !describe_event(&pfm, request.idx, &event) || !describe_pmu(&pfm, event.pmu, &pmu))
		return false;
	attr_decode((struct span){ (const uint8_t *)&encoded, sizeof(encoded) }, HOST_BIG_ENDIAN,
		    attr);
	attr->size = 0;
	attr->flags &= ~ATTR_EXCLUDE_GUEST;
	return true;
}

static void visit_event(const struct pfm *pfm, const pfm_event_info_t *event, pfm_visitor *visit,
			void *context)
{
	bool has_masks = false;
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		if (pfm->pfm_get_event_attr_info(event->idx, i, PFM_OS_PERF_EVENT_EXT, &mask) !=
			    PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		AUTO_FREE char *name = mem_printf("%s:%s", event->name, mask.name);
		visit(context, name, mask.desc);
		has_masks = true;
	}
	if (!has_masks)
		visit(context, event->name, event->desc);
}

void pfm_events_visit(pfm_visitor *visit, void *context)
{
	struct pfm pfm;
	if (!load(&pfm))
		return;
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu;
		if (!describe_pmu(&pfm, id, &pmu))
			continue;
		pfm_event_info_t event;
		for (int i = pmu.first_event; i >= 0; i = pfm.pfm_get_event_next(i))
			if (describe_event(&pfm, i, &event))
				visit_event(&pfm, &event, visit, context);
	}
}
