#include "base/mapped_file.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"

/** What the signal handler knows of a mapping. Regions are reused and never freed. */
struct mapped_region {
	struct mapped_region *next;
	atomic_bool in_use;
	atomic_bool cut;
	atomic_uintptr_t start;
	atomic_size_t size;
};

static struct mapped_region *_Atomic regions;

static struct mapped_region *region_acquire(void)
{
	for (struct mapped_region *region = regions; region; region = region->next)
		if (!region->in_use && !atomic_exchange(&region->in_use, true))
			return region;
	struct mapped_region *region = NEW(struct mapped_region);
	region->in_use = true;
	region->next = regions;
	while (!atomic_compare_exchange_weak(&regions, &region->next, region))
		continue;
	return region;
}

static void on_bus_error(int number, siginfo_t *info, UNUSED void *context)
{
	uintptr_t page = (uintptr_t)info->si_addr & -(uintptr_t)getpagesize();
	for (struct mapped_region *region = regions; region; region = region->next) {
		size_t offset = page - region->start, size = region->size;
		if (offset >= size)
			continue;
		region->cut = true;
		if (mmap((void *)page, size - offset, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
			return;
	}
	signal(number, SIG_DFL);
	raise(number);
}

void mapped_file_guard(void)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };
	sigaction(SIGBUS, &action, NULL);
}

struct error *mapped_file_init(struct mapped_file *file, int fd)
{
	return mapped_file_init_part(file, fd, 0, UINT64_MAX);
}

struct error *mapped_file_init_part(struct mapped_file *file, int fd, uint64_t offset,
				    uint64_t size)
{
	*file = (struct mapped_file){ 0 };
	struct stat status;
	if (fstat(fd, &status))
		return error_errno("cannot read");
	size = MIN(size, status.st_size - MIN(offset, (uint64_t)status.st_size));
	if (!size)
		return NULL;
	void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, offset);
	if (data == MAP_FAILED)
		return error_errno("cannot map");
	file->bytes = (struct span){ data, size };
	file->region = region_acquire();
	file->region->cut = false;
	file->region->start = (uintptr_t)data;
	file->region->size = size;
	return NULL;
}

struct error *mapped_file_init_spooling(struct mapped_file *file, struct span head, int fd)
{
	enum {
		PIECE = 1 << 20
	};
	AUTO_CLOSE int scratch = -1;
	TRY(file_open_scratch(&scratch));
	AUTO_FREE uint8_t *piece = mem_alloc(PIECE);
	memcpy(piece, head.data, head.size);
	for (ssize_t got = head.size; got; got = TEMP_FAILURE_RETRY(read(fd, piece, PIECE))) {
		if (got < 0)
			return error_errno("cannot read");
		if (!file_write_all(scratch, piece, got))
			return error_hint(error_errno("cannot keep a copy of the piped input"),
					  "set TMPDIR to a folder with more room");
	}
	return mapped_file_init(file, scratch);
}

void mapped_file_deinit(struct mapped_file *file)
{
	if (!file->region)
		return;
	file->region->size = 0;
	munmap((void *)file->bytes.data, file->bytes.size);
	file->region->in_use = false;
	*file = (struct mapped_file){ 0 };
}

struct error *mapped_file_detach(const struct mapped_file *file)
{
	AUTO_CLOSE int scratch = -1;
	TRY(file_open_scratch(&scratch));
	struct span bytes = file->bytes;
	if (!file_write_all(scratch, bytes.data, bytes.size) ||
	    mmap((void *)bytes.data, bytes.size, PROT_READ, MAP_PRIVATE | MAP_FIXED, scratch, 0) ==
		    MAP_FAILED)
		return error_errno("cannot keep a copy");
	return NULL;
}

void mapped_file_release(const struct mapped_file *file, size_t offset, size_t size)
{
	size_t page = getpagesize(), start = offset / page * page;
	if (file->region)
		madvise((void *)(file->bytes.data + start), offset + size - start, MADV_DONTNEED);
}

bool mapped_file_was_cut(const struct mapped_file *file)
{
	return file->region && file->region->cut;
}
