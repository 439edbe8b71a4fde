#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void (*exhaustion_handler)(void);

void mem_on_exhaustion(void (*handler)(void))
{
	exhaustion_handler = handler;
}

void mem_exhausted(void)
{
	if (exhaustion_handler)
		exhaustion_handler();
	abort();
}

void *mem_alloc(size_t size)
{
	return mem_check(malloc(MAX(size, 1)));
}

void *mem_try_alloc_large(size_t size)
{
	enum {
		HUGE_PAGE = 2 << 20
	};
	if (size < HUGE_PAGE / 2)
		return malloc(MAX(size, 1));
	size = ALIGN_UP(size, HUGE_PAGE);
	void *block = aligned_alloc(HUGE_PAGE, size);
	if (block)
		madvise(block, size, MADV_HUGEPAGE);
	return block;
}

void *mem_zalloc(size_t count, size_t size)
{
	return mem_check(calloc(MAX(count, 1), MAX(size, 1)));
}

void *mem_resize(void *old, size_t count, size_t size)
{
	return mem_check(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

void *mem_copy(const void *data, size_t size)
{
	void *copy = mem_alloc(size);
	return size ? memcpy(copy, data, size) : copy;
}

char *mem_strdup(const char *text)
{
	return mem_check(strdup(text));
}

char *mem_strndup(const char *text, size_t size)
{
	return mem_check(strndup(text, size));
}

char *mem_printf(const char *format, ...)
{
	return FORMAT_ARGUMENTS(format);
}
