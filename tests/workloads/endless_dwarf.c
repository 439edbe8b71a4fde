/* Preloaded, it makes every debug file take for ever to open. */
#include <unistd.h>

void *dwarf_begin_elf(void);

void *dwarf_begin_elf(void)
{
	for (;;)
		pause();
}
