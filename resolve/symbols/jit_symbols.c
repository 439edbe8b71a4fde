#include "resolve/symbols/jit_symbols.h"

#include <time.h>

#include "base/file.h"
#include "base/mapped_file.h"
#include "resolve/binaries/binary_file.h"

enum {
	LARGEST_HELD_FILE = 2 << 20
};

static bool is_on_monotonic_clock(const struct trace_info *info)
{
	vector_for_each(event, &info->events.all)
		if ((*event)->attr.flags & ATTR_USE_CLOCKID)
			return (*event)->attr.clockid == CLOCK_MONOTONIC;
	return false;
}

static struct span from_position(struct span file, int fd)
{
	size_t start = lseek(fd, 0, SEEK_CUR);
	return start < file.size ? (struct span){ file.data + start, file.size - start }
				 : (struct span){ 0 };
}

static void read_contents(struct jit_symbols *jit, enum jit_file which, struct span contents,
			  const struct wanted_code *wanted)
{
	struct jit_dump *dump = which == JIT_DUMP ? &jit->dump : &jit->inherited_dump;
	jit->searches |= wanted && contents.size > LARGEST_HELD_FILE;
	if (jit->searches && !wanted)
		return;
	if (which == JIT_PERF_MAP && jit->searches)
		perf_map_search(&jit->map, contents, wanted, &jit->table);
	else if (which == JIT_PERF_MAP)
		perf_map_read(&jit->map, contents, &jit->table);
	else if (jit->searches && !dump->has_moves)
		jit_dump_search(dump, contents, wanted, &jit->table);
	else
		jit_dump_read(dump, contents, &jit->table);
}

static bool read_file(struct jit_symbols *jit, struct binary *binary, enum jit_file which,
		      const struct wanted_code *wanted)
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
	read_contents(jit, which,
		      which == JIT_PERF_MAP ? from_position(file.bytes, fd) : file.bytes, wanted);
	mapped_file_deinit(&file);
	return true;
}

void jit_symbols_refresh(struct jit_symbols *jit, struct binary *binary,
			 const struct trace_info *info, const struct wanted_code *wanted)
{
	if (jit->quality == NAMES_NOT_SOUGHT) {
		jit->dump.use_times = jit->inherited_dump.use_times = is_on_monotonic_clock(info);
		jit->dump.clock_offset_ns = binary_clock_offset_ns(binary);
		jit->inherited_dump.clock_offset_ns = jit->dump.clock_offset_ns;
		jit->inherited_dump.heir = binary_inner_pid(binary);
	}
	jit->knew_of_dump = binary_has_jit_dump(binary);
	jit->file_error = NULL;
	if (jit->searches && wanted && !jit->dump.has_moves && !jit->inherited_dump.has_moves) {
		jit_table_deinit(&jit->table);
		jit->table = (struct jit_table){ 0 };
	}
	bool has_map = read_file(jit, binary, JIT_PERF_MAP, wanted);
	bool has_dump = read_file(jit, binary, JIT_DUMP, wanted);
	read_file(jit, binary, JIT_INHERITED_DUMP, wanted);
	if (jit->map.index.parts.count || jit->dump.index.parts.count ||
	    jit->inherited_dump.index.parts.count || jit->table.levels)
		jit->quality = jit->dump.has_lines ? NAMES_LINES : NAMES_FUNCTIONS;
	else
		jit->quality = has_map || has_dump ? NAMES_UNREADABLE : NAMES_NO_FILE;
}

void jit_symbols_deinit(struct jit_symbols *jit)
{
	jit_table_deinit(&jit->table);
	perf_map_deinit(&jit->map);
	jit_dump_deinit(&jit->dump);
	jit_dump_deinit(&jit->inherited_dump);
}
