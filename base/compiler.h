/**
 * @file
 * Shorthands for the GNU C extensions that the whole tree uses.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define ALIGN_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define BIT(n) (UINT64_C(1) << (n))

/* These three evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/**
 * Prefetches for reading. The empty asm is a side effect: without one, GCC drops calls of a
 * function that only prefetches.
 */
#define PREFETCH(address)                    \
	({                                   \
		__builtin_prefetch(address); \
		__asm__ volatile("");        \
	})

/**
 * Prefetches for writing, which takes a cache line from the other cores. Compilers emit PREFETCHW
 * only with a -march that has it.
 */
#ifdef __x86_64__
#define PREFETCH_TO_WRITE(address) __asm__ volatile("prefetchw (%0)" : : "r"(address))
#else
#define PREFETCH_TO_WRITE(address) __builtin_prefetch(address, true)
#endif

#define MUST_CHECK __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/** Calls `function(&variable)` when the variable goes out of scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

/** Defines `destroy##_at`, so that `CLEANUP(destroy##_at) type *x = NULL;` releases a local. */
#define DEFINE_CLEANUP(type, destroy)                          \
	static inline UNUSED void destroy##_at(type **pointer) \
	{                                                      \
		if (*pointer)                                  \
			destroy(*pointer);                     \
	}

/** Moves a pointer out of a variable that would release it. */
#define TAKE(variable)                                    \
	({                                                \
		__typeof__(variable) taken_ = (variable); \
		(variable) = NULL;                        \
		taken_;                                   \
	})

/**
 * Builds a file, named from the project's root, into the program as the C string `name`. Its last
 * zero is at `name_end`.
 */
#define EMBED(name, path)                                                                   \
	__asm__(".pushsection .rodata\n.balign 8\n" #name ":\n.incbin \"" path "\"\n" #name \
		"_end:\n.byte 0\n.popsection");                                             \
	extern __attribute__((visibility("hidden"))) const char name[], name##_end[]

#define CACHE_LINE 64
#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/** Borrowed bytes. */
struct span {
	const uint8_t *data;
	size_t size;
};
