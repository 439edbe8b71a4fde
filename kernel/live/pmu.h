/**
 * @file
 * The kernel's sources of events, as sysfs describes them.
 *
 * A PMU's format maps a term, such as "umask", to bits of the attr. Its aliases name lists of
 * terms. Both are read when they are asked for. A PMU belongs to its `struct pmus`.
 */
#pragma once

#include "kernel/attr.h"
#include "kernel/live/cpu_list.h"
#include "kernel/live/listing.h"

struct pmu {
	char *name;
	char *path;
	uint32_t type;
	bool core;     // it counts the generic hardware events
	bool cpu_wide; // it counts for a package, through one of its CPUs
	bool has_cpus; // it works only on `cpus`
	cpu_list cpus; // online ones only
};

struct pmus {
	VECTOR(struct pmu) all; // by name
	bool hybrid;		// there are several kinds of core, each with a PMU
};

MUST_CHECK struct error *pmus_load(const char *sysfs, struct pmus **pmus);
void pmus_destroy(struct pmus *pmus);

/** How many branches a core records, on the kind that records fewest. 0 if none says. */
unsigned pmus_lbr_depth(const struct pmus *pmus);

/** As in perf, "imc" and "uncore_imc" both stand for uncore_imc_0, uncore_imc_1 and so on. */
bool pmu_is_called(const struct pmu *pmu, const char *glob);

/** Puts a value in the bits that the format gives the term. Fails if there is no such term. */
MUST_CHECK struct error *pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
				      struct attr *attr);

void pmu_list_terms(const struct pmu *pmu, struct listing *names);
void pmu_list_aliases(const struct pmu *pmu, struct listing *names);

struct pmu_alias {
	char *terms;
	char *unit;   // or NULL
	double scale; // or 0
};

/** Case is ignored. If it returns true, the caller releases the alias. */
bool pmu_find_alias(const struct pmu *pmu, const char *name, struct pmu_alias *alias);
void pmu_alias_deinit(struct pmu_alias *alias);

/** The attr's field that is called "config", "config1" and so on, or NULL. */
uint64_t *pmu_config_field(struct attr *attr, const char *name);
