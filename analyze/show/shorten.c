#include "analyze/show/shorten.h"

#include <wchar.h>

#include "base/text.h"
#include "convert/short_name.h"

/** Steps over one character and returns its width. */
static size_t take_character(const char **at)
{
	wchar_t character;
	ssize_t length = **at & 0x80 ? mbrtowc(&character, *at, 4, &(mbstate_t){ 0 }) : 0;
	*at += MAX(length, 1);
	int width = length > 0 ? wcwidth(character) : 1;
	return width < 0 ? 1 : width;
}

size_t shorten_width_of(const char *text)
{
	size_t width = 0;
	while (*text)
		width += take_character(&text);
	return width;
}

/** How much of the room goes to the start of the text, in thirds. */
static size_t head_thirds(const char *text)
{
	if (strstr(text, "→"))
		return 0; // the last of a thread's names
	if (strchr(text, ' '))
		return 3; // a line of code
	return strchr(text, '/') || strstr(text, "::") ? 0 : 2;
}

static void add_ends(struct buffer *out, const char *text, size_t width)
{
	// The lines that lead to a node of a tree are not part of its name.
	const char *at = text;
	size_t lead = 0;
	while (*at == ' ' || text_starts_with(at, "\xe2\x94"))
		lead += take_character(&at);
	lead = MIN(lead, width * 2 / 3);

	size_t head = lead + (width - 1 - lead) * head_thirds(at) / 3;
	size_t left = shorten_width_of(text), used = 1;
	for (const char *next = at = text; *at; at = next) {
		size_t taken = take_character(&next);
		if (used - 1 + taken > head)
			break;
		used += taken;
		left -= taken;
	}
	buffer_add(out, text, at - text);
	buffer_add_text(out, ELLIPSIS);
	while (used + left > width)
		left -= take_character(&at);
	buffer_add_text(out, at);
}

void shorten_add(struct buffer *out, const char *text, size_t width)
{
	AUTO_BUFFER shorter = { 0 };
	buffer_add_text(&shorter, text);
	for (int kept = 3; kept >= 0 && shorten_width_of(buffer_text(&shorter)) > width; kept--) {
		shorter.size = 0;
		short_name_add_levels(&shorter, text, kept);
	}
	if (shorten_width_of(buffer_text(&shorter)) > width)
		add_ends(out, buffer_text(&shorter), width);
	else
		buffer_add_span(out, buffer_span(&shorter));
}
