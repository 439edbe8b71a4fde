#include "record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

/** A pipe, a device or a name such as /dev/stdout is written as it is, and never moved. */
static bool is_stream(const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return false;
	return !S_ISREG(status.st_mode) || !strcmp(path, "/dev/stdout") ||
	       text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/");
}

struct error *destination_open(struct destination *destination, const char *path)
{
	*destination = (struct destination){ .name = path, .fd = -1 };
	if (!strcmp(path, "-")) {
		destination->name = "standard output";
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (is_stream(path)) {
		destination->fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
	} else {
		const char *slash = strrchr(path, '/');
		AUTO_FREE char *temporary =
			mem_printf("%.*s.xrec-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
		destination->is_file = true;
		destination->fd = mkostemp(temporary, O_CLOEXEC);
		if (destination->fd >= 0)
			destination->temporary = TAKE(temporary);
	}
	if (destination->fd < 0)
		return error_hint(error_errno("cannot write %s", destination->name),
				  "-o FILE names another place");
	if (isatty(destination->fd))
		return error_hint(error_new(ERR_USAGE, "a trace is not for a terminal"),
				  "redirect it, or give -o FILE");
	destination->is_stdout = !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
	return NULL;
}

struct error *destination_publish(struct destination *destination)
{
	if (!destination->temporary)
		return NULL;
	AUTO_FREE char *old = mem_printf("%s.old", destination->name);
	if (rename(destination->name, old) && errno != ENOENT)
		return error_errno("cannot move %s to %s", destination->name, old);
	if (rename(destination->temporary, destination->name))
		return error_errno("cannot write %s", destination->name);
	free(TAKE(destination->temporary));
	return NULL;
}

struct error *destination_close(struct destination *destination)
{
	int fd = destination->fd;
	destination->fd = -1;
	return close(fd) ? error_errno("cannot write %s", destination->name) : NULL;
}

void destination_deinit(struct destination *destination)
{
	file_close_at(&destination->fd);
	if (destination->temporary)
		unlink(destination->temporary);
	free(destination->temporary);
}
