#include "format/input_list.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

static struct listed_input *find_recording(struct input_list *list, uint32_t recording)
{
	vector_for_each(input, &list->all)
		if (input->pieces.count && input->pieces.items[0].name.recording == recording)
			return input;
	return NULL;
}

/** `folder` names the recording, if the file is a piece of one and it is not NULL. */
static void add_file(struct input_list *list, const char *path, const char *folder)
{
	struct trace_piece piece = { path };
	bool has_our_name = piece_name_parse(basename(path), &piece.name);
	if (!has_our_name || !piece.name.number) {
		vector_push(&list->all,
			    (struct listed_input){
				    path, .folder = folder,
				    .save = has_our_name ? piece.name : (struct piece_name){ 0 } });
		return;
	}
	struct listed_input *input =
		find_recording(list, piece.name.recording)
			?: vector_push(&list->all,
				       (struct listed_input){ folder ?: path, .folder = folder });
	vector_push(&input->pieces, piece);
}

static int is_trace(const struct dirent *entry)
{
	return *entry->d_name != '.' && text_ends_with(entry->d_name, ".xtr");
}

/** A piece that has only just been made, or for which there was no room, has no records to lose. */
static bool is_empty_piece(const char *path)
{
	struct stat status;
	return piece_name_parse(basename(path), &(struct piece_name){ 0 }) &&
	       !stat(path, &status) && !status.st_size;
}

static struct error *add_folder(struct input_list *list, const char *folder)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_trace, alphasort);
	if (count < 0)
		return error_errno("%s: cannot open", folder);
	bool found = false;
	for (int i = 0; i < count; free(entries[i++])) {
		AUTO_FREE char *path = file_path_in(folder, entries[i]->d_name);
		if (is_empty_piece(path))
			continue;
		add_file(list, arena_strdup(&list->arena, path), folder);
		found = true;
	}
	return found ? NULL
		     : error_new(
			       ERR_UNSUPPORTED,
			       "%s: a folder with no .xtr file, and not one that perf recorded into",
			       folder);
}

static bool is_folder_of_traces(const char *path)
{
	AUTO_CLOSE int folder =
		strcmp(path, "-") != 0 ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	return folder >= 0 && faccessat(folder, "data", F_OK, 0);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct trace_piece *a = left, *b = right;
	return COMPARE(a->name.number, b->name.number);
}

struct error *input_list_init(struct input_list *list, char *const *paths, size_t count)
{
	*list = (struct input_list){ 0 };
	for (size_t i = 0; i < count; i++)
		if (is_folder_of_traces(paths[i]))
			TRY(add_folder(list, paths[i]));
		else
			add_file(list, paths[i], NULL);
	vector_for_each(input, &list->all) {
		vector_sort(&input->pieces, compare_pieces);
		for (size_t i = 1; i < input->pieces.count; i++)
			if (!compare_pieces(&input->pieces.items[i - 1], &input->pieces.items[i]))
				return error_new(ERR_USAGE,
						 "%s and %s are the same piece of a recording",
						 input->pieces.items[i - 1].path,
						 input->pieces.items[i].path);
	}
	return NULL;
}

void input_list_deinit(struct input_list *list)
{
	vector_for_each(input, &list->all)
		vector_deinit(&input->pieces);
	vector_deinit(&list->all);
	arena_deinit(&list->arena);
}

struct error *input_open_listed(struct input *input, const struct listed_input *listed)
{
	TRY(input_open(input, listed->pieces.count ? listed->pieces.items[0].path : listed->name));
	input->first_sample_time = listed->first_sample_time;
	input->seen_until = listed->seen_until;
	if (listed->pieces.count > 1 && input->kind == INPUT_XTR) {
		input->name = listed->name;
		input->pieces = &listed->pieces;
	}
	return NULL;
}
