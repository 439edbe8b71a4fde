#include "profile/tables/inputs.h"

#include "format/open.h"
#include "profile/model/namesakes.h"
#include "profile/tables/import.h"

static struct error *read_database(struct profile *profile, const struct input *input,
				   const struct reading_config *config)
{
	CLEANUP(sqlite3_close_at) sqlite3 *db = NULL;
	TRY(stored_open(input, &db));
	return profile_import(profile, db, input->name, config);
}

struct error *profile_read(struct profile *profile, struct input *input,
			   const struct reading_config *config)
{
	if (input->kind == INPUT_DATABASE) {
		struct error *err =
			error_prefix(read_database(profile, input, config), "%s", input->name);
		input_deinit(input);
		TRY(err);
	} else {
		CLEANUP(trace_destroy_at) struct trace *trace = NULL;
		TRY(trace_from_input(input, &trace));
		if (host_filter_takes_trace(&config->options->selection.traces, trace))
			profile_read_trace(profile, trace, config);
	}
	namesakes_label(profile);
	return NULL;
}
