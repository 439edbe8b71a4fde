/* For workloads whose page faults are known by construction. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

/* Takes exactly that many page faults on data in the calling function. */
#define TOUCH_PAGES(count)                                                                    \
	do {                                                                                  \
		long size_ = getpagesize();                                                   \
		char *page_ = mmap(0, size_, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \
		for (long left_ = (count); left_ > 0; left_--) {                              \
			*(volatile char *)page_ = 1;                                          \
			madvise(page_, size_, MADV_DONTNEED);                                 \
		}                                                                             \
	} while (0)
