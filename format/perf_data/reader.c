#include "format/perf_data/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "format/perf_data/descriptors.h"
#include "format/perf_data/ordering.h"

enum {
	MAX_RING_FILES = 8192,
	// perf numbers the files without a gap, so this many absent in a row means the end.
	LONGEST_GAP = 64,
	MAX_KALLSYMS_SIZE = 256 << 20,
};

/** Adds data.0, data.1 and so on, into which `perf record --threads` writes a ring each. */
static struct error *add_ring_files(struct trace *trace, struct ordering *ordering)
{
	unsigned found = 0, end = 0;
	for (unsigned number = 0; number < end + LONGEST_GAP; number++) {
		char name[24];
		snprintf(name, sizeof(name), "data.%u", number);
		AUTO_CLOSE int fd = file_open_regular(trace->input.directory_fd, name, 0);
		if (fd < 0 && errno == ENOENT)
			continue;
		if (fd < 0)
			return error_errno("cannot open its file '%s'", name);
		if (number >= MAX_RING_FILES)
			return error_new(ERR_UNSUPPORTED, "more files than the limit of %d",
					 MAX_RING_FILES);
		struct mapped_file file;
		TRY(error_prefix(mapped_file_init(&file, fd), "%s", name));
		if (file.bytes.size)
			ordering_add_ring(ordering, &file, name);
		found++;
		end = number + 1;
	}
	if (!found || found < end)
		trace_note_damage(trace,
				  "%s of the files data.N, which hold the samples, are missing",
				  found ? "some" : "all");
	return NULL;
}

/** `perf record --kcore` saves the kernel's symbols beside the records. */
static void read_saved_kallsyms(struct trace *trace)
{
	AUTO_CLOSE int folder = openat(trace->input.directory_fd, "kcore_dir",
				       O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	// The text goes into any copy of the trace, so a link must not bring in some other file.
	AUTO_CLOSE int fd = folder < 0 ? -1 : file_open_regular(folder, "kallsyms", O_NOFOLLOW);
	if (fd < 0)
		return;
	CLEANUP(mapped_file_deinit) struct mapped_file file;
	CLEANUP(error_destroy_at) struct error *err = mapped_file_init(&file, fd);
	struct span text = file.bytes;
	if (err || text.size > MAX_KALLSYMS_SIZE)
		trace_note_damage(trace, "kcore_dir/kallsyms is unreadable or larger than 256 MiB");
	else if (text.size)
		trace->info.kallsyms =
			(struct span){ arena_copy(&trace->info.arena, text.data, text.size),
				       text.size };
}

struct error *perf_reader_open(struct trace *trace)
{
	struct perf_header header = { 0 };
	TRY(perf_header_read(trace, &header));
	TRY(perf_descriptors_read(trace, &header));

	struct ordering *ordering = ordering_create(trace);
	trace->source = ordering_source(ordering);
	if (header.features[FEATURE_SIMPLEPERF_INIT_MAP].size)
		ordering_add(ordering, header.features[FEATURE_SIMPLEPERF_INIT_MAP]);
	ordering_add(ordering, header.records);

	if (trace->input.directory_fd >= 0) {
		read_saved_kallsyms(trace);
		return header.listed[FEATURE_DIR_FORMAT] ? add_ring_files(trace, ordering) : NULL;
	}
	if (header.listed[FEATURE_DIR_FORMAT])
		return error_hint(
			error_new(ERR_UNSUPPORTED, "one file of a recording that is a folder"),
			"give the folder, whose other files hold the samples");
	return NULL;
}
