/**
 * @file
 * Gives forked processes rows in the history for the mappings that they inherited.
 *
 * Forks of a large process would multiply its rows without bound. So past a limit a process gets
 * none, and its address space is kept in their place, which shares its memory with the parent's.
 * A zeroed structure is at the start of a trace.
 */
#pragma once

#include "base/hash_map.h"
#include "resolve/tasks/history.h"

enum {
	MAX_INHERITED_MAP_ROWS = 1 << 20
};

/** What a process had mapped at some time since its fork. */
struct inheritance {
	struct address_space space;
	uint64_t fork_time;
};

struct inherited_maps {
	size_t row_count;
	VECTOR(struct inheritance) unlisted;
	struct hash_map unlisted_by_process; // an index plus one
};

void inherited_maps_deinit(struct inherited_maps *maps);

/** Call it once for a process. The space stays the caller's. */
void inherited_maps_add(struct inherited_maps *maps, struct task_history *history,
			uint32_t process_id, const struct inheritance *inheritance);

/** NULL unless the process came past the limit. */
const struct inheritance *inherited_maps_unlisted(const struct inherited_maps *maps,
						  uint32_t process_id);

/** Steps from a zeroed mapping through the inherited ones, dated at the fork. False at the end. */
bool inheritance_next(const struct inheritance *inheritance, struct mapping *mapping);
