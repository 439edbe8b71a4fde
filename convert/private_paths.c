#include "convert/private_paths.h"

#include "base/text.h"

void private_paths_add(struct private_paths *paths, const char *path)
{
	if (path && strchr(path, '/'))
		string_pool_add(&paths->all, path);
}

void private_paths_add_profile(struct private_paths *paths, const struct profile *profile)
{
	vector_for_each(trace, &profile->traces)
		private_paths_add(paths, trace->path);
	vector_for_each(dso, &profile->dsos)
		if (dso->debug_error)
			private_paths_add(paths, dso->path);
}

/** Of the longest path that the text starts with; 0 if there is none. */
static size_t path_length(const struct private_paths *paths, const char *text)
{
	size_t longest = 0;
	for (uint32_t id = 1; id <= paths->all.strings.count; id++) {
		const char *path = string_pool_text(&paths->all, id);
		if (text_starts_with(text, path))
			longest = MAX(longest, strlen(path));
	}
	return longest;
}

/** The input may itself be a folder, with a slash at its end. */
static size_t folder_length(const char *path, size_t length)
{
	while (length && path[length - 1] == '/')
		length--;
	const char *slash = memrchr(path, '/', length);
	return slash ? slash + 1 - path : 0;
}

char *private_paths_shorten(const struct private_paths *paths, const char *text)
{
	struct buffer out = { 0 };
	while (*text) {
		size_t length = path_length(paths, text);
		// A cause may name some other file, such as split debug information.
		if (!length && *text == '/')
			length = strcspn(text, " ");
		size_t folder = folder_length(text, length);
		length = length ?: strcspn(text, " ") ?: 1;
		buffer_add(&out, text + folder, length - folder);
		text += length;
	}
	return buffer_take_text(&out);
}

void private_paths_deinit(struct private_paths *paths)
{
	string_pool_deinit(&paths->all);
}
