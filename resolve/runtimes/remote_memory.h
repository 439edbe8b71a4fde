/**
 * @file
 * Another process's memory, as it was at some moment after a sample. Pages are cached with the time
 * of their reading, and serve all samples that are older. Once the process has ended, a page also
 * serves those that came just after it.
 *
 * Failure is sticky, as with a cursor: what cannot be read is zero, and sets `failed`.
 */
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

enum {
	REMOTE_PAGE_SIZE = 4096
};

/** How far beyond the last reading samples are served, and by how old a page. */
#define LAST_MOMENTS_NS (30 * NS_PER_MS)
#define OLDEST_PAGE_NS NS_PER_S

struct remote_source {
	/** Returns 0, EFAULT, or another errno if no read will work again. Gives the time. */
	int (*read_page)(void *context, uint64_t address, uint8_t *bytes, uint64_t *time);
	void *context;
};

struct remote_memory {
	struct remote_source source;
	unsigned cache_bits; // it keeps up to 2 to this power of pages
	uint64_t time;	     // of the sample
	bool failed;
	uint64_t read_time;	// of the oldest page that was used since remote_begin()
	uint64_t last_time;	// of the latest reading
	uint64_t upheaval_time; // the caller's to set: older pages serve no later sample
	int error;		// that ended all reading, or 0
	struct remote_page *pages;
};

void remote_memory_deinit(struct remote_memory *memory);

/** Starts a series of reads that stand or fall together. */
static inline void remote_begin(struct remote_memory *memory)
{
	memory->failed = false;
	memory->read_time = UINT64_MAX;
}

/** Whether what was read at that time can serve the present sample. */
static inline bool remote_is_current(const struct remote_memory *memory, uint64_t read_time)
{
	return read_time >= memory->time ||
	       (memory->error && memory->time <= memory->last_time + LAST_MOMENTS_NS &&
		read_time >= memory->upheaval_time && memory->time - read_time <= OLDEST_PAGE_NS);
}

void remote_read(struct remote_memory *memory, uint64_t address, void *bytes, size_t size);

/** An unsigned little-endian number of up to eight bytes. */
uint64_t remote_number(struct remote_memory *memory, uint64_t address, size_t size);

static inline uint64_t remote_pointer(struct remote_memory *memory, uint64_t address)
{
	return remote_number(memory, address, sizeof(uint64_t));
}

/** Copies a C string, cut to fit, and returns `text`. */
char *remote_string(struct remote_memory *memory, uint64_t address, char *text, size_t size);
