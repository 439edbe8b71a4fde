#include "kernel/live/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/live/perf_event.h"
#include "kernel/live/proc.h"

/** A version 1 hierarchy that has the controller takes it from the unified one. */
static char *find_hierarchy(void)
{
	return proc_find_mount("cgroup", "perf_event") ?: proc_find_mount("cgroup2", NULL);
}

/**
 * In the unified hierarchy, no group below the root has the perf_event controller until some
 * controller has been enabled, which systemd does at boot. The kernel then gives the same ENOENT as
 * for an unknown event, so this asks with an event that always exists.
 */
static bool lacks_controller(int group_fd)
{
	struct attr attr = perf_event_dummy();
	struct event_place place = { .pid = group_fd, .is_cgroup = true, .cpu = sched_getcpu() };
	AUTO_CLOSE int fd = perf_event_open(&attr, place, -1);
	return fd < 0 && errno == ENOENT;
}

struct error *cgroup_open(const char *name, int *fd)
{
	AUTO_FREE char *root = find_hierarchy();
	if (!root)
		return error_hint(error_new(ERR_UNSUPPORTED, "no cgroup file system is mounted"),
				  "sudo mount -t cgroup2 none /sys/fs/cgroup");
	AUTO_FREE char *path = text_starts_with(name, root)
				       ? mem_strdup(name)
				       : mem_printf("%s/%s", root, name + (*name == '/'));
	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0)
		return error_errno("cannot open the cgroup %s", path);
	if (!lacks_controller(*fd))
		return NULL;
	close(*fd);
	return error_hint(
		error_new(ERR_UNSUPPORTED, "the cgroup %s has no perf_event controller", path),
		"enabling any controller adds it: echo +pids | sudo tee %s/cgroup.subtree_control",
		root);
}

static void build_record(const struct record_builder *b, uint64_t id, const char *name)
{
	size_t start = record_build_start(b, RECORD_CGROUP, 0);
	buffer_add_u64(b->out, id, HOST_BIG_ENDIAN);
	buffer_add(b->out, name, strlen(name) + 1);
	record_build_finish(b, start, NO_ID, NO_ID);
}

void cgroup_build_records(const struct record_builder *b)
{
	char *root = find_hierarchy();
	if (!root)
		return;
	size_t root_length = strlen(root);
	AUTO_VECTOR(char *) pending = { 0 };
	vector_push(&pending, root);
	while (pending.count) {
		AUTO_FREE char *path = pending.items[--pending.count];
		DIR *folder = opendir(path);
		if (!folder)
			continue;
		// A group's id is the inode number of its folder.
		struct stat status;
		if (!fstat(dirfd(folder), &status))
			build_record(b, status.st_ino,
				     path[root_length] ? path + root_length : "/");
		for (struct dirent *entry; (entry = readdir(folder));)
			if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
			    strcmp(entry->d_name, "..") != 0)
				vector_push(&pending, mem_printf("%s/%s", path, entry->d_name));
		closedir(folder);
	}
}
