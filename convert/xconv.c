/**
 * @file
 * xconv: converts traces.
 */
#include <unistd.h>

#include "convert/append.h"
#include "convert/omissions.h"
#include "convert/writers.h"
#include "profile/select/piece_window.h"

#define OPTION(member) offsetof(struct convert_options, member)

static const struct cli_option output_options[] = {
	{ "output", 'o', "FILE", cli_parse_text, OPTION(output),
	  "write to FILE; - is standard output" },
	{ "to", 0, "FORMAT", cli_parse_text, OPTION(format),
	  "the format, where FILE's name does not tell" },
	{ "table", 0, "NAME", cli_parse_text, OPTION(table),
	  "parquet, csv, jsonl: write one table or view" },
	{ "append", 0, NULL, cli_parse_flag, OPTION(append),
	  "sqlite: add to the database what it does not hold yet" },
	{ "force", 'f', NULL, cli_parse_flag, OPTION(force),
	  "replace an existing trace, database or tables" },
	{ "index", 0, NULL, cli_parse_flag, OPTION(index),
	  "sqlite: add indexes, for many ad hoc queries" },
	{ "keep-stacks", 0, NULL, cli_parse_flag, OPTION(keep_stacks),
	  "xtr and tables: keep stack copies and their registers" },
	{ "drop-stacks", 0, NULL, cli_parse_flag, OPTION(drop_stacks),
	  "perf: unwind stack copies and drop them, as for xtr" },
	{ "with-command", 0, NULL, cli_parse_flag, OPTION(with_command),
	  "show the command line in a page or a viewer's format" },
	{ 0 },
};

static const struct cli cli = {
	.name = "xconv",
	.summary = "convert .xtr and perf.data traces, and their databases",
	.usage = "INPUT... -o OUTPUT [--to FORMAT] [OPTIONS]",
	.examples =
		"  xconv trace.xtr -o trace.html             a page to explore and share\n"
		"  xconv trace.xtr -o trace.db               a database for sqlite3\n"
		"  xconv --append new/ -o fleet.db           add to a history, each trace once\n"
		"  xconv perf.data -o run.xtr                a small archive with its names\n"
		"  xconv trace.xtr --to parquet -o tables/   a file for each table\n"
		"  xconv trace.xtr --to folded -o - --comm nginx --time +10,+20\n",
	.groups =
		(const struct cli_group[]){ { "Output", output_options },
					    PROFILE_OPTION_GROUPS(struct convert_options, profile),
					    { 0 } },
	.print_more_help = output_formats_print,
};

static struct error *check_not_input(const struct conversion *c, const struct stat *target)
{
	vector_for_each(input, &c->inputs)
		if (input->status.st_dev == target->st_dev &&
		    input->status.st_ino == target->st_ino)
			return error_new(ERR_SYSTEM, "%s is an input too, and is never replaced",
					 input->name);
	return NULL;
}

static struct error *check_target(const struct conversion *c)
{
	const char *path = c->options->output;
	bool is_stdout = !strcmp(path, "-");
	struct stat target;
	if ((is_stdout ? fstat(STDOUT_FILENO, &target) : stat(path, &target)) ||
	    !S_ISREG(target.st_mode))
		return NULL;
	TRY(check_not_input(c, &target));
	if (is_stdout || c->options->force)
		return NULL;

	// One that we cannot read may be a trace just as well.
	CLEANUP(input_deinit) struct input old = { 0 };
	CLEANUP(error_destroy_at) struct error *foreign = input_open(&old, path);
	if (foreign && foreign->kind != ERR_SYSTEM)
		return NULL;
	if (!foreign && old.kind == INPUT_DATABASE)
		return error_hint(error_new(ERR_SYSTEM, "%s exists, and is a database", path),
				  "--append adds traces to it; -f discards all that it holds");
	return error_hint(error_new(ERR_SYSTEM, "%s exists, and %s", path,
				    foreign ? "cannot be read" : "is a trace"),
			  "add -f to replace it");
}

/** No output is more readable than its inputs. */
static mode_t output_mode(const struct conversion *c, const struct output_format *format)
{
	mode_t mode = format->kind == FORMAT_TRACE ? 0600 : 0666;
	vector_for_each(input, &c->inputs)
		mode = output_mode_within(mode, &input->status);
	return mode;
}

static struct error *check_folder(struct conversion *c, const struct output_format *format)
{
	struct output_folder *folder = &c->folder;
	TRY(output_folder_find_old(folder, format->owns_file));
	struct stat old;
	vector_for_each(name, &folder->old)
		if (!fstatat(folder->fd, *name, &old, 0))
			TRY(check_not_input(c, &old));
	if (!folder->old.count || c->options->force)
		return NULL;
	return error_hint(error_new(ERR_SYSTEM, "%s holds tables already", folder->name),
			  "give each conversion a folder of its own, or add -f to replace them");
}

static struct error *convert_to_folder(struct conversion *c, const struct output_format *format)
{
	TRY(output_folder_open(&c->folder, c->options->output, output_mode(c, format)));
	TRY(check_folder(c, format) ?: format->write(c));
	conversion_print_notes(c);
	return check_folder(c, format) ?: output_folder_commit(&c->folder);
}

static struct error *convert(struct conversion *c, const cli_words *paths)
{
	const struct convert_options *options = c->options;
	if (!paths->count || !options->output)
		return error_hint(
			error_new(ERR_USAGE, "no %s was given", paths->count ? "output" : "input"),
			"try 'xconv trace.xtr -o trace.db', or 'xconv --help'");
	if (options->keep_stacks && options->drop_stacks)
		return error_new(ERR_USAGE, "give either --keep-stacks or --drop-stacks, not both");
	struct output_format format;
	TRY(output_format_pick(options->format, options->output, &format));
	TRY(output_format_fit(&format, options));
	TRY(input_list_init(&c->listed, paths->items, paths->count));
	if (options->append)
		return format.write == sqlite_write
			       ? append_inputs(c)
			       : error_new(ERR_USAGE, "--append is for the sqlite format, not %s",
					   format.name);
	piece_window_apply(&c->listed, &options->profile.selection.time);
	vector_for_each(listed, &c->listed.all)
		TRY(input_open_listed(vector_at(&c->inputs, c->inputs.count), listed));
	if (format.owns_file)
		return convert_to_folder(c, &format);
	TRY(check_target(c));

	TRY(output_file_open(&c->file, options->output, output_mode(c, &format)));
	if (format.kind != FORMAT_TEXT && isatty(c->file.fd))
		return error_new(ERR_USAGE, "the %s format is not for a terminal", format.name);
	stream_init(&c->stream, c->file.fd, c->file.name, format.compression);
	c->without_lines = format.without_lines;
	TRY(format.write(c) ?: stream_finish(&c->stream));
	omissions_note(c, &format);
	// Nothing that can fail comes after the commit.
	conversion_print_notes(c);
	// A recording may have been made under that name meanwhile.
	return check_target(c) ?: output_file_commit(&c->file);
}

int main(int argc, char **argv)
{
	cli_start(EXIT_FAILURE);
	struct convert_options options = { 0 };
	struct conversion conversion = { .options = &options };
	profile_init(&conversion.profile);
	cli_words paths = { 0 };
	struct error *err =
		cli_parse(&cli, argc, argv, &options, &paths) ?: convert(&conversion, &paths);

	progress_clear();
	conversion_deinit(&conversion);
	profile_options_deinit(&options.profile);
	vector_deinit(&paths);
	return err ? cli_report(err) : conversion.damaged ? EXIT_DAMAGED : EXIT_SUCCESS;
}
