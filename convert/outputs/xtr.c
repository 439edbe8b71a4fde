/**
 * @file
 * The `xtr` output: the same records, with their names.
 */
#include "convert/outputs/xtr.h"

#include <inttypes.h>

#include "convert/writers.h"
#include "profile/select/saved_selection.h"
#include "resolve/archive/archive.h"

enum {
	RECORDS_BETWEEN_CHECKS = 1 << 14
};

DEFINE_CLEANUP(struct binary_set, binary_set_destroy)

struct error *xtr_archive(struct conversion *c, struct trace *trace, int fd, const char *name)
{
	const struct profile_options *options = &c->options->profile;
	CLEANUP(saved_selection_destroy_at) struct saved_selection *saved = NULL;
	TRY(saved_selection_create(trace, options, progress_show, &saved));
	CLEANUP(binary_set_destroy_at)
	struct binary_set *binaries = binary_set_create(&trace->info, &options->search);
	struct archive_config config = { .fd = fd,
					 .name = name,
					 .info = &trace->info,
					 .stored = &trace->names,
					 .binaries = binaries,
					 .search = &options->search,
					 .keep_stacks = c->options->keep_stacks,
					 .progress = progress_show,
					 .note = cli_note };
	CLEANUP(archive_destroy_at) struct archive *archive = archive_create(&config);

	struct record record;
	for (uint32_t count = 1; !archive_error(archive) && saved_selection_next(saved, &record);
	     count++) {
		archive_add(archive, &record);
		if (count % RECORDS_BETWEEN_CHECKS == 0)
			progress_show("reading", saved_selection_bytes_read(saved),
				      trace->bytes_total);
	}
	AUTO_FREE char *damage = trace_describe_damage(trace);
	struct archive_totals totals;
	TRY(archive_finish(archive, damage, &totals));
	if (totals.not_unwound)
		conversion_note(
			c,
			"%" PRIu64
			" stacks could not be unwound to their end on this machine, for want of "
			"binaries or an unwinder, and their memory is dropped: --keep-stacks keeps it",
			totals.not_unwound);
	return NULL;
}

struct error *xtr_write(struct conversion *c)
{
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	TRY(conversion_open_only_input(c, &trace));
	TRY(xtr_archive(c, trace, c->file.fd, c->file.name));
	conversion_note_damage(c, trace);
	return NULL;
}
