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
