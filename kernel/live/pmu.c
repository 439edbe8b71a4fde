#include "kernel/live/pmu.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"

static struct error *load_cpus(struct pmu *pmu, const cpu_list *online)
{
	AUTO_FREE char *own = file_read_text("%s/cpus", pmu->path);
	AUTO_FREE char *mask = own ? NULL : file_read_text("%s/cpumask", pmu->path);
	pmu->core = own || !strcmp(pmu->name, "cpu") || !strcmp(pmu->name, "cpum_cf");
	pmu->has_cpus = own || mask;
	if (!pmu->has_cpus)
		return NULL;
	TRY(error_prefix(cpu_list_parse(own ? own : mask, &pmu->cpus), "%s", pmu->path));
	size_t kept = 0;
	vector_for_each(cpu, &pmu->cpus)
		if (cpu_list_has(online, *cpu))
			pmu->cpus.items[kept++] = *cpu;
	pmu->cpus.count = kept;
	// Those that trace or sample instructions have a mask too, yet follow tasks.
	pmu->cpu_wide = mask && !pmu->core && !text_starts_with(pmu->name, "arm_spe") &&
			!text_starts_with(pmu->name, "ibs_");
	return NULL;
}

static struct error *load_all(struct pmus *pmus, const char *sysfs, cpu_list *online)
{
	TRY(cpu_list_online(sysfs, online));
	AUTO_FREE char *folder = mem_printf("%s/bus/event_source/devices", sysfs);
	AUTO_LISTING names = { 0 };
	listing_read(&names, "*", "%s", folder);
	unsigned cores = 0;
	vector_for_each(name, &names) {
		AUTO_FREE char *type = file_read_text("%s/%s/type", folder, *name);
		if (!type)
			continue;
		struct pmu *pmu = vector_at(&pmus->all, pmus->all.count);
		pmu->name = mem_strdup(*name);
		pmu->path = mem_printf("%s/%s", folder, *name);
		pmu->type = strtoul(type, NULL, 10);
		TRY(load_cpus(pmu, online));
		cores += pmu->core;
	}
	pmus->hybrid = cores > 1;
	return NULL;
}

struct error *pmus_load(const char *sysfs, struct pmus **pmus)
{
	struct pmus *loaded = NEW(struct pmus);
	cpu_list online = { 0 };
	struct error *err = load_all(loaded, sysfs, &online);
	vector_deinit(&online);
	if (err)
		pmus_destroy(loaded);
	else
		*pmus = loaded;
	return err;
}

void pmus_destroy(struct pmus *pmus)
{
	if (!pmus)
		return;
	vector_for_each(pmu, &pmus->all) {
		free(pmu->name);
		free(pmu->path);
		vector_deinit(&pmu->cpus);
	}
	vector_deinit(&pmus->all);
	free(pmus);
}

unsigned pmus_lbr_depth(const struct pmus *pmus)
{
	unsigned least = 0;
	vector_for_each(pmu, &pmus->all) {
		AUTO_FREE char *text =
			pmu->core ? file_read_text("%s/caps/branches", pmu->path) : NULL;
		unsigned depth = text ? strtoul(text, NULL, 10) : 0;
		if (depth && (!least || depth < least))
			least = depth;
	}
	return least;
}

static bool name_matches(const char *name, const char *glob)
{
	if (!fnmatch(glob, name, 0))
		return true;
	if (!text_starts_with(name, glob))
		return false;
	const char *suffix = name + strlen(glob);
	return suffix[0] == '_' && suffix[1] && !suffix[1 + strspn(suffix + 1, "0123456789")];
}

bool pmu_is_called(const struct pmu *pmu, const char *glob)
{
	return name_matches(pmu->name, glob) || (text_starts_with(pmu->name, "uncore_") &&
						 name_matches(pmu->name + strlen("uncore_"), glob));
}

uint64_t *pmu_config_field(struct attr *attr, const char *name)
{
	static const char *const names[] = { "config", "config1", "config2", "config3", "config4" };
	uint64_t *fields[] = { &attr->config, &attr->config1, &attr->config2, &attr->config3,
			       &attr->config4 };
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return fields[i];
	return NULL;
}

struct error *pmu_set_term(const struct pmu *pmu, const char *term, uint64_t value,
			   struct attr *attr)
{
	AUTO_FREE char *format = file_read_text("%s/format/%s", pmu->path, term);
	if (!format)
		return error_new(ERR_USAGE, "%s has no term '%s'", pmu->name, term);

	// Such as "config:0-7,32-35": the bits are written as CPUs are.
	char *ranges = format;
	uint64_t *field = pmu_config_field(attr, strsep(&ranges, ":"));
	AUTO_FREE cpu_list bits = { 0 };
	if (field && ranges)
		error_destroy(cpu_list_parse(ranges, &bits));
	if (!field || !bits.count || *vector_last(&bits) > 63)
		return error_new(ERR_UNSUPPORTED, "cannot understand %s/format/%s", pmu->path,
				 term);
	if (bits.count < 64 && value >> bits.count)
		return error_new(ERR_USAGE, "'%s' can be at most %#llx", term,
				 (1ULL << bits.count) - 1);
	vector_for_each(bit, &bits) {
		*field = (*field & ~BIT(*bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return NULL;
}

void pmu_list_terms(const struct pmu *pmu, struct listing *names)
{
	listing_read(names, "*", "%s/format", pmu->path);
}

void pmu_list_aliases(const struct pmu *pmu, struct listing *names)
{
	AUTO_LISTING files = { 0 };
	listing_read(&files, "*", "%s/events", pmu->path);
	vector_for_each(file, &files)
		if (!text_ends_with(*file, ".unit") && !text_ends_with(*file, ".scale") &&
		    !text_ends_with(*file, ".per-pkg") && !text_ends_with(*file, ".snapshot"))
			vector_push(names, TAKE(*file));
}

bool pmu_find_alias(const struct pmu *pmu, const char *name, struct pmu_alias *alias)
{
	AUTO_LISTING names = { 0 };
	pmu_list_aliases(pmu, &names);
	vector_for_each(file, &names) {
		if (strcasecmp(*file, name) != 0)
			continue;
		alias->terms = file_read_text("%s/events/%s", pmu->path, *file);
		if (!alias->terms)
			return false;
		alias->unit = file_read_text("%s/events/%s.unit", pmu->path, *file);
		AUTO_FREE char *scale = file_read_text("%s/events/%s.scale", pmu->path, *file);
		alias->scale = scale ? strtod(scale, NULL) : 0;
		return true;
	}
	return false;
}

void pmu_alias_deinit(struct pmu_alias *alias)
{
	free(alias->terms);
	free(alias->unit);
}
