/**
 * @file
 * Allocation that does not return on failure.
 *
 * Every size that comes from a file is checked against a limit before it gets here, so running
 * out of memory is a fault of the machine. Nothing useful can follow it: the process says so and
 * exits, which leaves old outputs intact and a recording readable.
 */
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/compiler.h"

/** Calls the handler given to mem_on_exhaustion(), or aborts. */
_Noreturn void mem_exhausted(void);

/** Sets what happens when memory runs out. The handler must not return. */
void mem_on_exhaustion(void (*handler)(void));

/** Returns the result of a library's allocator unless it is NULL. */
static inline __attribute__((returns_nonnull)) void *mem_check(void *pointer)
{
	if (unlikely(!pointer))
		mem_exhausted();
	return pointer;
}

void *mem_alloc(size_t size) __attribute__((malloc, returns_nonnull));
void *mem_zalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *mem_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_copy(const void *data, size_t size) __attribute__((returns_nonnull));
char *mem_strdup(const char *text) __attribute__((returns_nonnull));
char *mem_strndup(const char *text, size_t size) __attribute__((returns_nonnull));
char *mem_printf(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));

/** The same, in a variadic function, of the arguments that follow `format`. */
#define FORMAT_ARGUMENTS(format)                               \
	({                                                     \
		char *text_;                                   \
		va_list arguments_;                            \
		va_start(arguments_, format);                  \
		if (vasprintf(&text_, format, arguments_) < 0) \
			mem_exhausted();                       \
		va_end(arguments_);                            \
		text_;                                         \
	})

/**
 * Allocates a block whose every page will be used, or returns NULL. From a megabyte up it gets huge
 * pages, which spare the TLB, and one of which is quicker to get than 256 small ones.
 */
void *mem_try_alloc_large(size_t size) __attribute__((malloc));

/** A zeroed object, or `count` of them. */
#define NEW(type) ((type *)mem_zalloc(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)mem_zalloc(count, sizeof(type)))

static inline void mem_free_at(void *pointer)
{
	free(*(void **)pointer);
}

#define AUTO_FREE CLEANUP(mem_free_at)
