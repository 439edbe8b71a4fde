#include "resolve/archive/member_mappings.h"

void member_mapping_build_record(const struct record_builder *b, struct tasks *tasks,
				 const struct record *record)
{
	struct mmap_record mmap;
	if (record_cpumode(record) != PERF_RECORD_MISC_USER || !record_decode_mmap(record, &mmap))
		return;
	const struct thread *thread = tasks_find_thread(tasks, mmap.pid);
	const struct mapping *mapping =
		thread ? address_space_find(&thread->process->space, mmap.start) : NULL;
	if (mapping && mapping->binary->kind == BINARY_FILE &&
	    strcmp(mapping->binary->file.path, mmap.file.path) != 0)
		mapping_build_record(b, mmap.pid, mapping);
}
