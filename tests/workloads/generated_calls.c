/* x86-64: generated code that spends ARGUMENT ms in the prologue and epilogue of a function. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum {
	INNER = 15,
	SIZE = 22
};

static const unsigned char code[SIZE] = {
	0x55, 0x48, 0x89, 0xe5,	   /* outer: push rbp; mov rbp, rsp */
	0xe8, 6,    0,	  0,	0, /* 1:     call inner */
	0xff, 0xcf, 0x75, 0xf7,	   /*        dec edi; jnz 1b */
	0x5d, 0xc3,		   /*        pop rbp; ret */
	0x55, 0x48, 0x89, 0xe5,	   /* inner: push rbp; mov rbp, rsp */
	0x90, 0x5d, 0xc3,	   /*        nop; pop rbp; ret */
};

FRAME int main(int argc, char **argv)
{
	char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(memory, code, SIZE);

	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	fprintf(map, "%p %x outer\n%p %x inner\n", memory, INNER, memory + INNER, SIZE - INNER);
	fclose(map);
	puts(path);

	while (thread_cpu_us() < atoi(argv[1]) * 1000)
		((void (*)(int))memory)(1000000);
	return 0;
}
