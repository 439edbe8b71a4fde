#include "resolve/binaries/debuginfod.h"

#include <errno.h>

#include "base/file.h"
#include "base/library.h"

typedef int find_function(void *client, const unsigned char *id, int size, char **path);

struct client_library {
	void *(*begin)(void);
	void (*end)(void *client);
	find_function *find_executable, *find_debuginfo;
};

// It brings libcurl and thirty more libraries, which would slow every start if we linked it.
static struct error *load(struct client_library *library)
{
	return library_load("libdebuginfod.so.1",
			    "debuginfod_begin debuginfod_end "
			    "debuginfod_find_executable debuginfod_find_debuginfo",
			    library);
}

struct error *debuginfod_check(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	if (!servers || !*servers)
		return error_hint(error_new(ERR_USAGE, "no debuginfod server is set"),
				  "list the servers' addresses in DEBUGINFOD_URLS");
	return error_hint(load(&(struct client_library){ 0 }),
			  "install elfutils' debuginfod client library");
}

struct error *debuginfod_fetch(const struct build_id *build_id, bool debug_file, char **path)
{
	struct client_library library;
	TRY(load(&library));
	void *client = library.begin();
	if (!client)
		return error_new(ERR_SYSTEM, "the client library did not start");
	find_function *find = debug_file ? library.find_debuginfo : library.find_executable;
	char *copy = NULL;
	AUTO_CLOSE int fd = find(client, build_id->bytes, build_id->size, &copy);
	library.end(client);
	if (fd >= 0)
		*path = copy;
	return fd >= 0 || fd == -ENOENT ? NULL : error_new(ERR_SYSTEM, "%s", strerror(-fd));
}
