#include "resolve/archive/archive_file.h"

struct archive_file *archive_file_create(const struct xtr_writer_config *config,
					 struct symbolizer *symbolizer, uint64_t since)
{
	struct archive_file *file = NEW(struct archive_file);
	file->writer = xtr_writer_create(config);
	file->names = hit_names_create(symbolizer, file->writer, since);
	return file;
}

void archive_file_destroy(struct archive_file *file)
{
	hit_names_destroy(file->names);
	xtr_writer_destroy(file->writer);
	node_bound_deinit(&file->nodes);
	free(file);
}

void archive_file_flush(struct archive_file *file, bool with_lines)
{
	hit_names_write_functions(file->names);
	if (with_lines)
		hit_names_write_ready_sources(file->names);
	xtr_writer_cover_nodes(file->writer, file->nodes.count);
	xtr_writer_flush(file->writer);
}

struct error *archive_file_finish(struct archive_file *file, const char *damage,
				  progress_fn *progress, struct cancellation cancellation,
				  bool *cancelled)
{
	*cancelled = !xtr_writer_error(file->writer) &&
		     !hit_names_finish(file->names, progress, cancellation);
	return xtr_writer_finish(file->writer, damage);
}
