#include "base/csv.h"

#include "base/text.h"

void csv_add_text(struct buffer *out, const char *raw, struct buffer *scratch)
{
	scratch->size = 0;
	text_add_printable(scratch, raw);
	const char *text = buffer_text(scratch);
	// Some spreadsheets split at a semicolon. An empty field without quotes is NULL.
	bool quoted = !*text || strpbrk(text, ",;\"");
	buffer_add_repeated(out, '"', quoted);
	// A spreadsheet would run it as a formula, quoted or not.
	if (strspn(text + strspn(text, " "), "=+-@"))
		buffer_add_byte(out, '\'');
	for (; *text; text++)
		buffer_add_repeated(out, *text, *text == '"' ? 2 : 1);
	buffer_add_repeated(out, '"', quoted);
}
