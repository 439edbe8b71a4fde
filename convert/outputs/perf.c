/**
 * @file
 * The `perf` output: the records of one trace as perf.data.
 */
#include <inttypes.h>

#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "convert/outputs/xtr.h"
#include "convert/writers.h"
#include "format/open.h"
#include "format/perf_data/writer.h"
#include "format/runtime_addresses.h"
#include "profile/select/saved_selection.h"

static struct error *seek(const struct output_file *file, off_t offset)
{
	return lseek(file->fd, offset, SEEK_SET) < 0 ? error_errno("cannot write %s", file->name)
						     : NULL;
}

/** The stream may still be writing further on, which this does not disturb. */
static struct error *write_header(const struct output_file *file, struct span header)
{
	return pwrite(file->fd, header.data, header.size, 0) != (ssize_t)header.size
		       ? error_errno("cannot write %s", file->name)
		       : NULL;
}

/**
 * hotspot takes any FORK of a process for the moment to give it its parent's maps, and so loses
 * those of one that was running before xrec. perf writes no such record for a process that it
 * attaches to, and needs none: a COMM and the maps follow.
 */
static bool is_made_up_process_fork(const struct record *record)
{
	struct task_record task;
	return record->type == RECORD_FORK && (record->misc & PERF_RECORD_MISC_FORK_EXEC) &&
	       record_decode_task(record, &task) && task.pid == task.tid;
}

static bool has_stack_copies(const struct trace *trace)
{
	vector_for_each(event, &trace->info.events.all)
		if (event_samples(*event, PERF_SAMPLE_STACK_USER))
			return true;
	return false;
}

static bool has_runtime_frames(const struct trace *trace)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		if (name_store_find(&trace->names,
				    &(struct file_identity){ .path = runtime_path(id) }))
			return true;
	return false;
}

/** Replaces the trace by an archive of what is selected, in which stacks are unwound. */
static struct error *drop_stacks(struct conversion *c, struct trace **trace)
{
	AUTO_CLOSE int scratch = -1;
	TRY(file_open_scratch(&scratch));
	TRY(xtr_archive(c, *trace, scratch, file_scratch_folder()));
	struct input archive;
	TRY(input_open_descriptor(&archive, (*trace)->input.name, scratch));
	trace_destroy(TAKE(*trace));
	return trace_from_input(&archive, trace);
}

/** What the copy lacks. */
struct omissions {
	uint64_t gaps, truncated_stacks, unreadable_records;
};

static void note_omissions(struct conversion *c, const struct trace *trace,
			   const struct omissions *omitted)
{
	conversion_note_damage(c, trace);
	if (c->damaged)
		conversion_note(c, "perf.data cannot mark damage, so the copy will look complete");
	if (omitted->gaps)
		conversion_note(
			c,
			"perf.data cannot mark where records of names and mappings went missing (%" PRIu64
			" gaps), so the copy may give wrong names after that",
			omitted->gaps);
	if (omitted->truncated_stacks)
		conversion_note(c,
				"perf.data cannot say that a stack was cut short, or why: %" PRIu64
				" were",
				omitted->truncated_stacks);
	if (omitted->unreadable_records)
		conversion_note(c,
				"left out %" PRIu64 " of the recorder's own records, at which "
				"perf 6.1 would stop reading",
				omitted->unreadable_records);
	if (has_stack_copies(trace))
		conversion_note(c, "the copy holds raw stack memory, for its readers to unwind; "
				   "--drop-stacks leaves only the call chains");
	if (has_runtime_frames(trace))
		conversion_note(
			c,
			"perf.data cannot name Python or Java frames, so its readers show "
			"unknown addresses from 0x7e70000000000000; perf-script and pprof have the names");
	if (trace->names.binaries.count)
		conversion_note(
			c,
			"perf.data holds no function names or lines, so its readers need the binaries that were recorded");
}

struct error *perf_write(struct conversion *conversion)
{
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	CLEANUP(saved_selection_destroy_at) struct saved_selection *saved = NULL;
	CLEANUP(perf_writer_destroy_at) struct perf_writer *writer = NULL;
	struct stream *stream = &conversion->stream;
	bool as_pipe = !conversion->file.path;
	TRY(conversion_open_only_input(conversion, &trace));
	const struct profile_options *options = &conversion->options->profile, everything = { 0 };
	if (conversion->options->drop_stacks && has_stack_copies(trace)) {
		TRY(drop_stacks(conversion, &trace));
		options = &everything;
	}
	TRY(saved_selection_create(trace, options, progress_show, &saved));
	if (!as_pipe)
		TRY(seek(&conversion->file, PERF_FILE_HEADER_SIZE));
	TRY(perf_writer_create(trace, stream, as_pipe, &writer));

	bool is_ours = text_starts_with(trace->info.recorder ?: "", "xrec");
	struct omissions omitted = { 0 };
	for (struct record record; saved_selection_next(saved, &record);) {
		if (is_ours && is_made_up_process_fork(&record))
			continue;
		if (unlikely(record.type == RECORD_GAP)) {
			omitted.gaps++;
			if (!saved_selection_pause(saved, &record))
				continue;
		}
		omitted.truncated_stacks +=
			record.type == RECORD_SAMPLE && chain_is_truncated(record.chain_end);
		omitted.unreadable_records += !perf_writer_add(writer, &record);
		if (stream->buffer.size)
			continue;
		// A piece has just gone out.
		if (stream_failed(stream))
			return NULL; // finishing the stream tells why
		progress_show("copying", saved_selection_bytes_read(saved), trace->bytes_total);
	}
	struct span header = perf_writer_finish(writer);
	note_omissions(conversion, trace, &omitted);
	return as_pipe ? NULL : write_header(&conversion->file, header);
}
