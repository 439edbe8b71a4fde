#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/memory.h"

struct error *library_load(const char *soname, const char *names, void *functions)
{
	void *library = dlopen(soname, RTLD_LAZY);
	if (!library)
		return error_new(ERR_SYSTEM, "cannot load %s", dlerror());
	AUTO_FREE char *copy = mem_strdup(names);
	char *rest = copy;
	for (char *next = functions; rest; next += sizeof(void *)) {
		void *function = dlsym(library, strsep(&rest, " "));
		if (!function)
			return error_new(ERR_SYSTEM, "cannot load %s", dlerror());
		memcpy(next, &function, sizeof(function));
	}
	return NULL;
}
