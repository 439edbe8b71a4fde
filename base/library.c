#include "base/library.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/memory.h"

struct error *library_load(const char *soname, const char *names, void *functions)
{
	// A static program has no loader, and the machine's may belong to another C library.
	if (!getauxval(AT_BASE))
		return error_new(ERR_UNSUPPORTED, "this needs %s, which a static build cannot load",
				 soname);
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
