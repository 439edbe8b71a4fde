#include "resolve/binaries/vdso.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/file.h"

int vdso_copy(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
	if (fd < 0 ||
	    file_write_all(fd, header, header->e_shoff + header->e_shnum * header->e_shentsize))
		return fd;
	close(fd);
	return -1;
}
