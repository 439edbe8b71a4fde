#include "base/output_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>

#include "base/digits.h"
#include "base/file.h"
#include "base/output_file.h"

static struct output_folder *_Atomic unfinished;
static _Atomic size_t hidden_count; // no file in the hidden folder has this number or more

struct number_name {
	char text[32];
};

static struct number_name name_of(size_t number)
{
	struct number_name name;
	*digits_put_signed((uint8_t *)name.text, number) = 0;
	return name;
}

/** Safe in a signal handler. */
static void remove_hidden(void)
{
	const struct output_folder *folder = unfinished;
	if (!folder)
		return;
	for (size_t i = 0; i < hidden_count; i++)
		unlinkat(folder->hidden_fd, name_of(i).text, 0);
	if (folder->hidden)
		rmdir(folder->hidden);
	if (folder->is_new)
		rmdir(folder->name);
}

static struct error *make_folders(struct output_folder *folder)
{
	// Whoever may read the files may reach them.
	folder->is_new = !mkdir(folder->name, 0700 | folder->mode | (folder->mode & 0044) >> 2);
	if (!folder->is_new && errno != EEXIST)
		return error_errno("cannot make the folder %s", folder->name);
	unfinished = folder;
	AUTO_FREE char *hidden = mem_printf("%s/.xtr-XXXXXX", folder->name);
	if ((folder->fd = open(folder->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0 &&
	    mkdtemp(hidden)) {
		folder->hidden = TAKE(hidden);
		folder->hidden_fd = open(folder->hidden, O_PATH | O_DIRECTORY | O_CLOEXEC);
	}
	return folder->hidden_fd < 0 ? error_errno("cannot write in %s", folder->name) : NULL;
}

struct error *output_folder_open(struct output_folder *folder, const char *name, mode_t mode)
{
	*folder = (struct output_folder){ name, mode, .fd = -1, .hidden_fd = -1 };
	sigset_t old;
	output_guard(remove_hidden, &old);
	struct error *err = make_folders(folder);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return err;
}

static void file_names_deinit(file_names *names)
{
	vector_for_each(name, names)
		free(*name);
	vector_deinit(names);
}

struct error *output_folder_find_old(struct output_folder *folder, bool (*owns)(const char *name))
{
	file_names_deinit(&folder->old);
	struct dirent **entries;
	int count = scandirat(folder->fd, ".", &entries, NULL, alphasort);
	if (count < 0)
		return error_errno("cannot read %s", folder->name);
	for (int i = 0; i < count; i++) {
		if (owns(entries[i]->d_name))
			vector_push(&folder->old, mem_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);

	struct stat status;
	vector_for_each(name, &folder->old)
		if (!fstatat(folder->fd, *name, &status, AT_SYMLINK_NOFOLLOW) &&
		    S_ISDIR(status.st_mode))
			return error_new(ERR_SYSTEM, "%s in %s is a folder, and is never replaced",
					 *name, folder->name);
	return NULL;
}

size_t output_folder_add(struct output_folder *folder, const char *name)
{
	vector_push(&folder->files, mem_strdup(name));
	return hidden_count++;
}

static struct error *cannot_write(const struct output_folder *folder, const char *name)
{
	return error_errno("cannot write %s in %s", name, folder->name);
}

struct error *output_folder_append(struct output_folder *folder, size_t number, struct span bytes)
{
	const char *name = folder->files.items[number];
	int fd = openat(folder->hidden_fd, name_of(number).text,
			O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, folder->mode);
	if (fd < 0)
		return cannot_write(folder, name);
	struct error *err =
		file_write_all(fd, bytes.data, bytes.size) ? NULL : cannot_write(folder, name);
	return error_first(err, close(fd) ? cannot_write(folder, name) : NULL);
}

/**
 * A commit is a list of moves: each old file out, to a number past those of the new ones, and then
 * each new one in. So the folder never holds files of both.
 */
static struct error *move(const struct output_folder *folder, size_t step, bool undo)
{
	bool is_old = step < folder->old.count;
	size_t number = is_old ? folder->files.count + step : step - folder->old.count;
	const char *name = is_old ? folder->old.items[step] : folder->files.items[number];
	struct number_name hidden = name_of(number);
	int failed = is_old != undo ? renameat(folder->fd, name, folder->hidden_fd, hidden.text)
				    : renameat(folder->hidden_fd, hidden.text, folder->fd, name);
	return failed ? cannot_write(folder, name) : NULL;
}

struct error *output_folder_commit(struct output_folder *folder)
{
	sigset_t old;
	output_guard(remove_hidden, &old);
	struct error *err = NULL;
	size_t done = 0, steps = folder->old.count + folder->files.count;
	while (done < steps && !(err = move(folder, done, false)))
		done++;
	if (err) {
		// An old file that cannot be put back stays in the hidden folder.
		while (done--)
			error_destroy(move(folder, done, true));
	} else {
		hidden_count = steps;
		folder->is_new = false;
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return err;
}

void output_folder_deinit(struct output_folder *folder)
{
	if (!folder->name)
		return;
	remove_hidden();
	unfinished = NULL;
	hidden_count = 0;
	file_close_at(&folder->fd);
	file_close_at(&folder->hidden_fd);
	free(folder->hidden);
	file_names_deinit(&folder->files);
	file_names_deinit(&folder->old);
	*folder = (struct output_folder){ 0 };
}
