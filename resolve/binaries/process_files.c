#include "resolve/binaries/process_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "kernel/live/proc.h"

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

bool process_read_status(int32_t pid, struct process_status *status)
{
	int64_t inner_pid = proc_status_number(pid, "NStgid"),
		user = proc_status_number(pid, "Uid");
	struct task_stat task;
	if (!proc_read_stat(pid, &task))
		return false;
	uint64_t booted_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_BOOTTIME);
	*status = (struct process_status){ .inner_pid = inner_pid == NO_ID ? pid : inner_pid,
					   .user = user,
					   .started_ns = booted_ns + task.started_ns };
	return true;
}

char *path_before_deletion(const char *path)
{
	static const char mark[] = " (deleted)";
	return mem_strndup(path, strlen(path) - (text_ends_with(path, mark) ? strlen(mark) : 0));
}
