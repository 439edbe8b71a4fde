#include "resolve/binaries/debuginfod.h"

#include <dlfcn.h>

#include "base/file.h"

// It brings libcurl and thirty more libraries, which would slow every start if we linked it.
static void *load_library(void)
{
	return dlopen("libdebuginfod.so.1", RTLD_LAZY);
}

struct error *debuginfod_check(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (!servers || !*servers)
		return error_hint(error_new(ERR_USAGE, "no debuginfod server is set"),
				  "list the servers' addresses in DEBUGINFOD_URLS");
	if (!load_library())
		return error_hint(error_new(ERR_UNSUPPORTED, "%s", dlerror()),
				  "install elfutils' debuginfod client library");
	return NULL;
}

char *debuginfod_fetch(const struct build_id *build_id, bool debug_file)
{
	void *library = load_library();
	if (!library)
		return NULL;
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*end)(void *client) = dlsym(library, "debuginfod_end");
	int (*find)(void *client, const unsigned char *id, int size, char **path) = dlsym(
		library, debug_file ? "debuginfod_find_debuginfo" : "debuginfod_find_executable");

	void *client = begin();
	if (!client)
		return NULL;
	char *path = NULL;
	AUTO_CLOSE int fd = find(client, build_id->bytes, build_id->size, &path);
	end(client);
	return fd < 0 ? NULL : path;
}
