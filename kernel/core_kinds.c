#include "kernel/core_kinds.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"

static bool is_core_pmu(const char *event_name)
{
	static const char *const patterns[] = { "cpu_*/*/*", "armv[789]_*/*/*", "apple_*_pmu/*/*" };
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], event_name, FNM_PATHNAME))
			return true;
	return false;
}

char *core_kind_strip(const char *event_name)
{
	if (!is_core_pmu(event_name))
		return NULL;
	const char *event = strchr(event_name, '/') + 1, *modifiers = strrchr(event, '/') + 1;
	int length = strcspn(event, ",/=");
	bool is_raw = *event == 'r' && (int)strspn(event + 1, "0123456789abcdefx") == length - 1;
	if (!length || is_raw || event[length] == '=')
		return NULL;
	if (event[length] == ',')
		return mem_printf("%.*s/%s", length, event, event + length + 1);
	return mem_printf("%.*s%s%s", length, event, *modifiers ? ":" : "", modifiers);
}

static uint32_t *slot_of(struct hash_map *map, const char *name, uint32_t nth, uint32_t scope)
{
	return hash_map_slot(map, hash_mix(hash_key_of(name, strlen(name)).wide, nth), scope);
}

uint32_t core_kind_groups_add(struct core_kind_groups *groups, const char *name,
			      const char *stripped, uint32_t scope, uint32_t id)
{
	uint32_t nth = ++*slot_of(&groups->repeats, name, 0, scope);
	uint32_t *first_id = slot_of(&groups->first_ids, stripped, nth, scope);
	return *first_id = *first_id ?: id;
}

void core_kind_groups_deinit(struct core_kind_groups *groups)
{
	hash_map_deinit(&groups->repeats);
	hash_map_deinit(&groups->first_ids);
}
