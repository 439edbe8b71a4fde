/* x86-64: generated code, outer > middle > inner, of which middle sets no frame pointer. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

extern const char outer[], middle[], inner[], code_end[];
__asm__(".pushsection .rodata\n"
	"outer: push %rbp; mov %rsp, %rbp; call middle; pop %rbp; ret\n"
	"middle: push %rbx; sub $16, %rsp; mov %edi, %ebx; call inner\n"
	"1: dec %ebx; jnz 1b; add $16, %rsp; pop %rbx; ret\n"
	"inner: push %rbp; mov %rsp, %rbp; 1: dec %edi; jnz 1b; pop %rbp; ret\n"
	"code_end: .popsection");

FRAME int main(void)
{
	char *memory = mmap(NULL, code_end - outer, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(memory, outer, code_end - outer);

	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	fprintf(map, "%p %tx outer\n", memory, middle - outer);
	fprintf(map, "%p %tx middle\n", memory + (middle - outer), inner - middle);
	fprintf(map, "%p %tx inner\n", memory + (inner - outer), code_end - inner);
	fclose(map);
	puts(path);

	while (thread_cpu_us() < 700000)
		((void (*)(int))memory)(1000000);
	return 0;
}
