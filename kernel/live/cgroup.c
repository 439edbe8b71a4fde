#include "kernel/live/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "kernel/live/proc.h"

/** A version 1 hierarchy that has the controller takes it from the unified one. */
static char *find_hierarchy(void)
{
	return proc_find_mount("cgroup", "perf_event") ?: proc_find_mount("cgroup2", NULL);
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
	return *fd < 0 ? error_errno("cannot open the cgroup %s", path) : NULL;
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
