/*
 * archive_loader ARCHIVE OFFSET COUNT...: maps the library at each offset, as Android's loader
 * does, and has it take that many page faults.
 *
 * With -DNAME= it is such a library, which needs no relocation.
 */
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

typedef void entry_fn(volatile char *pages, long page_size, long count);

#ifdef NAME
FRAME static void NAME(volatile char *pages, long page_size, long count)
{
	for (long i = 0; i < count; i++)
		pages[i * page_size] = 1; // the fault
}

FRAME void entry(volatile char *pages, long page_size, long count)
{
	NAME(pages, page_size, count);
}
#else
static entry_fn *load(int fd, long offset)
{
	long page = getpagesize();
	const ElfW(Ehdr) *header = mmap(0, page, PROT_READ, MAP_PRIVATE, fd, offset);
	const ElfW(Phdr) *segment = (const void *)((const char *)header + header->e_phoff);
	char *base = mmap(0, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < header->e_phnum; i++, segment++) {
		long lead = segment->p_vaddr % page;
		if (segment->p_type == PT_LOAD)
			mmap(base + segment->p_vaddr - lead, segment->p_filesz + lead,
			     PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0),
			     MAP_PRIVATE | MAP_FIXED | MAP_POPULATE, fd,
			     offset + segment->p_offset - lead);
	}
	return (entry_fn *)(base + header->e_entry);
}

int main(int argc, char **argv)
{
	int fd = open(argv[1], O_RDONLY);
	for (int i = 2; i + 1 < argc; i += 2) {
		long page = getpagesize(), count = atol(argv[i + 1]);
		char *pages = mmap(0, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		load(fd, atol(argv[i]))(pages, page, count);
	}
	return 0;
}
#endif
