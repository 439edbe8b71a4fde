#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

static const char *_Atomic unfinished;
static void (*_Atomic remove_more)(void);

void output_file_remove_unfinished(void)
{
	const char *path = unfinished;
	if (path)
		unlink(path);
	if (remove_more)
		remove_more();
}

static void on_fatal_signal(int number)
{
	output_file_remove_unfinished();
	signal(number, SIG_DFL);
	raise(number);
}

/** A write past the file size limit is then an error like any other. */
static void ignore_size_limit_signal(void)
{
	signal(SIGXFSZ, SIG_IGN);
}

void output_guard(void (*remove_output)(void), sigset_t *old_mask)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGABRT };
	sigset_t blocked;
	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		sigaddset(&blocked, fatal[i]);
		if (signal(fatal[i], on_fatal_signal) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
	}
	pthread_sigmask(SIG_BLOCK, &blocked, old_mask);
	remove_more = remove_output;
	ignore_size_limit_signal();
}

static struct error *open_temporary(struct output_file *file)
{
	const char *slash = strrchr(file->path, '/');
	AUTO_FREE char *path = mem_printf("%.*s.xtr-XXXXXX",
					  slash ? (int)(slash + 1 - file->path) : 0, file->path);
	sigset_t old;
	output_guard(NULL, &old);
	file->fd = mkostemp(path, O_CLOEXEC);
	if (file->fd >= 0)
		unfinished = file->temporary = TAKE(path);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return file->fd < 0 ? error_errno("cannot write %s", file->name) : NULL;
}

static struct error *check_unlocked(const struct output_file *file)
{
	if (file->path && file_is_locked(file->path))
		return error_new(ERR_SYSTEM, "another program is still writing %s", file->name);
	return NULL;
}

struct error *output_file_open(struct output_file *file, const char *name, mode_t mode)
{
	mode_t mask = umask(0);
	umask(mask);
	*file = (struct output_file){ .name = name, .fd = -1, .mode = mode & ~mask };
	ignore_size_limit_signal();

	if (text_ends_with(name, "/"))
		return error_new(ERR_USAGE, "this output is one file, and %s names a folder", name);
	struct stat status;
	if (!strcmp(name, "-") || !strcmp(name, "/dev/stdout")) {
		file->name = "standard output";
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (!stat(name, &status) && !S_ISREG(status.st_mode)) {
		file->fd = open(name, O_WRONLY | O_CLOEXEC);
	} else {
		// Through a symbolic link, the file is replaced and the link stays.
		file->path = realpath(name, NULL) ?: mem_strdup(name);
		return check_unlocked(file) ?: open_temporary(file);
	}
	return file->fd < 0 ? error_errno("cannot write %s", file->name) : NULL;
}

mode_t output_mode_within(mode_t mode, const struct stat *input)
{
	// The output's group is ours, which may not be the one that could read the input.
	if (input->st_gid != getegid() && !(input->st_mode & S_IROTH))
		return mode & 0600;
	return mode & (input->st_mode | 0600);
}

struct error *output_file_open_scratch(struct output_file *file)
{
	*file = (struct output_file){ .name = file_scratch_folder(), .fd = -1 };
	file->path = mem_printf("%s/", file->name);
	return open_temporary(file);
}

struct error *output_file_commit(struct output_file *file)
{
	TRY(check_unlocked(file));
	// Some file systems have no modes. The file then stays as private as it was made.
	if (file->temporary)
		fchmod(file->fd, file->mode);
	int fd = file->fd;
	file->fd = -1;
	if (close(fd) || (file->temporary && rename(file->temporary, file->path)))
		return error_errno("cannot write %s", file->name);
	unfinished = NULL;
	return NULL;
}

void output_file_deinit(struct output_file *file)
{
	if (!file->name)
		return;
	file_close_at(&file->fd);
	output_file_remove_unfinished();
	unfinished = NULL;
	free(file->temporary);
	free(file->path);
	*file = (struct output_file){ 0 };
}
