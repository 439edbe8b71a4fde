#include "tests/support/fuzzed_conversion.h"

#include <fcntl.h>
#include <json-c/json.h>
#include <stdio.h>

#include "base/file.h"
#include "profile/tables/sqlite_connection.h"
#include "tests/support/scripted_trace.h"

void fuzzed_require(struct error *err)
{
	if (!err)
		return;
	fprintf(stderr, "%s\n", err->message);
	abort();
}

static PRINTF(3) void select_by(struct selection *selection, const char *name, const char *format,
				...)
{
	AUTO_FREE char *value = FORMAT_ARGUMENTS(format);
	for (const struct cli_option *option = selection_options; option->name; option++)
		if (!strcmp(option->name, name))
			fuzzed_require(option->parse(value, (char *)selection + option->offset));
}

void fuzzed_options_read(struct cursor *c, struct profile_options *options)
{
	static const char *const events[] = { "cpu-clock", "off-cpu", "syscalls", "calls",
					      "cycles",	   "sys_*",   "c*",	  "*" };
	struct selection *s = &options->selection;
	uint8_t given = cursor_u8(c), which = cursor_u8(c);
	unsigned from_us = 50 * cursor_u8(c), to_us = from_us + 50 * cursor_u8(c);
	const char *base = given & 2 ? "+0" : "1";
	if (given & 1)
		select_by(s, "time", "%s.%06u,%s.%06u", base, from_us, base, to_us);
	if (given & 4)
		select_by(s, "pid", "%d", SCRIPT_FIRST_TID + (which & 2));
	if (given & 8)
		select_by(s, "tid", "%d", SCRIPT_FIRST_TID + (which & 3));
	if (given & 16)
		select_by(s, "comm", "%c", 'a' + (which >> 2 & 3));
	if (given & 32)
		select_by(s, "cpu", "%d", which >> 4 & 1);
	if (given & 64)
		select_by(s, "event", "%s", events[which >> 5]);
	options->no_inline = given & 128;
}

const char *fuzzed_format(uint8_t number)
{
	size_t count = 1;
	while (output_format_at(count))
		count++;
	return output_format_at(number % count)->name;
}

static bool is_json(const char *format_name)
{
	return strstr(format_name, "json") || !strcmp(format_name, "firefox") ||
	       !strcmp(format_name, "trace-event");
}

/** One value, or for `jsonl` one on each line. */
static void check_json(struct span text)
{
	json_tokener *tokener = json_tokener_new();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS |
						JSON_TOKENER_VALIDATE_UTF8);
	for (size_t at = 0; at < text.size; at += json_tokener_get_parse_end(tokener)) {
		json_object *value = json_tokener_parse_ex(tokener, (const char *)text.data + at,
							   text.size - at);
		if (!json_object_is_type(value, json_type_object))
			fuzzed_require(error_new(ERR_CORRUPT, "invalid JSON at offset %zu",
						 at + json_tokener_get_parse_end(tokener)));
		json_object_put(value);
	}
	json_tokener_free(tokener);
}

struct error *fuzzed_convert(struct span input, const struct profile_options *options,
			     const char *format_name, struct buffer *output)
{
	// Not output_file_open(), whose handler would take SIGABRT from the fuzzer.
	char path[] = "fuzz.out";
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	fuzzed_require(fd < 0 ? error_errno("cannot write %s", path) : NULL);
	struct convert_options wanted = { .output = path, .profile = *options };
	struct conversion c = {
		.options = &wanted,
		.file = { .name = path, .fd = fd, .path = path, .temporary = path },
	};
	// A copy of the exact size, so that the sanitizer sees a read past its end.
	AUTO_FREE uint8_t *bytes = memcpy(mem_alloc(input.size), input.data, input.size);
	vector_push(&c.inputs, (struct input){ .name = "input",
					       .kind = *bytes == 'S' ? INPUT_DATABASE : INPUT_XTR,
					       .file.bytes = { bytes, input.size },
					       .directory_fd = -1 });
	struct output_format format;
	fuzzed_require(output_format_pick(format_name, path, &format));
	if (!format.write || format.owns_file)
		wanted.table = "samples";
	fuzzed_require(output_format_fit(&format, &wanted));
	c.without_lines = format.without_lines;
	profile_init(&c.profile);
	stream_init(&c.stream, fd, path, format.compression);
	struct error *err = format.write(&c) ?: stream_finish(&c.stream);

	stream_deinit(&c.stream);
	profile_deinit(&c.profile);
	caveats_deinit(&c.notes);
	input_deinit(c.inputs.items);
	vector_deinit(&c.inputs);
	if (!err && (lseek(fd, 0, SEEK_SET) || !file_read_all(fd, output)))
		err = error_errno("cannot read %s", path);
	if (!err && is_json(format_name))
		check_json(buffer_span(output));
	return err;
}

sqlite3 *fuzzed_database_open(struct span bytes)
{
	sqlite3 *db = sqlite_open_scratch();
	uint8_t *copy = memcpy(mem_check(sqlite3_malloc64(bytes.size)), bytes.data, bytes.size);
	if (sqlite3_deserialize(db, "main", copy, bytes.size, bytes.size,
				SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE))
		fuzzed_require(sqlite_error(db));
	return db;
}
