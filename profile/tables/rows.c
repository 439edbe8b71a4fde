#include "profile/tables/rows.h"

#include "profile/tables/sample_extra_rows.h"
#include "profile/tables/tracepoint_rows.h"
#include "profile/tables/tracepoint_tables.h"

static row_producer_create_fn *const producer_creators[] = {
	sample_rows_create,
	sample_extra_rows_create,
	tracepoint_rows_create,
};

struct rows {
	struct row_sink *sink;
	VECTOR(struct row_producer *) producers;
	VECTOR(struct observer *) observers;
	bool needs_names;
};

struct rows *rows_create(struct row_sink *sink)
{
	struct rows *rows = NEW(struct rows);
	rows->sink = tracepoint_sink_create(sink);
	// Opening a table waits for a pause in the writing, and later there may be none.
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		row_sink_open(sink, id);
	rows->needs_names = profile_rows_need_names(sink);
	for (size_t i = 0; i < ARRAY_SIZE(producer_creators); i++) {
		struct row_producer *producer = producer_creators[i](rows->sink);
		if (!producer)
			continue;
		vector_push(&rows->producers, producer);
		vector_push(&rows->observers, &producer->observer);
		rows->needs_names |= producer->needs_names;
	}
	return rows;
}

void rows_destroy(struct rows *rows)
{
	if (!rows)
		return;
	vector_for_each(producer, &rows->producers)
		(*producer)->destroy(*producer);
	vector_deinit(&rows->producers);
	vector_deinit(&rows->observers);
	tracepoint_sink_destroy(rows->sink);
	free(rows);
}

struct reading_config rows_reading_config(struct rows *rows)
{
	return (struct reading_config){
		.naming = rows->needs_names ? NAME_AT_END : NAME_NOTHING,
		.recipients = { rows->observers.items, rows->observers.count, rows->sink },
		.busy_threads = row_sink_open(rows->sink, TABLE_SAMPLES) != NULL,
		.without_lines = !row_sink_open(rows->sink, TABLE_FRAMES) &&
				 !row_sink_open(rows->sink, TABLE_LINE_TOTALS)
	};
}

void rows_finish(struct rows *rows, const struct profile *profile)
{
	vector_for_each(producer, &rows->producers)
		if ((*producer)->finish)
			(*producer)->finish(*producer, profile);
	profile_rows_write(rows->sink, profile);
}
