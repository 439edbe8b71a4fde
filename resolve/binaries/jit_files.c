/* The files in which a process names the code that it makes, and that code itself. */
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "resolve/binaries/perf_map_file.h"
#include "resolve/binaries/search.h"

enum {
	MAX_CODE_PIECES = 2048
};

void binary_note_jit_dump(struct binary *binary, const struct file_identity *file)
{
	struct binary_files *files = binary->files;
	files->dump = binary_set_add(files->set, &(struct binary){ .file = *file });
}

bool binary_has_jit_dump(const struct binary *binary)
{
	return binary->files->dump;
}

void binary_note_jit_end(struct binary *binary, uint64_t time)
{
	struct binary_files *files = binary->files;
	if (!files->ended_ns)
		files->ended_ns = binary_set_wall_ns(files->set, time);
}

bool binary_perf_map_was_reused(const struct binary *binary)
{
	const struct binary_files *files = binary->files;
	return !files->set->recording && files->ended_ns && files->map_written_ns > files->ended_ns;
}

int32_t binary_inner_pid(const struct binary *binary)
{
	struct jit_process process;
	return jit_process_find(binary, &process) ? process.status.inner_pid
						  : (int32_t)binary->file.inode;
}

int64_t binary_clock_offset_ns(const struct binary *binary)
{
	struct jit_process process;
	return jit_process_find(binary, &process) ? process.status.clock_offset_ns : 0;
}

static int open_dump(const struct binary_set *set, const struct binary *dump, const char **refusal)
{
	if (dump->files->pinned_dump >= 0)
		return fcntl(dump->files->pinned_dump, F_DUPFD_CLOEXEC, 0);
	int fd = search_open_in_symfs(set->search, dump->file.path);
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
	if (cause) {
		*refusal = cause;
		close(fd);
		fd = -1;
	}
	return fd;
}

static const struct binary *find_dump(const struct binary *binary, enum jit_file which)
{
	if (which == JIT_DUMP)
		return binary->files->dump;
	for (unsigned depth = 0; (binary = binary->forked_from) && depth < MAX_JIT_ANCESTORS;
	     depth++)
		if (binary->files->dump)
			return binary->files->dump;
	return NULL;
}

static int open_kept_dump(struct binary *binary, enum jit_file which, const char **refusal)
{
	struct binary_set *set = binary->files->set;
	int *kept = &binary->files->jit_files[which];
	if (*kept >= 0)
		return fcntl(*kept, F_DUPFD_CLOEXEC, 0);
	const struct binary *dump = find_dump(binary, which);
	int fd = dump ? open_dump(set, dump, refusal) : -1;
	// A recorder comes back for more, perhaps when the file has lost its name.
	if (fd >= 0 && set->recording && dump->files->pinned_dump < 0 &&
	    binary_set_may_keep_descriptor(set))
		*kept = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd;
}

int binary_open_jit_file(struct binary *binary, enum jit_file which, const char **refusal)
{
	if (binary->in_guest)
		return -1;
	pthread_mutex_lock(&binary->files->lock);
	int fd = which == JIT_PERF_MAP ? perf_map_open(binary, refusal)
				       : open_kept_dump(binary, which, refusal);
	pthread_mutex_unlock(&binary->files->lock);
	return fd;
}

bool binary_read_jit_code(struct binary *binary, uint64_t address, void *bytes, size_t size)
{
	struct binary_set *set = binary->files->set;
	int32_t pid = binary->file.inode;
	struct jit_process process;
	if (!set->recording || !jit_process_find(binary, &process))
		return false;
	bool is_read = process_read_memory(pid, &process.status, address, bytes, size);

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
