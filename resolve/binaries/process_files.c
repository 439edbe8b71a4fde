#include "resolve/binaries/process_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

int process_open_root(int32_t pid)
{
	AUTO_FREE char *path = mem_printf("/proc/%d/root", pid);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

bool root_is_ours(int root)
{
	struct statx ours = { 0 }, theirs = { 0 };
	return !statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours) &&
	       !statx(root, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &theirs) &&
	       ours.stx_mnt_id == theirs.stx_mnt_id && ours.stx_ino == theirs.stx_ino &&
	       ours.stx_dev_minor == theirs.stx_dev_minor;
}

int root_find(int root, const char *path, uint64_t resolve)
{
	if (root == AT_FDCWD)
		return open(path, O_PATH | O_CLOEXEC | (resolve ? O_NOFOLLOW : 0));
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | resolve };
	return syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int root_open_regular(int root, const char *path, uint64_t resolve)
{
	AUTO_CLOSE int found = root_find(root, path, resolve);
	return found < 0 ? -1 : file_reopen_regular(found);
}

int process_open_mapped(const struct mmap_record *mmap)
{
	AUTO_FREE char *path = mem_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mmap->pid,
					  mmap->start, mmap->start + mmap->size);
	return file_open_regular(AT_FDCWD, path, 0);
}

int process_open_executable(int32_t pid)
{
	AUTO_FREE char *path = mem_printf("/proc/%d/exe", pid);
	return file_open_regular(AT_FDCWD, path, 0);
}

/** The last number on the line of /proc/PID/status that has the key. */
static long last_number(const char *status, const char *key, long absent)
{
	const char *line = strstr(status, key);
	if (!line)
		return absent;
	const char *tab = memrchr(line, '\t', strchrnul(line + 1, '\n') - line);
	return tab ? strtol(tab, NULL, 10) : absent;
}

bool process_read_status(int32_t pid, struct process_status *status)
{
	enum {
		FIELDS_FROM_NAME_TO_START = 20
	};
	AUTO_FREE char *text = file_read_text("/proc/%d/status", pid);
	AUTO_FREE char *fields = file_read_text("/proc/%d/stat", pid);
	const char *field = fields ? strrchr(fields, ')') : NULL;
	for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++)
		field = strchr(field + 1, ' ');
	if (!text || !field)
		return false;

	uint64_t booted_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_BOOTTIME);
	uint64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
	*status = (struct process_status){
		.inner_pid = last_number(text, "\nNStgid:", pid),
		.user = last_number(text, "\nUid:", -1),
		.started_ns = booted_ns + strtoull(field, NULL, 10) * tick_ns,
	};
	return true;
}

char *path_before_deletion(const char *path)
{
	static const char mark[] = " (deleted)";
	return mem_strndup(path, strlen(path) - (text_ends_with(path, mark) ? strlen(mark) : 0));
}
