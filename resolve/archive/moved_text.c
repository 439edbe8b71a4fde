#include "resolve/archive/moved_text.h"

#include <sys/mman.h>

#include "resolve/binaries/binary_file.h"

void moved_text_build_records(const struct record_builder *b, struct tasks *tasks,
			      const struct record *record)
{
	struct mmap_record mmap;
	if (record->type != RECORD_MMAP2 || record_cpumode(record) != PERF_RECORD_MISC_USER ||
	    !record_decode_mmap(record, &mmap) || !(mmap.prot & PROT_EXEC) ||
	    !mmap_is_memory(&mmap))
		return;
	const struct thread *thread = tasks_find_thread(tasks, mmap.pid);
	if (!thread)
		return;
	const struct address_space *space = &thread->process->space;
	uint64_t end = mmap.start + mmap.size;
	const struct mapping *old =
		address_space_find(space, mmap.start) ?: address_space_above(space, mmap.start);
	for (; old && old->start < end; old = address_space_above(space, old->end)) {
		struct mapping part = *old;
		part.start = MAX(old->start, mmap.start);
		part.end = MIN(old->end, end);
		part.file_offset += part.start - old->start;
		if (part.executable && part.binary->kind == BINARY_FILE &&
		    binary_has_copy_at(part.binary, part.file_offset, mmap.pid, part.start,
				       part.end - part.start))
			mapping_build_record(b, mmap.pid, &part);
	}
}
