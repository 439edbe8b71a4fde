#include "record/trace_name.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/hash_map.h"
#include "base/text.h"

#define ENDING ".xtr"
#define ELSEWHERE "-o FILE names another place"

/** The length of the path without that ending, which is all of it if it has another. */
static int length_without(const char *path, const char *ending)
{
	int length = (int)strlen(path), stem = length - (int)strlen(ending);
	return stem >= 0 && !strcasecmp(path + stem, ending) ? stem : length;
}

static struct error *another_format(const char *path)
{
	return error_new(ERR_USAGE, "xrec writes only " ENDING ", and %s names another format",
			 path);
}

static struct error *advise_conversion(const char *path, int stem)
{
	AUTO_FREE char *name = mem_printf("%.*s" ENDING, stem, path);
	AUTO_BUFFER trace = { 0 };
	AUTO_BUFFER output = { 0 };
	text_add_shell_word(&trace, name);
	text_add_shell_word(&output, path);
	return error_hint(another_format(path), "record with -o %s, then run: xconv %s -o %s",
			  buffer_text(&trace), buffer_text(&trace), buffer_text(&output));
}

/** The endings are those from which xconv tells a format. */
static struct error *check_ending(const char *path)
{
	static const char *const endings[] = { ".data",	 ".db",	    ".sqlite",	".sqlite3", ".json",
					       ".jsonl", ".folded", ".html",	".htm",	    ".svg",
					       ".pb",	 ".pprof",  ".parquet", ".csv" };
	AUTO_FREE char *plain =
		mem_strndup(path, MIN(length_without(path, ".gz"), length_without(path, ".zst")));
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		int stem = length_without(plain, endings[i]);
		if (plain[stem])
			return advise_conversion(path, stem);
	}
	if (!strcmp(plain, path))
		return NULL;
	return error_hint(another_format(path), "a trace is compressed already: leave out %s",
			  path + strlen(plain));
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

static struct error *in_use(const char *path)
{
	return error_new(ERR_SYSTEM, "another xrec is recording to %s", path);
}

/** Only the holder of a file's lock removes it, so the name stays this file's from then on. */
static bool lock_under_name(int fd, const char *path)
{
	return file_lock(fd) && file_has_name(fd, path);
}

/** A recorder that was killed as it started leaves its temporary file. */
static void remove_if_abandoned(const char *temporary)
{
	AUTO_CLOSE int fd = open(temporary, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0 && lock_under_name(fd, temporary))
		unlink(temporary);
}

static struct error *reserve(const char *path, int *fd, char **temporary)
{
	if (!*path || text_ends_with(path, "/"))
		return error_new(ERR_USAGE, "'%s' is no name for a file", path);
	AUTO_FREE char *copy = mem_strdup(path);
	AUTO_FREE char *old = mem_printf("%s.old", path);
	const char *folder = dirname(copy), *slash = strrchr(path, '/');
	struct stat status;
	bool is_free = lstat(path, &status) && errno != ENAMETOOLONG;
	if (!is_free && !(may_displace(path, folder) && may_displace(old, folder)))
		return error_errno("cannot move %s to %s", path, old);

	// A hash, since the name itself may be as long as a name can be.
	const char *base = slash ? slash + 1 : path;
	AUTO_FREE char *name = mem_printf("%s/.xrec-%016jx", folder,
					  (uintmax_t)hash_key_of(base, strlen(base)).wide);
	remove_if_abandoned(name);
	*fd = open(name, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (*fd < 0)
		return errno == EEXIST ? in_use(path) : error_errno("cannot write %s", path);
	if (!lock_under_name(*fd, name))
		return in_use(path);
	*temporary = TAKE(name);
	return file_is_locked(path) ? in_use(path) : NULL;
}

struct error *trace_name_reserve(const char *path, int *fd, char **temporary)
{
	return check_ending(path) ?: error_hint(reserve(path, fd, temporary), ELSEWHERE);
}

struct error *trace_name_take(const char *path, const char *temporary)
{
	AUTO_FREE char *old = mem_printf("%s.old", path);
	if (rename(path, old) && errno != ENOENT)
		return error_errno("cannot move %s to %s", path, old);
	return rename(temporary, path) ? error_errno("cannot write %s", path) : NULL;
}

bool trace_name_is_vacant(const char *path)
{
	struct stat status;
	if (lstat(path, &status))
		return errno == ENOENT;
	return S_ISREG(status.st_mode) && !status.st_size && !file_is_locked(path);
}

/** Takes over the template. */
static bool make_unique(char *template, int *fd, char **invented)
{
	*fd = mkostemps(template, strlen(ENDING), O_APPEND | O_CLOEXEC);
	if (*fd < 0) {
		free(template);
		return false;
	}
	file_lock(*fd);
	*invented = template;
	return true;
}

struct error *trace_name_invent(const char *path, int *fd, char **invented)
{
	if (path &&
	    make_unique(mem_printf("%.*s-XXXXXX" ENDING, length_without(path, ENDING), path), fd,
			invented))
		return NULL;
	if (make_unique(mem_printf("%s/trace-XXXXXX" ENDING, file_scratch_folder()), fd, invented))
		return NULL;
	return error_errno("cannot make a file in %s", file_scratch_folder());
}
