#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

static bool is_regular(int fd)
{
	struct stat status;
	if (fstat(fd, &status))
		return false;
	errno = EINVAL;
	return S_ISREG(status.st_mode);
}

int file_reopen_regular(int path_fd)
{
	if (!is_regular(path_fd))
		return -1;
	char link[32];
	snprintf(link, sizeof(link), "/proc/self/fd/%d", path_fd);
	// O_NONBLOCK: whoever holds a lease on the file must not be able to make us wait.
	return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int file_open_regular(int directory_fd, const char *path, int flags)
{
	AUTO_CLOSE int path_fd = openat(directory_fd, path, O_PATH | O_CLOEXEC | flags);
	if (path_fd < 0)
		return -1;
	int fd = file_reopen_regular(path_fd);
	if (fd >= 0 || errno != ENOENT)
		return fd;

	// Without /proc the path must be taken again, and may by now lead to something else.
	fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
	if (fd < 0 || is_regular(fd))
		return fd;
	close(fd);
	return -1;
}

char *file_path_in(const char *folder, const char *name)
{
	return mem_printf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

bool file_has_name(int fd, const char *path)
{
	struct stat opened, named;
	return !fstat(fd, &opened) && !lstat(path, &named) && opened.st_dev == named.st_dev &&
	       opened.st_ino == named.st_ino;
}

bool file_lock(int fd)
{
	return !fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) ||
	       (errno != EAGAIN && errno != EACCES);
}

bool file_is_locked(const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
	struct flock lock = { .l_type = F_RDLCK };
	return fd >= 0 && !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

bool file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

bool file_read_all(int fd, struct buffer *out)
{
	for (;;) {
		size_t room = MAX(out->size / 2, 4000);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(out, room), room));
		if (got <= 0)
			return !got;
		out->size += got;
	}
}

char *file_read_text(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER text = { 0 };
	if (fd < 0 || !file_read_all(fd, &text))
		return NULL;
	while (text.size && isspace(text.data[text.size - 1]))
		text.size--;
	return buffer_take_text(&text);
}

const char *file_scratch_folder(void)
{
	return secure_getenv("TMPDIR") ?: P_tmpdir;
}

struct error *file_open_scratch(int *fd)
{
	const char *directory = file_scratch_folder();
	AUTO_FREE char *path = mem_printf("%s/xtr-XXXXXX", directory);
	*fd = mkostemp(path, O_CLOEXEC);
	if (*fd < 0)
		return error_hint(error_errno("cannot make a scratch file in %s", directory),
				  "set TMPDIR to a folder that you can write to");
	unlink(path);
	return NULL;
}
