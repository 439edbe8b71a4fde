#include "profile/tables/profile_rows.h"

#include "profile/tables/model_tables.h"
#include "profile/tables/total_rows.h"

struct sample_rows {
	struct row_producer producer;
	struct row_table *table;
};

static void add_sample(struct observer *observer, const struct sample *sample)
{
	ADD_ROW(((struct sample_rows *)observer)->table, value_nonzero(sample->time),
		value_not_negative(sample->cpu), value_int(sample->event_id),
		value_nonzero(sample->thread_id), value_nonzero(sample->comm_id),
		value_int(sample->period), value_int_if(sample->has_ip, sample->ip),
		value_nonzero(sample->stack_id));
}

static void close_sample_rows(struct row_producer *producer, UNUSED const struct profile *profile)
{
	row_table_close(((struct sample_rows *)producer)->table);
}

static void destroy_sample_rows(struct row_producer *producer)
{
	free(producer);
}

struct row_producer *sample_rows_create(struct row_sink *sink)
{
	struct row_table *table = row_sink_open(sink, TABLE_SAMPLES);
	if (!table)
		return NULL;
	struct sample_rows *rows = NEW(struct sample_rows);
	*rows = (struct sample_rows){ { .observer.sample = add_sample,
					.finish = close_sample_rows,
					.destroy = destroy_sample_rows },
				      table };
	return &rows->producer;
}

bool profile_rows_need_names(struct row_sink *sink)
{
	static const enum table_id named[] = {
		TABLE_DSOS,	  TABLE_SYMBOLS,	 TABLE_FRAMES,
		TABLE_STACKS,	  TABLE_FUNCTION_TOTALS, TABLE_SYMBOL_TOTALS,
		TABLE_DSO_TOTALS, TABLE_LINE_TOTALS,	 TABLE_CALL_TREE,
		TABLE_CALLS,	  TABLE_STACK_ENDS,
	};
	bool wanted = false;
	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		wanted |= row_sink_open(sink, named[i]) != NULL;
	return wanted;
}

void profile_rows_write(struct row_sink *sink, const struct profile *profile)
{
	struct total_rows *totals = total_rows_start(sink, profile);
	for (enum table_id id = 0; id < TABLE_COUNT; id++) {
		struct row_table *table = model_has_table(id) ? row_sink_open(sink, id) : NULL;
		if (table)
			model_write_rows(profile, id, table);
		row_table_close(table);
	}
	total_rows_finish(totals);
}
