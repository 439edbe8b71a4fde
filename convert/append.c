#include "convert/append.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/file.h>

#include "base/file.h"
#include "convert/held_traces.h"
#include "convert/outputs/sqlite.h"
#include "format/open.h"
#include "format/questions.h"
#include "profile/tables/merge.h"
#include "profile/tables/stored.h"

enum {
	LONGEST_WAIT_MS = 10 * 60 * 1000, // for the database's other users
};

struct appending {
	struct conversion *conversion;
	const char *name; // of the database
	sqlite3 *db;
	mode_t mode; // that the inputs allow a new one
	size_t added;
	bool passed_over;    // some input, as held already or still being written
	struct profile read; // only the traces that were read, and the names of their events
	struct string_pool noted;
};

/** What a file says of itself before its samples are read. */
struct file_outline {
	char *recording; // or NULL
	struct time_window times;
	bool has_end;
};

static void file_outline_deinit(struct file_outline *outline)
{
	free(TAKE(outline->recording));
}

static struct error *outline_path(const char *path, struct file_outline *outline)
{
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	TRY(trace_open(path, &trace));
	const char *recording = trace_info_property(&trace->info, PROPERTY_RECORDING);
	if (recording)
		*outline = (struct file_outline){ mem_strdup(recording),
						  { trace->info.clock_ns, trace_last_time(trace) },
						  trace->has_end };
	return NULL;
}

static struct error *merge_if_new(struct appending *a, struct conversion *part, sqlite3 *staged)
{
	bool is_held;
	TRY(held_traces_have(a->db, staged, &is_held));
	a->passed_over |= is_held;
	if (is_held)
		return NULL;
	TRY(database_merge(a->db, staged));
	a->added++;
	a->conversion->damaged |= part->damaged;
	vector_for_each(note, &part->notes)
		if (!string_pool_find(&a->noted, *note))
			conversion_note(a->conversion, "%s", string_pool_intern(&a->noted, *note));
	return NULL;
}

static void note_read(struct appending *a, const struct profile *part)
{
	vector_push(&a->read.traces, (struct trace_row){ 0 });
	for (size_t id = 1; id < part->events.count; id++) {
		const char *name = profile_text(&a->read, part->events.items[id].name);
		vector_push(&a->read.events, (struct event_row){ .name = name });
	}
}

static struct error *add_stretch(struct appending *a, const struct listed_input *listed,
				 uint64_t start, struct time_window window)
{
	struct convert_options options = *a->conversion->options;
	struct time_range *time = &options.profile.selection.time;
	if (window.from)
		time->from = (struct time_bound){ TIME_ABSOLUTE, window.from };
	if (window.to != UINT64_MAX)
		time->to = (struct time_bound){ TIME_ABSOLUTE, window.to };

	CLEANUP(conversion_deinit)
	struct conversion part = { .options = &options, .is_part = true };
	profile_init(&part.profile);
	struct input *input = vector_at(&part.inputs, 0);
	TRY(input_open_listed(input, listed));
	mode_t mode = output_mode_within(a->mode, &input->status);
	CLEANUP(sqlite3_close_at) sqlite3 *staged = sqlite_open_scratch();
	part.file.fd = -1;
	TRY(sqlite_fill_scratch(&part, staged));
	if (part.profile.traces.count == 1) // its host or labels are not selected
		return NULL;
	a->mode = mode;
	note_read(a, &part.profile);
	// A piece opens with the counters' last totals, whose times are those of the piece before.
	AUTO_FREE char *clamp = mem_printf("UPDATE traces SET recording_start = %jd"
					   " WHERE recording_start < %jd",
					   (intmax_t)start, (intmax_t)start);
	TRY(sqlite_scratch_error(sqlite_run(staged, clamp)));
	return error_prefix(merge_if_new(a, &part, staged), "cannot append to %s", a->name);
}

static struct error *load_held(struct appending *a, const char *recording, stretch_list *held)
{
	held->count = 0;
	TRY(error_prefix(held_stretches_load(a->db, recording, held), "%s", a->name));
	a->passed_over |= held->count > 0;
	return NULL;
}

static struct error *add_missing(struct appending *a, const struct listed_input *listed,
				 const stretch_list *held, struct time_window times)
{
	AUTO_FREE stretch_list missing = { 0 };
	held_stretches_subtract(held, times, &missing);
	vector_for_each(window, &missing)
		TRY(add_stretch(a, listed, times.from, *window));
	return NULL;
}

static bool is_being_written(struct appending *a, const char *path)
{
	bool locked = file_is_locked(path);
	if (locked)
		conversion_note(a->conversion,
				"%s is still being written, and is left for the next append", path);
	a->passed_over |= locked;
	return locked;
}

static struct error *add_file(struct appending *a, const struct listed_input *listed)
{
	if (is_being_written(a, listed->name))
		return NULL;
	CLEANUP(file_outline_deinit) struct file_outline outline = { 0 };
	AUTO_FREE stretch_list held = { 0 };
	TRY(outline_path(listed->name, &outline));
	TRY(load_held(a, outline.recording, &held));
	return add_missing(a, listed, &held, outline.times);
}

/** Pieces that follow each other with nothing missing between, and so make one trace. */
struct run {
	struct listed_input input;
	struct time_window times;
};

static void run_deinit(struct run *run)
{
	vector_deinit(&run->input.pieces);
}

static struct error *add_run(struct appending *a, struct run *run, const stretch_list *held)
{
	struct error *err =
		run->input.pieces.count ? add_missing(a, &run->input, held, run->times) : NULL;
	run->input.pieces.count = 0;
	return err;
}

/** Whether all is held from a time to the end of a piece. */
static bool is_held_through(const stretch_list *held, uint64_t from,
			    const struct trace_piece *piece)
{
	CLEANUP(file_outline_deinit) struct file_outline outline = { 0 };
	CLEANUP(error_destroy_at) struct error *err = outline_path(piece->path, &outline);
	return !err && outline.times.to >= from &&
	       held_stretches_cover(held, (struct time_window){ from, outline.times.to });
}

/** For a piece that is new. A history may start with any piece, as the first ones are deleted. */
static void note_if_after_gap(struct appending *a, const piece_list *listed,
			      const struct trace_piece *piece, const stretch_list *held,
			      uint64_t start)
{
	bool has_earlier = piece > listed->items || (held->count && held->items->from < start);
	if (!has_earlier ||
	    (piece > listed->items && piece[-1].name.number + 1 == piece->name.number) ||
	    held_stretches_cover(held, (struct time_window){ start, start }))
		return;
	conversion_note(a->conversion, "%s: the piece before it is missing", piece->path);
	a->conversion->damaged = true;
}

static struct error *add_pieces(struct appending *a, const struct listed_input *listed)
{
	CLEANUP(run_deinit) struct run run = { { listed->name } };
	piece_list *pieces = &run.input.pieces;
	AUTO_FREE stretch_list held = { 0 };
	bool is_first = true;
	vector_for_each(piece, &listed->pieces) {
		if (is_being_written(a, piece->path))
			continue;
		CLEANUP(file_outline_deinit) struct file_outline outline = { 0 };
		CLEANUP(error_destroy_at) struct error *err = outline_path(piece->path, &outline);
		if (err) {
			conversion_note(a->conversion, "%s; it is left out", err->message);
			a->conversion->damaged = true;
			continue;
		}
		if (is_first)
			TRY(load_held(a, outline.recording, &held));
		is_first = false;
		if (held_stretches_cover(&held, outline.times)) {
			// Of the held pieces that follow, only a few are opened.
			const struct trace_piece *rest = piece + 1;
			size_t count = vector_last(&listed->pieces) - piece;
			piece += BISECT(rest, count, later,
					is_held_through(&held, outline.times.from, later));
			continue;
		}
		note_if_after_gap(a, &listed->pieces, piece, &held, outline.times.from);
		if (pieces->count && vector_last(pieces)->name.number + 1 != piece->name.number)
			TRY(add_run(a, &run, &held));
		run.times =
			(struct time_window){ pieces->count ? run.times.from : outline.times.from,
					      outline.times.to };
		vector_push(pieces, *piece);
		if (!outline.has_end)
			TRY(add_run(a, &run, &held));
	}
	return add_run(a, &run, &held);
}

static struct error *begin(struct appending *a)
{
	sqlite3_db_config(a->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(a->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(a->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_busy_timeout(a->db, LONGEST_WAIT_MS);
	return sqlite_run(a->db, "PRAGMA cache_size = -32768; BEGIN IMMEDIATE")
		       ?: held_traces_prepare(a->db);
}

static struct error *commit(struct appending *a)
{
	return (a->conversion->options->index ? sqlite_add_indexes(a->db) : NULL)
		       ?: sqlite_run(a->db, "COMMIT");
}

/** Closing the connection undoes a transaction that has failed. */
static struct error *append_to(struct appending *a, const char *path, bool is_new)
{
	CLEANUP(sqlite3_close_at) sqlite3 *db = NULL;
	struct error *err = sqlite_open_file(path, &db);
	a->db = db;
	if (!err && is_new)
		err = sqlite_run(db, "PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY")
			      ?: sqlite_create_schema(db);
	TRY(error_prefix(err ?: begin(a), "cannot append to %s", a->name));
	vector_for_each(listed, &a->conversion->listed.all)
		TRY(listed->pieces.count ? add_pieces(a, listed) : add_file(a, listed));
	// What the selection names may be in what was passed over.
	if (!a->passed_over)
		TRY(selection_check(&a->conversion->options->profile.selection, &a->read));
	if (!a->added)
		conversion_note(a->conversion, "nothing new was found for %s", a->name);
	conversion_print_notes(a->conversion);
	return error_prefix(commit(a), "cannot append to %s", a->name);
}

static struct error *check_database(const char *path)
{
	CLEANUP(input_deinit) struct input input = { 0 };
	CLEANUP(error_destroy_at) struct error *err = input_open(&input, path);
	if (err && err->kind == ERR_SYSTEM)
		return TAKE(err);
	if (err || input.kind != INPUT_DATABASE)
		return error_new(ERR_UNSUPPORTED, "cannot append to %s: it is not a database",
				 path);
	CLEANUP(sqlite3_close_at) sqlite3 *db = NULL;
	AUTO_RESULT version = { 0 };
	TRY(error_prefix(stored_open(&input, &db) ?: query_run(db, "PRAGMA user_version", &version),
			 "cannot append to %s", path));
	if (result_int(&version, 0, "user_version") == SCHEMA_VERSION)
		return NULL;
	return error_hint(
		error_new(ERR_UNSUPPORTED, "cannot append to %s: it has an older schema", path),
		"run 'xconv %s -o new.db' once, which keeps all its traces, and append to that",
		path);
}

/** Before the database is locked, for it may be among them, and a reader would wait for ever. */
static struct error *check_inputs(const struct input_list *list, const struct stat *database)
{
	vector_for_each(listed, &list->all) {
		struct stat status;
		bool exists = !stat(listed->name, &status);
		if (!strcmp(listed->name, "-") || (exists && S_ISFIFO(status.st_mode)))
			return error_hint(error_new(ERR_USAGE, "--append cannot read a pipe"),
					  "save the trace as a file first");
		if (exists && status.st_dev == database->st_dev &&
		    status.st_ino == database->st_ino)
			return error_new(ERR_USAGE, "%s is both an input and the output",
					 listed->name);
	}
	return NULL;
}

static struct error *create(struct appending *a)
{
	struct output_file *file = &a->conversion->file;
	TRY(output_file_open(file, a->name, a->mode));
	TRY(append_to(a, file->temporary, true));
	if (!a->added)
		return NULL;
	file->mode &= a->mode;
	sqlite_remove_journals(file->path);
	return output_file_commit(file);
}

/** Of two appends that find no database, one makes it while the other waits on its folder. */
static struct error *create_unless_there(struct appending *a, bool *is_there)
{
	*is_there = !access(a->name, F_OK);
	if (*is_there)
		return NULL;
	AUTO_FREE char *path = mem_strdup(a->name);
	AUTO_CLOSE int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0 || flock(folder, LOCK_EX))
		return error_errno("cannot write %s", a->name);
	*is_there = !access(a->name, F_OK);
	return *is_there ? NULL : create(a);
}

static void appending_deinit(struct appending *a)
{
	string_pool_deinit(&a->noted);
	profile_deinit(&a->read);
}

struct error *append_inputs(struct conversion *c)
{
	CLEANUP(appending_deinit) struct appending a = { c, c->options->output, .mode = 0666 };
	profile_init(&a.read);
	if (c->options->force)
		return error_new(ERR_USAGE, "give either --append or -f, not both");
	struct stat status = { 0 };
	if (!strcmp(a.name, "-") || (!stat(a.name, &status) && !S_ISREG(status.st_mode)))
		return error_new(ERR_USAGE, "--append needs a regular file as its output");
	if (selection_has_times(&c->options->profile.selection))
		return error_hint(error_new(ERR_USAGE, "--append takes no selection of time"),
				  "save that part as a .xtr, and append it");
	TRY(check_inputs(&c->listed, &status));
	// A write past the file size limit is then an error like any other.
	signal(SIGXFSZ, SIG_IGN);
	bool is_there;
	TRY(create_unless_there(&a, &is_there));
	return is_there ? check_database(a.name) ?: append_to(&a, a.name, false) : NULL;
}
