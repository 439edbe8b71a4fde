#include "resolve/binaries/process_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "kernel/live/proc.h"
#include "kernel/live/record_clock.h"

enum {
	MAX_LINKS = 40, // as in the kernel
	MAX_DEPTH = 128,
};

int process_open_root(int32_t pid)
{
	AUTO_FREE char *path = mem_printf("/proc/%d/root", pid);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/** statx() tells this only since Linux 5.8. */
static long mount_id_of(int fd)
{
	static const char label[] = "mnt_id:";
	AUTO_FREE char *text = file_read_text("/proc/self/fdinfo/%d", fd);
	const char *line = text ? strstr(text, label) : NULL;
	return line ? strtol(line + strlen(label), NULL, 10) : -1;
}

bool root_is_ours(int root)
{
	AUTO_CLOSE int own_root = open("/", O_PATH | O_CLOEXEC);
	struct stat ours, theirs;
	return own_root >= 0 && !fstat(own_root, &ours) && !fstat(root, &theirs) &&
	       ours.st_ino == theirs.st_ino && ours.st_dev == theirs.st_dev &&
	       mount_id_of(own_root) == mount_id_of(root);
}

/*
 * What openat2() does with RESOLVE_IN_ROOT, which kernels before 5.6 and some seccomp filters lack.
 * The kernel is given one name at a time, and never a link to follow or "..". A link's text takes
 * its place in the path, and ".." goes back to a descriptor that the walk came through.
 */
struct path_walk {
	int root;
	VECTOR(int) trail; // what has been entered, from below the root
	char *path, *rest;
	unsigned links_left;
};

static void walk_back_to(struct path_walk *walk, size_t depth)
{
	while (walk->trail.count > depth)
		close(walk->trail.items[--walk->trail.count]);
}

static void walk_deinit(struct path_walk *walk)
{
	walk_back_to(walk, 0);
	vector_deinit(&walk->trail);
	free(walk->path);
}

static int walk_position(const struct path_walk *walk)
{
	return walk->trail.count ? *vector_last(&walk->trail) : walk->root;
}

static bool walk_follow(struct path_walk *walk, int link)
{
	if (!walk->links_left--) {
		errno = ELOOP;
		return false;
	}
	char target[PATH_MAX];
	ssize_t size = readlinkat(link, "", target, sizeof(target));
	if (size <= 0)
		return false;
	if (*target == '/')
		walk_back_to(walk, 0);
	char *path = mem_printf("%.*s/%s", (int)size, target, walk->rest ?: "");
	free(walk->path);
	walk->path = walk->rest = path;
	return true;
}

static bool walk_step(struct path_walk *walk, const char *name)
{
	if (!*name || !strcmp(name, "."))
		return true;
	if (!strcmp(name, "..")) {
		walk_back_to(walk, MAX(walk->trail.count, 1) - 1);
		return true;
	}
	if (walk->trail.count == MAX_DEPTH) {
		errno = ENAMETOOLONG;
		return false;
	}
	AUTO_CLOSE int fd = openat(walk_position(walk), name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return false;
	if (S_ISLNK(status.st_mode))
		return walk_follow(walk, fd);
	vector_push(&walk->trail, fd);
	fd = -1;
	return true;
}

int root_find(int root, const char *path, enum links links)
{
	CLEANUP(walk_deinit)
	struct path_walk walk = { root, .path = mem_strdup(path),
				  .links_left = links == LINKS_FOLLOWED ? MAX_LINKS : 0 };
	for (walk.rest = walk.path; walk.rest;)
		if (!walk_step(&walk, strsep(&walk.rest, "/")))
			return -1;
	return fcntl(walk_position(&walk), F_DUPFD_CLOEXEC, 0);
}

int root_open_regular(int root, const char *path, enum links links)
{
	if (root == AT_FDCWD)
		return file_open_regular(AT_FDCWD, path, links == LINKS_REFUSED ? O_NOFOLLOW : 0);
	AUTO_CLOSE int found = root_find(root, path, links);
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
	status->clock_offset_ns = record_clock_monotonic_offset_ns(pid, proc_parent_of(pid));
	return true;
}

size_t process_read_available(int32_t pid, const struct process_status *status, uint64_t address,
			      void *bytes, size_t size)
{
	struct iovec ours = { bytes, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t copied =
		status->user == geteuid() ? process_vm_readv(pid, &ours, 1, &theirs, 1, 0) : 0;
	return MAX(copied, 0);
}

bool process_read_memory(int32_t pid, const struct process_status *status, uint64_t address,
			 void *bytes, size_t size)
{
	return process_read_available(pid, status, address, bytes, size) == size;
}

char *path_before_deletion(const char *path)
{
	static const char mark[] = " (deleted)";
	return mem_strndup(path, strlen(path) - (text_ends_with(path, mark) ? strlen(mark) : 0));
}
