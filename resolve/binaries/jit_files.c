/* Finds a process's perf map and jitdump, and makes sure that they are its own. */
#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/file.h"
#include "kernel/live/record_clock.h"
#include "resolve/binaries/set_state.h"

/** File times come from a clock that lags by up to a timer tick. */
#define FILE_CLOCK_LAG_NS (20 * NS_PER_MS)

enum {
	MAX_CODE_PIECES = 2048
};

void binary_note_jit_dump(struct binary *binary, const struct file_identity *file)
{
	struct binary_files *files = binary->files;
	struct binary *dump = binary_set_add(files->set, &(struct binary){ .file = *file });
	pthread_mutex_lock(&files->lock);
	files->dump = dump;
	pthread_mutex_unlock(&files->lock);
}

static int open_in_symfs(const struct binary_set *set, const char *path)
{
	if (!set->search->symfs)
		return -1;
	AUTO_FREE char *copy = mem_printf("%s/%s", set->search->symfs, path);
	return file_open_regular(AT_FDCWD, copy, 0);
}

/** Passes the descriptor through, or closes it if there is a cause to refuse it. */
static int refuse_for(const char *cause, int fd, const char **refusal)
{
	if (!cause)
		return fd;
	*refusal = cause;
	file_close_at(&fd);
	return -1;
}

static int open_dump(const struct binary_set *set, const struct binary *dump, const char **refusal)
{
	if (dump->files->pinned_dump >= 0)
		return fcntl(dump->files->pinned_dump, F_DUPFD_CLOEXEC, 0);
	int fd = open_in_symfs(set, dump->file.path);
	if (fd >= 0)
		return fd;
	// It goes on growing for as long as its process lives.
	struct origin origin = set->origin;
	if (dump->file.inode)
		origin.written_ns = UINT64_MAX;
	fd = file_open_regular(AT_FDCWD, dump->file.path, O_NOFOLLOW);
	const char *cause = NULL;
	if (fd < 0 && errno != ENOENT)
		cause = "its jitdump is not a regular file that we may read";
	else if (fd >= 0 && !origin_had_file(&origin, fd, &dump->file))
		cause = "its jitdump is not the file that was recorded";
	return refuse_for(cause, fd, refusal);
}

static bool find_pinned_process(struct binary_set *set, int32_t pid, struct jit_process *process)
{
	pthread_mutex_lock(&set->lock);
	uint32_t id = hash_map_get(&set->jit_process_ids, pid, 0);
	if (id)
		*process = set->jit_processes.items[id - 1];
	pthread_mutex_unlock(&set->lock);
	return id;
}

/** What the recorder saw of the process, or else what can be seen now. */
static bool find_process(struct binary_set *set, int32_t pid, struct jit_process *process)
{
	if (find_pinned_process(set, pid, process))
		return true;
	*process = (struct jit_process){ .tmp = -1 };
	return process_read_status(pid, &process->status) &&
	       process->status.started_ns <= set->origin.written_ns;
}

/** When the process began to run its program, since the epoch, or else a time before that. */
static uint64_t earliest_start_ns(const struct binary *binary)
{
	const struct binary_set *set = binary->files->set;
	if (binary->file.generation && set->info->wall_ns && set->info->clock_ns)
		return set->info->wall_ns + binary->file.generation - set->info->clock_ns;
	uint64_t booted_ns = clock_now_ns(CLOCK_REALTIME) - record_clock_now_ns(CLOCK_BOOTTIME);
	// perf's own clock also counts from the boot, but nothing corrects its drift.
	uint64_t uptime_ns = binary->file.generation, drift_ns = uptime_ns / 1000 + 10 * NS_PER_S;
	uint64_t started_ns = booted_ns + (uptime_ns > drift_ns ? uptime_ns - drift_ns : 0);
	return started_ns <= set->origin.written_ns ? started_ns : 0;
}

static int open_perf_map(const struct binary *binary, const char **refusal)
{
	struct binary_set *set = binary->files->set;
	int32_t pid = binary->file.inode;
	AUTO_FREE char *path = mem_printf("/tmp/perf-%d.map", pid);
	int fd = open_in_symfs(set, path);
	if (fd >= 0 || !set->origin.this_machine)
		return fd;

	struct jit_process process;
	bool known = find_process(set, pid, &process);
	AUTO_FREE char *name = mem_printf("%sperf-%d.map", process.tmp < 0 ? "/tmp/" : "",
					  known ? process.status.inner_pid : pid);
	fd = file_open_regular(process.tmp < 0 ? AT_FDCWD : process.tmp, name, O_NOFOLLOW);
	if (fd < 0 && errno == ENOENT)
		return -1;
	struct statx file = { 0 };
	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &file))
		return refuse_for("its perf map is not a regular file that we may read", fd,
				  refusal);

	bool owned = known ? file.stx_uid == process.status.user
			   : file.stx_uid == geteuid() || file.stx_uid == 0;
	uint64_t started_ns = earliest_start_ns(binary);
	if (known)
		started_ns = MAX(started_ns, process.status.started_ns);
	bool of_earlier_process = file_time_ns(file.stx_mtime) + FILE_CLOCK_LAG_NS < started_ns;
	// A process that still lives may have been asked for its map after the recording.
	bool of_later_process = !known && file_time_ns(file.stx_btime) > set->origin.written_ns;
	const char *cause = !owned		  ? "its perf map belongs to another user"
			    : file.stx_nlink != 1 ? "its perf map is a hard link"
			    : of_earlier_process  ? "its perf map is older than the process"
			    : of_later_process	  ? "its perf map is newer than the recording"
						  : NULL;
	return refuse_for(cause, fd, refusal);
}

int binary_open_jit_file(struct binary *binary, enum jit_file which, const char **refusal)
{
	struct binary_files *files = binary->files;
	if (binary->in_guest)
		return -1;
	pthread_mutex_lock(&files->lock);
	int *kept = &files->jit_files[which], fd = -1;
	if (*kept < 0) {
		if (which == JIT_PERF_MAP)
			fd = open_perf_map(binary, refusal);
		else if (files->dump)
			fd = open_dump(files->set, files->dump, refusal);
		// A recorder comes back for more, perhaps when the file has lost its name.
		if (fd >= 0 && files->set->recording && binary_set_may_keep_descriptor(files->set))
			*kept = fd;
	}
	if (*kept >= 0)
		fd = fcntl(*kept, F_DUPFD_CLOEXEC, 0);
	pthread_mutex_unlock(&files->lock);
	return fd;
}

bool binary_read_jit_code(struct binary *binary, uint64_t address, void *bytes, size_t size)
{
	struct binary_set *set = binary->files->set;
	int32_t pid = binary->file.inode;
	struct jit_process process;
	// Another user's process could make the read wait for ever on a page fault.
	if (!set->recording || !find_pinned_process(set, pid, &process) ||
	    process.status.user != geteuid())
		return false;
	struct iovec ours = { bytes, size }, theirs = { (void *)(uintptr_t)address, size };
	bool is_read = process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;

	// A process's last samples are unwound after its end, and are mostly where earlier ones
	// were.
	struct binary_files *files = binary->files;
	pthread_mutex_lock(&files->lock);
	if (is_read &&
	    files->code_read_ids.count + files->code_read.strings.count < MAX_CODE_PIECES)
		hash_map_set(&files->code_read_ids, address, size,
			     string_pool_add_bytes(&files->code_read, bytes, size));
	uint32_t id = is_read ? 0 : hash_map_get(&files->code_read_ids, address, size);
	if (id)
		memcpy(bytes, string_pool_text(&files->code_read, id), size);
	pthread_mutex_unlock(&files->lock);
	return is_read || id;
}
