#include "record/summary.h"

#include <ctype.h>

#include "base/text.h"

/** Adds a path so that a shell reads it as one word, and xrep as no option. */
static void add_argument(struct buffer *out, const char *path)
{
	bool plain = true;
	for (const char *c = path; *c; c++)
		plain &= isalnum((uint8_t)*c) || strchr("+,-./:=@_", *c);
	buffer_printf(out, " %s%s", *path == '-' ? "./" : "", plain ? "" : "'");
	for (const char *c = path; *c; c++)
		if (*c == '\'')
			buffer_add_text(out, "'\\''");
		else
			buffer_add_byte(out, *c);
	buffer_add_text(out, plain ? "" : "'");
}

static void note_count(uint64_t count, const char *what)
{
	AUTO_BUFFER number = { 0 };
	text_add_count(&number, count);
	if (count)
		cli_note("%s: %s", what, buffer_text(&number));
}

static void explain_losses(const struct archive_totals *totals, uint64_t kernel_drops)
{
	note_count(kernel_drops, "samples that the kernel dropped although the rings had room");
	note_count(totals->shortened, "stacks that were cut short to keep up");
	bool overflowed = totals->lost > kernel_drops;
	if (overflowed || totals->shortened)
		cli_note("to lose less, take fewer samples (-F, -c)%s, or use --call-graph fp",
			 overflowed ? ", give larger rings (-m)" : "");
}

void summary_print(const struct archive_totals *totals, uint64_t kernel_drops,
		   const struct destination *destination, const char *report)
{
	explain_losses(totals, kernel_drops);
	AUTO_BUFFER line = { 0 };
	if (totals->samples || totals->lost || strcmp(report, "counters") != 0) {
		text_add_count(&line, totals->samples);
		buffer_add_text(&line, totals->samples == 1 ? " sample, " : " samples, ");
		text_add_count(&line, totals->lost);
		buffer_add_text(&line, " lost, ");
	}
	text_add_size(&line, totals->bytes);
	buffer_printf(&line, " to %s", destination->name);
	if (destination->is_file) {
		buffer_printf(&line, "; next: xrep %s", report);
		if (strcmp(destination->name, "trace.xtr") != 0)
			add_argument(&line, destination->name);
	}
	cli_note("%s", buffer_text(&line));
}
