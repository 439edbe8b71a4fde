/**
 * @file
 * xrep annotate: the hot source lines and instructions of a function.
 */
#include <unistd.h>

#include "analyze/reports/disassembly.h"
#include "analyze/reports/edited_sources.h"
#include "analyze/reports/function_operand.h"
#include "analyze/reports/source_text.h"
#include "analyze/show/by_event.h"

EMBED(annotate_sql, "analyze/reports/annotate.sql");

#define LEAST_SHOWN_PERCENT 0.25 // of a function's samples, for an instruction in a table

enum {
	CONTEXT = 3,		   // instructions shown ahead of each that was hit
	LARGEST_DECODED = 1 << 20, // part of a function, in bytes
};

struct annotate_options {
	bool trust_source;
};

static const struct cli_option options[] = {
	{ "trust-source", 0, NULL, cli_parse_flag, offsetof(struct annotate_options, trust_source),
	  "show source files even if they seem to have been edited" },
	{ 0 },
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

static struct error *show_lines(struct analysis *analysis, const struct result *lines,
				const struct result *uses)
{
	const struct annotate_options *own = analysis->own_options;
	CLEANUP(string_pool_deinit) struct string_pool edited = { 0 };
	if (!own->trust_source)
		edited_sources_find(analysis, uses, &edited);
	AUTO_RESULT rows = { 0 };
	vector_for_each(column, &lines->columns)
		result_add_column(&rows, *column);
	result_add_column(&rows, "source");
	CLEANUP(source_text_deinit) struct source_text text = { 0 };
	AUTO_BUFFER source = { 0 };
	bool any_line = false;
	const char *unfound = NULL; // the first, of the files whose paths are relative
	for (size_t row = 0; row < result_rows(lines); row++) {
		const char *file = result_text(lines, row, "file");
		any_line |= file != NULL;
		source.size = 0;
		bool found =
			file && !string_pool_find(&edited, file) &&
			source_text_add_line(&text, file, result_int(lines, row, "line"), &source);
		if (!unfound && file && *file != '/' && access(file, F_OK))
			unfound = file;
		for (size_t i = 0; i < result_column(lines, "file"); i++)
			result_add(&rows, result_row(lines, row)[i]);
		RESULT_ADD(&rows, file_of(analysis, lines, row), result_get(lines, row, "line"),
			   value_text(found ? buffer_text(&source) : NULL));
	}
	if (!any_line)
		notes_add(&analysis->notes,
			  "no source lines: build with -g, or install debug files");
	if (unfound)
		notes_add(&analysis->notes,
			  "%s is not under this folder: run xrep at the root of the sources",
			  unfound);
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
	uint64_t next_offset;	    // where the last instruction that was listed ends, or 0
	bool has_rows;		    // of the present event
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

static void add_unhit(struct listing *listing, struct value event, struct value address,
		      const char *text)
{
	struct value none = value_null();
	RESULT_ADD(&listing->rows, event, none, none, address, value_text(text), none, none, none,
		   none);
}

/** Adds the instructions that lead up to a hit, after a mark if any before those are left out. */
static void add_context(struct listing *listing, const struct result *hits, size_t row)
{
	uint64_t hit = result_int(hits, row, "file_offset");
	uint64_t into_function = result_int(hits, row, "code_offset");
	uint64_t start = into_function < MIN(hit, LARGEST_DECODED) ? hit - into_function : hit;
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
		count = 0;
	size_t first = count - MIN(count, CONTEXT);
	struct value event = result_get(hits, row, "event");
	if (listing->has_rows &&
	    listing->next_offset != (count ? recent[first % CONTEXT].file_offset : hit))
		add_unhit(listing, event, value_null(), "…");
	for (size_t i = first; i < count; i++)
		add_unhit(listing, event, value_int(recent[i % CONTEXT].elf_vaddr),
			  recent[i % CONTEXT].text);
}

static struct error *show_instructions(struct analysis *analysis, const struct result *hits)
{
	CLEANUP(listing_deinit) struct listing listing = { analysis };
	RESULT_ADD_COLUMNS(&listing.rows, "event", "share_percent", "samples", "address",
			   "instruction", "file", "line", "inlined", "path");
	bool as_table = analysis->output.format == OUTPUT_TABLE;
	for (size_t row = 0, section_end = 0; row < result_rows(hits); row++) {
		if (row == section_end) {
			section_end = by_event_section_end(hits, row);
			listing.has_rows = false;
			listing.next_offset = 0;
		}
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
		listing.has_rows = true;
		RESULT_ADD(&listing.rows, result_get(hits, row, "event"),
			   result_get(hits, row, "share_percent"), result_get(hits, row, "samples"),
			   value_int(hit.elf_vaddr), value_text(known ? hit.text : NULL),
			   file_of(analysis, hits, row), result_get(hits, row, "line"),
			   result_get(hits, row, "inlined"), value_text(listing.path));
	}
	output_part(&analysis->output, "instructions");
	return by_event_show(analysis, &listing.rows);
}

static struct error *show(struct analysis *analysis, const struct result *results)
{
	TRY(function_operand_introduce(analysis));
	TRY(show_lines(analysis, &results[0], &results[2]));
	return show_instructions(analysis, &results[1]);
}

const struct report annotate_report = {
	.name = "annotate",
	.summary = "a function's hot source lines and instructions",
	.operand = "FUNCTION",
	.examples = "  xrep annotate parse_line\n",
	.options = options,
	.options_size = sizeof(struct annotate_options),
	.write_sql = write_sql,
	.show = show,
	.show_reads = SQL_FUNCTION_READS,
	.details = "total_samples self_samples path",
	.dispensable = "inlined",
};
