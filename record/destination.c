#include "record/destination.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cli.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "record/trace_name.h"

enum {
	LARGEST_BACKUP = 16 << 20,
	PIECE = 1 << 16,
	STUCK_POLL_MS = 50,
};

/** A pipe, a device or a name such as /dev/stdout is written as it is, and never moved. */
static bool is_stream(const char *path)
{
	struct stat status;
	if (stat(path, &status))
		return false;
	return !S_ISREG(status.st_mode) || !strcmp(path, "/dev/stdout") ||
	       text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/");
}

struct error *destination_open(struct destination *d, const char *path)
{
	*d = (struct destination){ .name = path, .fd = -1 };
	if (!strcmp(path, "-")) {
		d->name = "standard output";
		d->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (is_stream(path)) {
		d->fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
	} else {
		TRY(trace_name_reserve(path, &d->fd, &d->temporary));
		d->is_file = true;
	}
	struct stat status;
	if (d->fd < 0 || fstat(d->fd, &status))
		return error_hint(error_errno("cannot write %s", d->name),
				  "-o FILE names another place");
	if (isatty(d->fd))
		return error_hint(error_new(ERR_USAGE, "a trace is not for a terminal"),
				  "redirect it, or give -o FILE");
	d->is_stdout = !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
	d->is_pipe = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
	d->is_guarded = S_ISREG(status.st_mode) && !status.st_size && status.st_nlink;
	return NULL;
}

struct error *destination_publish(struct destination *d)
{
	if (!d->temporary)
		return NULL;
	TRY(trace_name_take(d->name, d->temporary));
	free(TAKE(d->temporary));
	return NULL;
}

static bool has_backup(const struct destination *d)
{
	return d->backup.size == d->size;
}

static bool has_our_size(const struct destination *d)
{
	struct stat status;
	return !fstat(d->fd, &status) && (uint64_t)status.st_size == d->size;
}

/** A descriptor that we were given may be for writing only, so its size must do. */
static bool has_our_bytes(const struct destination *d)
{
	AUTO_FREE uint8_t *piece = NEW_ARRAY(uint8_t, PIECE);
	for (size_t at = 0; d->is_file && at < d->backup.size; at += PIECE) {
		size_t size = MIN(d->backup.size - at, PIECE);
		if (pread(d->fd, piece, size, at) != (ssize_t)size ||
		    memcmp(piece, d->backup.data + at, size) != 0)
			return false;
	}
	return has_our_size(d);
}

static bool has_its_name(const struct destination *d)
{
	struct stat status;
	if (d->rescued || d->is_file)
		return file_has_name(d->fd, d->rescued ?: d->name);
	return !fstat(d->fd, &status) && status.st_nlink;
}

/** Some file systems report a full disk only when a descriptor is closed. */
static bool flush(int fd)
{
	return !close(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

static bool copy_trace(const struct destination *d, int to)
{
	if (has_backup(d))
		return file_write_all(to, d->backup.data, d->backup.size);
	AUTO_FREE uint8_t *piece = NEW_ARRAY(uint8_t, PIECE);
	for (uint64_t at = 0; at < d->size;) {
		ssize_t got = pread(d->fd, piece, PIECE, at);
		if (got <= 0 || !file_write_all(to, piece, got))
			return false;
		at += got;
	}
	return true;
}

/** Goes on in a new file, and leaves the old one to whoever took it. */
static struct error *rescue(struct destination *d)
{
	if (d->rescued || !(has_backup(d) || has_our_size(d)))
		return error_new(ERR_SYSTEM, "the trace is lost: another program changed %s",
				 d->rescued ?: d->name);
	int fd;
	struct error *err = trace_name_invent(d->is_file ? d->name : NULL, &fd, &d->rescued);
	if (!err) {
		if (!copy_trace(d, fd) || !flush(fd))
			err = error_errno("cannot save the trace as %s", d->rescued);
		close(d->fd);
		d->fd = fd;
	}
	return error_prefix(err, "another program changed %s", d->name);
}

/** Others may share the pipe, so it stays blocking, and gets no more than it surely has room for.
 */
static struct error *write_to_pipe(struct destination *d, struct span bytes)
{
	for (size_t done = 0; done < bytes.size; done += PIPE_BUF) {
		uint64_t since_ns = clock_now_ns(CLOCK_MONOTONIC);
		while (poll(&(struct pollfd){ d->fd, POLLOUT }, 1, STUCK_POLL_MS) <= 0)
			if (d->gives_up(d->context, since_ns))
				return error_new(ERR_SYSTEM,
						 "the trace is cut short: nothing is reading %s",
						 d->name);
		if (!file_write_all(d->fd, bytes.data + done, MIN(bytes.size - done, PIPE_BUF)))
			return error_errno("cannot write %s", d->name);
	}
	return NULL;
}

struct error *destination_write(void *context, struct span bytes)
{
	struct destination *d = context;
	if (d->is_pipe)
		return write_to_pipe(d, bytes);
	if (d->is_guarded && !has_our_size(d))
		TRY(rescue(d));
	if (!file_write_all(d->fd, bytes.data, bytes.size))
		return error_errno("cannot write %s", d->rescued ?: d->name);
	d->size += bytes.size;
	if (d->is_guarded && d->size <= LARGEST_BACKUP)
		buffer_add(&d->backup, bytes.data, bytes.size);
	else
		buffer_deinit(&d->backup);
	return NULL;
}

struct error *destination_finish(struct destination *d)
{
	struct error *err = flush(d->fd) ? NULL : error_errno("cannot write %s", d->name);
	if (!d->is_guarded) {
		close(d->fd);
		d->fd = -1;
	}
	return err;
}

struct error *destination_confirm(struct destination *d)
{
	if (d->is_guarded && !(has_its_name(d) && has_our_bytes(d)))
		TRY(rescue(d));
	if (!d->rescued)
		return NULL;
	if (!d->is_file || !trace_name_is_vacant(d->name) || rename(d->rescued, d->name))
		return error_new(ERR_SYSTEM, "another program changed %s, so the trace is in %s",
				 d->name, d->rescued);
	cli_note("another program removed or emptied %s, so it was written again", d->name);
	return NULL;
}

void destination_deinit(struct destination *d)
{
	// While it is locked, the name is still ours.
	if (d->temporary)
		unlink(d->temporary);
	file_close_at(&d->fd);
	free(d->temporary);
	free(d->rescued);
	buffer_deinit(&d->backup);
}
