#include "analyze/database.h"

#include "analyze/used_tables.h"
#include "format/input_list.h"
#include "profile/select/piece_window.h"
#include "profile/tables/inputs.h"
#include "profile/tables/rows.h"
#include "profile/tables/sqlite_sink.h"
#include "profile/tables/stored.h"

/** Takes the input over, unless it lacks its totals, which loading works out. */
static struct error *open_in_place(struct database *database, struct input *input,
				   struct notes *notes)
{
	CLEANUP(sqlite3_close_at) sqlite3 *db = NULL;
	TRY(stored_open(input, &db));
	if (!stored_has_totals(db))
		return NULL;
	database->db = TAKE(db);
	database->stored = *input;
	*input = (struct input){ 0 };
	return notes_add_stored_caveats(notes, database->db);
}

/** Inputs on their way into the scratch database. */
struct loading {
	const struct database_config *config;
	struct used_tables used;
	struct profile profile;
	struct input_list listed;
	struct input input; // the next
};

static void loading_deinit(struct loading *loading)
{
	input_deinit(&loading->input);
	input_list_deinit(&loading->listed);
	profile_deinit(&loading->profile);
	used_tables_deinit(&loading->used);
}

static bool is_used(void *used, const struct table *table)
{
	return used_tables_has(used, table->name);
}

static struct error *read_inputs(struct loading *loading, struct row_sink *sink)
{
	const struct database_config *config = loading->config;
	CLEANUP(rows_destroy_at) struct rows *rows = rows_create(sink);
	struct reading_config reading = rows_reading_config(rows);
	reading.options = config->options;
	reading.progress = progress_show;
	for (size_t i = 0; i < loading->listed.all.count; i++) {
		if (i)
			TRY(input_open_listed(&loading->input, &loading->listed.all.items[i]));
		TRY(profile_read(&loading->profile, &loading->input, &reading));
	}
	TRY(selection_check(&config->options->selection, &loading->profile));
	selection_note_times(&config->options->selection, &loading->profile);
	selection_note_cgroups(&config->options->selection, &loading->profile);
	rows_finish(rows, &loading->profile);
	return NULL;
}

static struct error *load(struct database *database, struct loading *loading)
{
	sqlite3 *db = database->db = sqlite_open_scratch();
	TRY(sqlite_create_schema(db));
	TRY(used_tables_add(&loading->used, db, loading->config->sql));
	loading->used.in_schema[TABLE_EVENTS] = true;

	struct row_sink *sink = sqlite_sink_create(db, is_used, &loading->used);
	struct error *err = read_inputs(loading, sink);
	err = error_first(err, sqlite_scratch_error(sqlite_sink_finish(sink)));
	progress_clear();
	TRY(err);
	notes_add_caveats(loading->config->notes, &loading->profile);
	return NULL;
}

struct error *database_open(struct database *database, const struct database_config *config)
{
	CLEANUP(loading_deinit) struct loading loading = { .config = config };
	profile_init(&loading.profile);
	TRY(input_list_init(&loading.listed, config->paths, config->path_count));
	piece_window_apply(&loading.listed, &config->options->selection.time);
	TRY(input_open_listed(&loading.input, loading.listed.all.items));
	const char *name = loading.input.name;
	if (loading.listed.all.count == 1 && loading.input.kind == INPUT_DATABASE &&
	    profile_options_take_everything(config->options))
		TRY(error_prefix(open_in_place(database, &loading.input, config->notes), "%s",
				 name));
	return database->db ? NULL : load(database, &loading);
}

void database_deinit(struct database *database)
{
	sqlite3_close(database->db);
	input_deinit(&database->stored);
}
