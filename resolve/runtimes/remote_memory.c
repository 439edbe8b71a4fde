#include "resolve/runtimes/remote_memory.h"

#include <errno.h>

#include "base/cursor.h"
#include "base/hash_map.h"
#include "base/memory.h"

struct remote_page {
	uint64_t address, time;
	uint8_t *bytes; // NULL until the slot is used
};

void remote_memory_deinit(struct remote_memory *memory)
{
	for (size_t i = 0; memory->pages && i < BIT(memory->cache_bits); i++)
		free(memory->pages[i].bytes);
	free(memory->pages);
}

static const struct remote_page *find_page(struct remote_memory *memory, uint64_t address)
{
	if (!memory->pages)
		memory->pages = NEW_ARRAY(struct remote_page, BIT(memory->cache_bits));
	struct remote_page *page = &memory->pages[hash_top_bits(address, memory->cache_bits)];
	if ((page->address != address || page->time < memory->time) && address && !memory->error) {
		uint64_t time;
		page->bytes = page->bytes ?: mem_alloc(REMOTE_PAGE_SIZE);
		int error = memory->source.read_page(memory->source.context, address, page->bytes,
						     &time);
		if (!error) {
			page->address = address;
			page->time = memory->last_time = MAX(time, memory->time);
		} else if (error != EFAULT) {
			memory->error = error;
		}
	}
	return address && page->address == address && remote_is_current(memory, page->time) ? page
											    : NULL;
}

void remote_read(struct remote_memory *memory, uint64_t address, void *bytes, size_t size)
{
	for (uint8_t *to = bytes; size;) {
		size_t offset = address % REMOTE_PAGE_SIZE;
		size_t part = MIN(size, REMOTE_PAGE_SIZE - offset);
		const struct remote_page *page =
			memory->failed ? NULL : find_page(memory, address - offset);
		if (!page) {
			memory->failed = true;
			memset(to, 0, size);
			return;
		}
		memory->read_time = MIN(memory->read_time, page->time);
		memcpy(to, page->bytes + offset, part);
		to += part;
		address += part;
		size -= part;
	}
}

uint64_t remote_number(struct remote_memory *memory, uint64_t address, size_t size)
{
	uint8_t bytes[sizeof(uint64_t)] = { 0 };
	remote_read(memory, address, bytes, size);
	return load_u64(bytes, false);
}

char *remote_string(struct remote_memory *memory, uint64_t address, char *text, size_t size)
{
	size_t length = 0;
	while (length + 1 < size && (text[length] = remote_number(memory, address + length, 1)))
		length++;
	text[length] = '\0';
	return text;
}
