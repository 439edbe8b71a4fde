#include "resolve/symbols/v8_names.h"

#include "base/text.h"

char *v8_name_without_tier(const char *name)
{
	static const char *const tags[] = { "JS:",     "LazyCompile:", "Function:",
					    "Script:", "Eval:",	       "InterpretedFunction:" };
	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		if (!text_starts_with(name, tags[i]))
			continue;
		const char *rest = name + strlen(tags[i]);
		if (*rest == ':') // a scope of C++
			return NULL;
		// Interpreted, baseline, Maglev or TurboFan; a quote marks a copy for one context.
		if (*rest && strchr("~^+*", *rest))
			rest += rest[1] == '\'' ? 2 : 1;
		return mem_printf("JS:%s", rest);
	}
	return NULL;
}
