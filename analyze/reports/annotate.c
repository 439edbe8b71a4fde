/**
 * @file
 * xrep annotate: the hot source lines and instructions of a function.
 */
#include "analyze/reports/disassembly.h"
#include "analyze/reports/function_operand.h"
#include "analyze/reports/source_text.h"
#include "analyze/show/by_event.h"

EMBED(annotate_sql, "analyze/reports/annotate.sql");

#define LEAST_SHOWN_PERCENT 0.25 // of a function's samples, for an instruction in a table

enum {
	CONTEXT = 3,		   // instructions shown ahead of each that was hit
	LARGEST_DECODED = 1 << 20, // function, in bytes
};

static struct error *write_sql(struct analysis *analysis, struct buffer *sql)
{
	return function_operand_fill(analysis, sql, annotate_sql);
}

/** A table has no room for folders. */
static struct value file_of(const struct analysis *analysis, const struct result *result,
			    size_t row)
{
	const char *file = result_text(result, row, "file");
	return value_text(file && analysis->output.format == OUTPUT_TABLE ? basename(file) : file);
}

static struct error *show_lines(struct analysis *analysis, const struct result *lines)
{
	AUTO_RESULT rows = { 0 };
	vector_for_each(column, &lines->columns)
		result_add_column(&rows, *column);
	result_add_column(&rows, "source");
	CLEANUP(source_text_deinit) struct source_text text = { 0 };
	AUTO_BUFFER source = { 0 };
	bool any_line = false;
	for (size_t row = 0; row < result_rows(lines); row++) {
		const char *file = result_text(lines, row, "file");
		any_line |= file != NULL;
		source.size = 0;
		bool found = file && source_text_add_line(&text, file,
							  result_int(lines, row, "line"), &source);
		for (size_t i = 0; i < result_column(lines, "file"); i++)
			result_add(&rows, result_row(lines, row)[i]);
		RESULT_ADD(&rows, file_of(analysis, lines, row), result_get(lines, row, "line"),
			   value_text(found ? buffer_text(&source) : NULL));
	}
	if (!any_line)
		notes_add(&analysis->notes,
			  "no source lines: build with -g, or install debug files");
	output_part(&analysis->output, "lines");
	return any_line || analysis->output.format != OUTPUT_TABLE ? by_event_show(analysis, &rows)
								   : NULL;
}

/** Adds instructions that were hit, in order, each after a few that lead up to it. */
struct listing {
	struct analysis *analysis;
	struct result rows;
	const char *path, *build_id;
	struct disassembly *binary; // or NULL
	uint64_t next_offset;	    // where the last instruction that was listed ends
	struct string_pool missing; // paths
};

static void listing_deinit(struct listing *listing)
{
	result_deinit(&listing->rows);
	disassembly_destroy_at(&listing->binary);
	string_pool_deinit(&listing->missing);
}

static void open_binary(struct listing *listing, const struct result *hits, size_t row)
{
	const char *path = result_text(hits, row, "path") ?: "";
	const char *build_id = result_text(hits, row, "build_id") ?: "";
	if (listing->path && !strcmp(path, listing->path) && !strcmp(build_id, listing->build_id))
		return;
	disassembly_destroy_at(&listing->binary);
	listing->binary = NULL;
	listing->path = path;
	listing->build_id = build_id;
	listing->next_offset = 0;
	struct notes *notes = &listing->analysis->notes;
	struct error *err = disassembly_create(
		path, build_id, &listing->analysis->options.profile.search, &listing->binary);
	if (err && !string_pool_find(&listing->missing, path))
		notes_add(notes, "no instructions from %s: %s",
			  string_pool_intern(&listing->missing, path), err->message);
	if (!err && !*build_id)
		notes_add(notes, "%s has no build id, so it may have changed since it was recorded",
			  path);
	error_destroy(err);
}

static void add_context(struct listing *listing, const struct result *hits, size_t row)
{
	uint64_t hit = result_int(hits, row, "file_offset");
	uint64_t start = result_int(hits, row, "function_start");
	uint64_t size = result_int(hits, row, "function_size");
	if (hit - start >= MIN(size, LARGEST_DECODED))
		return;
	// Instructions have no fixed size, so they are found from one that is known.
	uint64_t at = listing->next_offset > start && listing->next_offset <= hit
			      ? listing->next_offset
			      : start;
	struct instruction recent[CONTEXT];
	size_t count = 0;
	for (; at < hit && disassembly_decode(listing->binary, at, &recent[count % CONTEXT]);
	     count++)
		at += recent[count % CONTEXT].size;
	if (at != hit)
		return;
	struct value event = result_get(hits, row, "event"), none = value_null();
	if (count > CONTEXT && listing->next_offset)
		RESULT_ADD(&listing->rows, event, none, none, none, value_text("…"), none, none,
			   none);
	for (size_t i = count - MIN(count, CONTEXT); i < count; i++)
		RESULT_ADD(&listing->rows, event, none, none,
			   value_int(recent[i % CONTEXT].elf_vaddr),
			   value_text(recent[i % CONTEXT].text), none, none, none);
}

static struct error *show_instructions(struct analysis *analysis, const struct result *hits)
{
	CLEANUP(listing_deinit) struct listing listing = { analysis };
	RESULT_ADD_COLUMNS(&listing.rows, "event", "share_percent", "samples", "address",
			   "instruction", "file", "line", "path");
	bool as_table = analysis->output.format == OUTPUT_TABLE;
	for (size_t row = 0; row < result_rows(hits); row++) {
		if (as_table && result_real(hits, row, "share_percent") < LEAST_SHOWN_PERCENT)
			continue;
		open_binary(&listing, hits, row);
		struct instruction hit = { .file_offset = result_int(hits, row, "file_offset") };
		hit.elf_vaddr = hit.file_offset;
		if (listing.binary && as_table)
			add_context(&listing, hits, row);
		bool known =
			listing.binary && disassembly_decode(listing.binary, hit.file_offset, &hit);
		listing.next_offset = known ? hit.file_offset + hit.size : 0;
		RESULT_ADD(&listing.rows, result_get(hits, row, "event"),
			   result_get(hits, row, "share_percent"), result_get(hits, row, "samples"),
			   value_int(hit.elf_vaddr), value_text(known ? hit.text : NULL),
			   file_of(analysis, hits, row), result_get(hits, row, "line"),
			   value_text(listing.path));
	}
	output_part(&analysis->output, "instructions");
	return by_event_show(analysis, &listing.rows);
}

static struct error *show(struct analysis *analysis, const struct result *results)
{
	TRY(function_operand_introduce(analysis));
	TRY(show_lines(analysis, &results[0]));
	return show_instructions(analysis, &results[1]);
}

const struct report annotate_report = {
	.name = "annotate",
	.summary = "a function's hot source lines and instructions",
	.operand = "FUNCTION",
	.examples = "  xrep annotate parse_line\n",
	.write_sql = write_sql,
	.show = show,
	.show_reads = SQL_FUNCTION_READS,
	.details = "total_samples self_samples path",
};
