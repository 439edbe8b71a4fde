#include "kernel/live/listing.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

void listing_read(struct listing *names, const char *glob, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, path_format);
	int length = vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	struct dirent **entries = NULL;
	int count = length < PATH_MAX ? scandir(path, &entries, NULL, versionsort) : 0;
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.' && !fnmatch(glob, entries[i]->d_name, 0))
			vector_push(names, mem_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
}

void listing_deinit(struct listing *names)
{
	vector_for_each(name, names)
		free(*name);
	vector_deinit(names);
}
