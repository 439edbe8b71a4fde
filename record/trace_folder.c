#include "record/trace_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/xtr/block.h"

struct error *trace_folder_prepare(const char *folder)
{
	AUTO_FREE char *inside = mem_printf("%s/.", folder);
	if ((mkdir(folder, 0777) && errno != EEXIST) ||
	    faccessat(AT_FDCWD, inside, W_OK | X_OK, AT_EACCESS))
		return error_hint(error_errno("cannot write into %s", folder),
				  "-o DIR/ names another folder");
	return NULL;
}

char *trace_folder_path(const char *folder, const struct piece_name *name)
{
	AUTO_FREE char *file = piece_name_format(name);
	return file_path_in(folder, file);
}

struct error *trace_folder_add(const char *path, int *fd)
{
	*fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (*fd < 0)
		return error_errno("cannot write %s", path);
	file_lock(*fd);
	return NULL;
}

static int has_our_name(const struct dirent *entry)
{
	return piece_name_parse(entry->d_name, &(struct piece_name){ 0 });
}

/** Returns false unless it is a regular file of this user's that holds a trace, or the start of
 * one. */
static bool is_ours(const char *path, uint64_t *size)
{
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, O_NOFOLLOW);
	struct stat status;
	char magic[sizeof(XTR_MAGIC) - 1];
	ssize_t got = fd >= 0 && !fstat(fd, &status) ? read(fd, magic, sizeof(magic)) : -1;
	if (got < 0 || status.st_uid != geteuid() || memcmp(magic, XTR_MAGIC, got) != 0)
		return false;
	*size = status.st_size;
	return true;
}

/** A name of a time to come is from before the clock was set back, so it is older than the rest. */
static int compare_ages(const void *left, const void *right, void *present)
{
	const char *a = (*(const struct dirent *const *)left)->d_name;
	const char *b = (*(const struct dirent *const *)right)->d_name;
	return COMPARE(strcmp(a, present) <= 0, strcmp(b, present) <= 0) ?: strcmp(a, b);
}

void trace_folder_prune(const char *folder, uint64_t most_bytes)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, has_our_name, NULL);
	if (count <= 0)
		return;
	// A recorder's idea of the time may be a little ahead.
	AUTO_FREE char *present =
		piece_name_format(&(struct piece_name){ clock_now_ns(CLOCK_REALTIME) + NS_PER_S });
	qsort_r(entries, count, sizeof(struct dirent *), compare_ages, present);
	uint64_t newer_bytes = 0;
	for (int i = count; i-- > 0; free(entries[i])) {
		AUTO_FREE char *path = file_path_in(folder, entries[i]->d_name);
		uint64_t size;
		if (!is_ours(path, &size))
			continue;
		if (newer_bytes && newer_bytes + size > most_bytes && !file_is_locked(path))
			unlink(path);
		newer_bytes += size;
	}
}
