#include "record/tracing/unbuffered.h"

#include <fcntl.h>

#include "base/file.h"

struct python_options {
	bool is_unbuffered, ignores_environment;
};

/** Reads a list of strings from /proc. Returns the first; they end with the buffer. */
static const char *read_strings(int32_t pid, const char *name, struct buffer *strings)
{
	AUTO_FREE char *path = mem_printf("/proc/%d/%s", pid, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && file_read_all(fd, strings) && strings->size ? buffer_text(strings) : NULL;
}

static const char *next_string(const struct buffer *strings, const char *string)
{
	const char *next = string ? string + strlen(string) + 1 : NULL;
	return next && next < (const char *)strings->data + strings->size ? next : NULL;
}

/** The interpreter's own options end at the script, or with -c or -m. */
static struct python_options read_options(int32_t pid)
{
	struct python_options options = { 0 };
	AUTO_BUFFER words = { 0 };
	const char *word = read_strings(pid, "cmdline", &words);
	while ((word = next_string(&words, word)) && word[0] == '-' && word[1]) {
		if (!strcmp(word, "--check-hash-based-pycs")) {
			word = next_string(&words, word);
			continue;
		}
		const char *letter = word + 1;
		for (; *letter && !strchr("-cmWX", *letter); letter++) {
			options.is_unbuffered |= *letter == 'u';
			options.ignores_environment |= *letter == 'E' || *letter == 'I';
		}
		if (*letter && *letter != 'W' && *letter != 'X')
			break;
		if (*letter && !letter[1]) // its value is the next word
			word = next_string(&words, word);
	}
	return options;
}

/** Any value does but an empty one or the number 0. */
static bool environment_asks(int32_t pid)
{
	static const char prefix[] = "PYTHONUNBUFFERED=";
	AUTO_BUFFER entries = { 0 };
	for (const char *entry = read_strings(pid, "environ", &entries); entry;
	     entry = next_string(&entries, entry))
		if (!strncmp(entry, prefix, strlen(prefix))) {
			char *rest;
			return strtol(entry + strlen(prefix), &rest, 10) || *rest;
		}
	return false;
}

/** Python sets it as it starts up. It outlasts a title that overwrites the other two sources. */
static bool flag_is_set(const struct python_program *program)
{
	int flag = 0;
	if (program->unbuffered_flag)
		proc_read_memory(program->pid, &flag, sizeof(flag), program->unbuffered_flag);
	return flag;
}

bool unbuffered_is_on(const struct python_program *program)
{
	struct python_options options = read_options(program->pid);
	return options.is_unbuffered ||
	       (!options.ignores_environment && environment_asks(program->pid)) ||
	       flag_is_set(program);
}
