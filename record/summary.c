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

void summary_print(const struct archive_totals *totals, const struct destination *destination,
		   const char *report)
{
	AUTO_BUFFER line = { 0 };
	if (totals->shortened) {
		text_add_count(&line, totals->shortened);
		cli_note("%s stacks were cut short to keep up", buffer_text(&line));
		line.size = 0;
	}
	if (totals->lost || totals->shortened)
		cli_note("to lose less, take fewer samples (-F, -c)%s, or use --call-graph fp",
			 totals->lost ? ", give larger rings (-m)" : "");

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
