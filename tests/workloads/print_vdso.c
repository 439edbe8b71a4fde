/* Writes its own vDSO to standard output. */
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

int main(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	return !fwrite(header, header->e_shoff + header->e_shnum * header->e_shentsize, 1, stdout);
}
