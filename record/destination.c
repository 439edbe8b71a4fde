#include "record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

#define ELSEWHERE "-o FILE names another place"

/** A pipe, a device or a name such as /dev/stdout is written as it is, and never moved. */
static bool is_stream(const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return false;
	return !S_ISREG(status.st_mode) || !strcmp(path, "/dev/stdout") ||
	       text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/");
}

/**
 * Whether rename() will take what has this name, if anything does, out of its folder. That must be
 * known before the command starts. If not, errno says why.
 */
static bool may_displace(const char *path, const char *folder)
{
	struct stat file, parent;
	if (lstat(path, &file) || stat(folder, &parent))
		return errno == ENOENT;
	uid_t user = geteuid();
	bool is_protected =
		parent.st_mode & S_ISVTX && user && user != file.st_uid && user != parent.st_uid;
	errno = is_protected ? EPERM : EISDIR;
	return !is_protected && !S_ISDIR(file.st_mode);
}

static struct error *open_file(struct destination *destination, const char *path)
{
	if (!*path || text_ends_with(path, "/"))
		return error_new(ERR_USAGE, "'%s' is no name for a file", path);
	AUTO_FREE char *copy = mem_strdup(path);
	AUTO_FREE char *old = mem_printf("%s.old", path);
	const char *folder = dirname(copy);
	struct stat status;
	bool is_free = lstat(path, &status) && errno != ENAMETOOLONG;
	if (!is_free && !(may_displace(path, folder) && may_displace(old, folder)))
		return error_errno("cannot move %s to %s", path, old);
	AUTO_FREE char *temporary = mem_printf("%s/.xrec-XXXXXX", folder);
	destination->fd = mkostemp(temporary, O_CLOEXEC);
	if (destination->fd < 0)
		return error_errno("cannot write %s", path);
	destination->is_file = true;
	destination->temporary = TAKE(temporary);
	return NULL;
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
		TRY(error_hint(open_file(destination, path), ELSEWHERE));
	}
	if (destination->fd < 0)
		return error_hint(error_errno("cannot write %s", destination->name), ELSEWHERE);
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
