#include "resolve/symbols/jit_symbols.h"

#include <time.h>

#include "base/file.h"
#include "base/mapped_file.h"
#include "resolve/binaries/binary_file.h"

static bool is_on_monotonic_clock(const struct trace_info *info)
{
	vector_for_each(event, &info->events.all)
		if ((*event)->attr.flags & ATTR_USE_CLOCKID)
			return (*event)->attr.clockid == CLOCK_MONOTONIC;
	return false;
}

static bool read_file(struct jit_symbols *jit, struct binary *binary, enum jit_file which)
{
	AUTO_CLOSE int fd = binary_open_jit_file(binary, which, &jit->file_error);
	if (fd < 0)
		return false;
	struct mapped_file file;
	CLEANUP(error_destroy_at) struct error *err = mapped_file_init(&file, fd);
	if (err) {
		jit->file_error = "its perf map or jitdump cannot be mapped";
		return true;
	}
	if (which == JIT_PERF_MAP)
		perf_map_read(&jit->map, file.bytes, &jit->table);
	else
		jit_dump_read(&jit->dump, file.bytes, &jit->table);
	mapped_file_deinit(&file);
	return true;
}

void jit_symbols_refresh(struct jit_symbols *jit, struct binary *binary,
			 const struct trace_info *info)
{
	if (jit->quality == NAMES_NOT_SOUGHT)
		jit->dump.use_times = is_on_monotonic_clock(info);
	jit->file_error = NULL;
	bool has_map = read_file(jit, binary, JIT_PERF_MAP);
	bool has_dump = read_file(jit, binary, JIT_DUMP);
	if (jit->table.levels)
		jit->quality = jit->dump.has_lines ? NAMES_LINES : NAMES_FUNCTIONS;
	else
		jit->quality = has_map || has_dump ? NAMES_UNREADABLE : NAMES_NO_FILE;
}

void jit_symbols_deinit(struct jit_symbols *jit)
{
	jit_table_deinit(&jit->table);
	jit_dump_deinit(&jit->dump);
}
