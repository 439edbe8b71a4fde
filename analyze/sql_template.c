#include "analyze/sql_template.h"

#include <assert.h>
#include <ctype.h>

#include "base/text.h"

#define HEADING "\n-- {"

EMBED(shared_parts_sql, "analyze/shared_parts.sql");

static const char *value_of(const struct sql_setting *settings, const char *name)
{
	for (; settings && settings->name; settings++)
		if (!strcmp(settings->name, name))
			return settings->value;
	return NULL;
}

/** `text` is the rest of a heading's line: nothing, or " if SETTING = VALUE...". */
static bool condition_holds(const char *text, const struct sql_setting *settings)
{
	if (!text_starts_with(text, " if "))
		return true;
	AUTO_FREE char *line = mem_strndup(text, strcspn(text, "\n"));
	char *words = line + strlen(" if ");
	const char *value = value_of(settings, strsep(&words, " "));
	assert(value && words && text_starts_with(words, "= "));
	for (words += strlen("= "); words;)
		if (!strcmp(strsep(&words, " "), value))
			return true;
	return false;
}

/** Returns the newline ahead of the part's text, or NULL. */
static const char *find_part(const char *template, const char *name,
			     const struct sql_setting *settings)
{
	AUTO_FREE char *heading = mem_printf(HEADING "%s}", name);
	for (const char *at = template; (at = strstr(at, heading));) {
		at += strlen(heading);
		if (!condition_holds(at, settings))
			continue;
		at = strchrnul(at, '\n');
		while (text_starts_with(at, "\n--") && !text_starts_with(at, HEADING))
			at = strchrnul(at + 1, '\n');
		return at;
	}
	return NULL;
}

/** Adds the text from `at` to the next heading, without the white space around it. */
static void fill(struct buffer *sql, const char *template, const char *at,
		 const struct sql_setting *settings)
{
	const char *end = strstr(at, HEADING) ?: at + strlen(at);
	while (at < end && isspace((uint8_t)*at))
		at++;
	while (at < end && isspace((uint8_t)end[-1]))
		end--;
	for (const char *open; (open = memchr(at, '{', end - at));) {
		const char *close = memchr(open, '}', end - open);
		assert(close);
		buffer_add(sql, at, open - at);
		AUTO_FREE char *name = mem_strndup(open + 1, close - open - 1);
		const char *value = value_of(settings, name);
		if (value)
			buffer_add_text(sql, value);
		else
			sql_template_fill_part(sql, template, name, settings);
		at = close + 1;
	}
	buffer_add(sql, at, end - at);
}

void sql_template_fill(struct buffer *sql, const char *template, const struct sql_setting *settings)
{
	fill(sql, template, template, settings);
}

void sql_template_fill_part(struct buffer *sql, const char *template, const char *name,
			    const struct sql_setting *settings)
{
	const char *part =
		find_part(template, name, settings) ?: find_part(shared_parts_sql, name, settings);
	assert(part);
	fill(sql, template, part, settings);
}
