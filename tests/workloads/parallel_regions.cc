// Two OpenMP regions of one function, which take 200 and 600 page faults.
#include <sys/mman.h>

// A macro, so that the faults are the region's own.
#define TOUCH(pages)                                                                   \
	{                                                                              \
		const long stride = 65536;                                             \
		char *memory = (char *)mmap(0, pages * stride, PROT_READ | PROT_WRITE, \
					    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);       \
		madvise(memory, pages *stride, MADV_NOHUGEPAGE);                       \
		for (int i = 0; i < pages; i++)                                        \
			memory[i * stride] = 1;                                        \
	}

void step(int)
{
#pragma omp parallel num_threads(2)
	TOUCH(100)
#pragma omp parallel num_threads(2)
	TOUCH(300)
}

int main()
{
	step(1);
}
