#include "kernel/live/proc.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/file.h"

static void list_numbers(const char *path, id_list *ids)
{
	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((uint8_t)entry->d_name[0]))
			vector_push(ids, atoi(entry->d_name));
	closedir(folder);
}

void proc_list_processes(id_list *pids)
{
	list_numbers("/proc", pids);
}

void proc_list_threads(int32_t pid, id_list *tids)
{
	AUTO_FREE char *path = mem_printf("/proc/%d/task", pid);
	list_numbers(path, tids);
}

/** The name that opens the file has its newlines escaped, so it cannot pose as a field. */
int64_t proc_status_number(int32_t tid, const char *label)
{
	AUTO_FREE char *status = file_read_text("/proc/%d/status", tid);
	AUTO_FREE char *start = mem_printf("\n%s:\t", label);
	const char *line = status ? strstr(status, start) : NULL;
	return line ? strtoll(memrchr(line, '\t', strchrnul(line + 1, '\n') - line), NULL, 10)
		    : NO_ID;
}

size_t proc_read_memory(int32_t tid, void *to, size_t size, uint64_t address)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct iovec ours = { to, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t copied = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
	return copied > 0 ? copied : 0;
}

uint64_t proc_cpu_time_ns(int32_t tid)
{
	AUTO_FREE char *times = file_read_text("/proc/%d/schedstat", tid);
	return times ? strtoull(times, NULL, 10) : 0;
}

int32_t proc_process_of(int32_t tid)
{
	return proc_status_number(tid, "Tgid");
}

int32_t proc_parent_of(int32_t pid)
{
	return proc_status_number(pid, "PPid");
}

bool proc_exists(int32_t pid)
{
	return !kill(pid, 0) || errno != ESRCH;
}

bool proc_read_stat(int32_t tid, struct task_stat *task)
{
	enum {
		STATE = 3, // as proc(5) numbers them
		START_TIME = 22,
		START_CODE = 26,
		START_STACK = 28,
		PROCESSOR = 39,
	};
	// The process's own file would add up all its threads.
	AUTO_FREE char *text = file_read_text("/proc/%d/task/%d/stat", tid, tid);
	const char *name_end = text ? strrchr(text, ')') : NULL, *field = name_end;
	uint64_t numbers[PROCESSOR + 1];
	for (int i = STATE; field && i <= PROCESSOR; i++)
		if ((field = strchr(field + 1, ' ')))
			numbers[i] = strtoull(field, NULL, 10);
	if (!field)
		return false;
	*task = (struct task_stat){ name_end[strlen(") ")],
				    numbers[START_TIME] * (NS_PER_S / sysconf(_SC_CLK_TCK)),
				    numbers[START_CODE], numbers[START_STACK], numbers[PROCESSOR] };
	return true;
}

char *proc_find_mount(const char *type, const char *option)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts)
		return NULL;
	char *found = NULL;
	for (const struct mntent *mount; !found && (mount = getmntent(mounts));)
		if (!strcmp(mount->mnt_type, type) && (!option || hasmntopt(mount, option)))
			found = mem_strdup(mount->mnt_dir);
	endmntent(mounts);
	return found;
}

bool proc_ids_are_global(void)
{
	const ino_t first_namespace = 0xeffffffc; // fixed since Linux 3.8
	struct stat status;
	return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == first_namespace;
}

bool proc_read_id_range(int32_t *last, int32_t *limit)
{
	AUTO_FREE char *load = file_read_text("/proc/loadavg");
	AUTO_FREE char *most = file_read_text("/proc/sys/kernel/pid_max");
	const char *last_field = load ? strrchr(load, ' ') : NULL;
	if (!last_field || !most)
		return false;
	*last = strtol(last_field, NULL, 10);
	*limit = strtol(most, NULL, 10);
	return true;
}

void proc_build_fork(const struct record_builder *b, int32_t pid, int32_t tid)
{
	int32_t parent = tid == pid ? proc_parent_of(pid) : pid;
	struct task_record task = { pid, parent, tid, parent, b->time };
	if (parent != NO_ID)
		record_build_task(b, RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, &task);
}

void proc_build_comm(const struct record_builder *b, int32_t pid, int32_t tid)
{
	AUTO_FREE char *name = file_read_text("/proc/%d/task/%d/comm", pid, tid);
	if (name)
		record_build_comm(b, &(struct comm_record){ .pid = pid, .tid = tid, .name = name });
}

void proc_build_namespaces(const struct record_builder *b, int32_t pid, int32_t tid)
{
	static const char *const kinds[] = {
		[NET_NS_INDEX] = "net",	      [UTS_NS_INDEX] = "uts",	[IPC_NS_INDEX] = "ipc",
		[PID_NS_INDEX] = "pid",	      [USER_NS_INDEX] = "user", [MNT_NS_INDEX] = "mnt",
		[CGROUP_NS_INDEX] = "cgroup",
	};
	size_t start = record_build_start(b, RECORD_NAMESPACES, 0);
	buffer_add_u32(b->out, pid, HOST_BIG_ENDIAN);
	buffer_add_u32(b->out, tid, HOST_BIG_ENDIAN);
	buffer_add_u64(b->out, ARRAY_SIZE(kinds), HOST_BIG_ENDIAN);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		AUTO_FREE char *path = mem_printf("/proc/%d/task/%d/ns/%s", pid, tid, kinds[i]);
		struct stat status;
		bool known = !stat(path, &status);
		buffer_add_u64(b->out, known ? status.st_dev : 0, HOST_BIG_ENDIAN);
		buffer_add_u64(b->out, known ? status.st_ino : 0, HOST_BIG_ENDIAN);
	}
	record_build_finish(b, start, pid, tid);
}

static bool parse_mapping(const char *line, struct mmap_record *mmap)
{
	char access[5];
	uint64_t end;
	int name_at = 0;
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mmap->start, &end, access, &mmap->file_offset, &mmap->file.major,
		   &mmap->file.minor, &mmap->file.inode, &name_at) != 7)
		return false;
	mmap->size = end - mmap->start;
	mmap->prot = (strchr(access, 'r') ? PROT_READ : 0) |
		     (strchr(access, 'w') ? PROT_WRITE : 0) | (strchr(access, 'x') ? PROT_EXEC : 0);
	mmap->flags = strchr(access, 's') ? MAP_SHARED : MAP_PRIVATE;
	// Only /proc knows the label that a program gave to anonymous memory.
	const char *name = line + name_at;
	mmap->file.path = *name && strncmp(name, "[anon:", 6) != 0 ? name : "//anon";
	return true;
}

bool proc_build_maps(const struct record_builder *b, int32_t pid, int32_t tid, bool with_data)
{
	AUTO_FREE char *maps = file_read_text("/proc/%d/task/%d/maps", pid, tid);
	bool any = maps && *maps;
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		struct mmap_record mmap = { .pid = pid, .tid = tid };
		if (parse_mapping(line, &mmap) && (with_data || mmap.prot & PROT_EXEC))
			record_build_mmap(b, &mmap, PERF_RECORD_MISC_USER);
	}
	return any;
}

bool proc_read_ranges(int32_t pid, int32_t tid, mapped_ranges *ranges)
{
	AUTO_FREE char *maps = file_read_text("/proc/%d/task/%d/maps", pid, tid);
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		struct mmap_record mmap = { 0 };
		if (parse_mapping(line, &mmap))
			vector_push(ranges, (struct mapped_range){
						    mmap.start, mmap.start + mmap.size,
						    !(mmap.prot & PROT_EXEC) && !mmap.file.inode });
	}
	// The list ends early if the thread does.
	struct task_stat task;
	return ranges->count && proc_read_stat(tid, &task) && task.start_code;
}

bool proc_test_mapping(int32_t pid, uint64_t address, bool (*test)(const struct mmap_record *mmap))
{
	AUTO_FREE char *maps = file_read_text("/proc/%d/maps", pid);
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		struct mmap_record mmap = { .pid = pid, .tid = pid };
		if (parse_mapping(line, &mmap) && address - mmap.start < mmap.size)
			return test(&mmap);
	}
	return false;
}

uint64_t proc_stolen_ns(void)
{
	AUTO_FREE char *text = file_read_text("/proc/stat");
	uintmax_t ticks = 0;
	sscanf(text ?: "", "cpu %*s %*s %*s %*s %*s %*s %*s %ju", &ticks);
	return ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
}
