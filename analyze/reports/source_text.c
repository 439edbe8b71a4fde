#include "analyze/reports/source_text.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"

enum {
	LONGEST_SHOWN = 400 // bytes of a line, which in generated code may be the whole file
};

static void open_file(struct source_text *text, const char *path)
{
	source_text_deinit(text);
	*text = (struct source_text){ .path = mem_strdup(path), .line = 1 };
	AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
	if (fd < 0)
		return;
	struct error *err = mapped_file_init(&text->file, fd);
	text->is_open = !err;
	error_destroy(err);
}

static size_t line_size(const struct source_text *text)
{
	const uint8_t *start = text->file.bytes.data + text->offset;
	size_t left = text->file.bytes.size - text->offset;
	const uint8_t *end = memchr(start, '\n', left);
	return end ? (size_t)(end - start) : left;
}

bool source_text_add_line(struct source_text *text, const char *path, uint64_t line,
			  struct buffer *out)
{
	if (!text->path || strcmp(text->path, path) != 0 || line < text->line)
		open_file(text, path);
	if (!text->is_open)
		return false;
	for (; text->line < line && text->offset < text->file.bytes.size; text->line++)
		text->offset += line_size(text) + 1;
	if (text->line != line || text->offset >= text->file.bytes.size)
		return false;

	const uint8_t *start = text->file.bytes.data + text->offset;
	size_t size = line_size(text);
	AUTO_BUFFER plain = { 0 };
	for (size_t i = 0; i < MIN(size, LONGEST_SHOWN); i++)
		if (start[i] == '\t')
			buffer_add_repeated(&plain, ' ', 4 - plain.size % 4);
		else if (start[i] != '\r')
			buffer_add_byte(&plain, start[i]);
	text_add_utf8(out, buffer_text(&plain), plain.size);
	return true;
}

void source_text_deinit(struct source_text *text)
{
	if (text->is_open)
		mapped_file_deinit(&text->file);
	free(text->path);
}
