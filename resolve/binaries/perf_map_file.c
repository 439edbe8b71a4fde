#include "resolve/binaries/perf_map_file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mapped_file.h"
#include "kernel/live/record_clock.h"
#include "resolve/binaries/search.h"

/** File times come from a clock that lags by up to a timer tick. */
#define FILE_CLOCK_LAG_NS (20 * NS_PER_MS)
/** Start times are in ticks of 10 ms, so two that differ by less than this are the same. */
#define HALF_START_TICK_NS (5 * NS_PER_MS)

enum {
	LARGEST_KEPT_MAP = 16 << 20,
	ALL_KEPT_MAPS = 256 << 20,
};

static struct statx status_of(int fd)
{
	struct statx status = { 0 };
	statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status);
	return status;
}

static int open_by_name(const struct jit_process *process)
{
	AUTO_FREE char *name = mem_printf("%sperf-%d.map", process->tmp < 0 ? "/tmp/" : "",
					  process->status.inner_pid);
	return file_open_regular(process->tmp < 0 ? AT_FDCWD : process->tmp, name, O_NOFOLLOW);
}

/** Of the file's first `size` bytes, or 0 if it has fewer. */
static uint64_t hash_of_start(int fd, uint64_t size)
{
	CLEANUP(mapped_file_deinit) struct mapped_file file = { 0 };
	error_destroy(mapped_file_init(&file, fd));
	return size && size <= file.bytes.size ? hash_key_of(file.bytes.data, size).wide : 0;
}

static struct map_state state_of(int fd, const struct statx *status)
{
	return (struct map_state){ status->stx_size, file_time_ns(status->stx_mtime),
				   hash_of_start(fd, status->stx_size) };
}

void perf_map_note_leftover(struct jit_process *process)
{
	AUTO_CLOSE int fd = open_by_name(process);
	struct statx file = status_of(fd);
	if (fd >= 0 && file.stx_size <= LARGEST_KEPT_MAP &&
	    file_time_ns(file.stx_mtime) + FILE_CLOCK_LAG_NS < process->status.started_ns)
		process->leftover = state_of(fd, &file);
}

/** Who has a process's pid now. */
enum holder {
	HELD_BY_NONE,
	HELD_BY_ITSELF,
	HELD_BY_SUCCESSOR,
};

/** Also brings the process's user up to date, since a worker gives up root after its fork. */
static enum holder find_holder(struct jit_process *process)
{
	struct process_status now;
	if (!process_read_status(process->pid, &now))
		return HELD_BY_NONE;
	if (now.started_ns > process->status.started_ns + HALF_START_TICK_NS)
		return HELD_BY_SUCCESSOR;
	process->status.user = now.user;
	return HELD_BY_ITSELF;
}

/** Why the file is not one that the process made, or NULL. */
static const char *fault_of(const struct statx *file, const struct jit_process *process)
{
	// Of a process that was never seen, all we know is whom we would trust.
	if (file->stx_uid != process->status.user && (process->was_seen || file->stx_uid))
		return "its perf map belongs to another user";
	if (file->stx_nlink != 1)
		return "its perf map is a hard link";
	if (file_time_ns(file->stx_mtime) + FILE_CLOCK_LAG_NS < process->status.started_ns)
		return "its perf map is older than the process";
	return NULL;
}

void perf_map_keep(struct binary_set *set, struct jit_process *process)
{
	AUTO_CLOSE int fd = open_by_name(process);
	if (fd < 0)
		return;
	find_holder(process);
	struct statx before = status_of(fd);
	if (fault_of(&before, process) || before.stx_size > LARGEST_KEPT_MAP ||
	    before.stx_size > ALL_KEPT_MAPS - set->kept_map_bytes)
		return;
	AUTO_CLOSE int copy = -1;
	CLEANUP(mapped_file_deinit) struct mapped_file file = { 0 };
	CLEANUP(error_destroy_at)
	struct error *err = mapped_file_init(&file, fd) ?: file_open_scratch(&copy);
	if (err || !file_write_all(copy, file.bytes.data, file.bytes.size))
		return;
	// Its successor may have been quicker than we were.
	struct statx after = status_of(fd);
	uint64_t written_ns = file_time_ns(after.stx_mtime);
	uint64_t doubt_ns = find_holder(process) == HELD_BY_SUCCESSOR ? FILE_CLOCK_LAG_NS : 0;
	if (after.stx_size != file.bytes.size || written_ns + doubt_ns > process->ended_ns ||
	    !binary_set_may_keep_descriptor(set))
		return;
	set->kept_map_bytes += file.bytes.size;
	process->last_state = state_of(copy, &after);
	process->last_map = copy;
	copy = -1;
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

/** What the recorder saw of the process, or else what can be seen now. */
static struct jit_process find_process(const struct binary *binary)
{
	struct jit_process process;
	if (jit_process_find(binary, &process))
		return process;
	process = (struct jit_process){ binary->file.inode, .tmp = -1, .last_map = -1 };
	process.was_seen = process_read_status(process.pid, &process.status) &&
			   jit_process_may_be(binary, &process.status);
	if (!process.was_seen)
		process.status = (struct process_status){ process.pid, geteuid() };
	return process;
}

/** The file at the map's name, if the process made it. A recorder keeps it, as it may be deleted.
 */
static int open_checked(struct binary *binary, const struct jit_process *process,
			const char **refusal)
{
	struct binary_set *set = binary->files->set;
	int *kept = &binary->files->jit_files[JIT_PERF_MAP];
	if (*kept >= 0)
		return fcntl(*kept, F_DUPFD_CLOEXEC, 0);
	int fd = open_by_name(process);
	if (fd < 0) {
		if (errno != ENOENT)
			*refusal = "its perf map is not a regular file that we may read";
		return -1;
	}
	struct statx file = status_of(fd);
	const char *cause = fault_of(&file, process);
	// A process that still lives may have been asked for its map after the recording.
	if (!cause && !process->was_seen && file_time_ns(file.stx_btime) > set->origin.written_ns)
		cause = "its perf map is newer than the recording";
	if (cause) {
		*refusal = cause;
		close(fd);
		fd = -1;
	} else if (set->recording && binary_set_may_keep_descriptor(set)) {
		*kept = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	}
	return fd;
}

/** Whether a map that was last written at that time may hold a later process's code. */
static bool is_successors(const struct binary *binary, const struct jit_process *process,
			  enum holder holder, uint64_t written_ns)
{
	if (process->successor_ns)
		return written_ns + FILE_CLOCK_LAG_NS > process->successor_ns;
	// Its threads may outlive the first, and its children go on writing to its open file.
	if (process->ended_ns && !process->replaced_time &&
	    (holder == HELD_BY_ITSELF || (process->has_forked && holder == HELD_BY_NONE)))
		return false;
	uint64_t ended_ns = process->ended_ns ?: binary->files->ended_ns;
	return ended_ns && written_ns > ended_ns;
}

/** Where the process's own lines start, if its map is as `written_ns` says. */
static uint64_t own_start(int fd, uint64_t written_ns, const struct map_state *leftover)
{
	bool is_rewritten =
		status_of(fd).stx_size == leftover->size && written_ns != leftover->written_ns;
	return leftover->size && !is_rewritten &&
			       hash_of_start(fd, leftover->size) == leftover->hash
		       ? leftover->size
		       : 0;
}

int perf_map_open(struct binary *binary, const char **refusal)
{
	struct binary_files *files = binary->files;
	AUTO_FREE char *path = mem_printf("/tmp/perf-%d.map", (int32_t)binary->file.inode);
	int fd = search_open_in_symfs(files->set->search, path);
	if (fd >= 0 || !files->set->origin.this_machine)
		return fd;

	struct jit_process process = find_process(binary);
	enum holder holder = process.was_seen ? find_holder(&process) : HELD_BY_NONE;
	process.status.started_ns = MAX(process.status.started_ns, earliest_start_ns(binary));
	const char *cause = NULL;
	fd = open_checked(binary, &process, &cause);
	uint64_t written_ns = file_time_ns(status_of(fd).stx_mtime);
	if (fd >= 0 && is_successors(binary, &process, holder, written_ns)) {
		cause = PERF_MAP_OF_SUCCESSOR;
		close(fd);
		fd = -1;
	}
	if (fd < 0 && process.last_map >= 0) {
		fd = fcntl(process.last_map, F_DUPFD_CLOEXEC, 0);
		written_ns = process.last_state.written_ns;
	}
	if (fd < 0) {
		*refusal = cause ?: *refusal;
		return -1;
	}
	files->map_written_ns = written_ns;
	lseek(fd, own_start(fd, written_ns, &process.leftover), SEEK_SET);
	return fd;
}
