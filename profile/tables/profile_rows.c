#include "profile/tables/profile_rows.h"

#include <stdio.h>
#include <time.h>

#include "profile/tables/total_rows.h"

/** Opens `table` if it is wanted, and runs the statement for each `row` of a profile's vector. */
#define FOR_EACH_ROW(table_id, vector)                                                             \
	CLEANUP(row_table_close_at) struct row_table *table = row_sink_open(sink, table_id);       \
	for (__auto_type row = (vector).items + 1; table && row < (vector).items + (vector).count; \
	     row++)

struct sample_rows {
	struct row_producer producer;
	struct row_table *table;
};

static void add_sample(struct observer *observer, const struct sample *sample)
{
	ADD_ROW(((struct sample_rows *)observer)->table, value_nonzero(sample->time),
		value_not_negative(sample->cpu), value_int(sample->event_id),
		value_nonzero(sample->thread_id), value_nonzero(sample->comm_id),
		value_int(sample->period),
		value_int_if(sample->record ? event_samples(sample->record->event, PERF_SAMPLE_IP)
					    : sample->stack_id,
			     sample->ip),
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
		TABLE_DSO_TOTALS, TABLE_LINE_TOTALS,	 TABLE_CALL_TREE
	};
	bool wanted = false;
	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		wanted |= row_sink_open(sink, named[i]) != NULL;
	return wanted;
}

static void write_traces(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_TRACES, profile->traces) {
		char started_at[48];
		struct tm utc;
		gmtime_r(&(time_t){ row->started_at_ns / NS_PER_S }, &utc);
		size_t length = strftime(started_at, sizeof(started_at), "%FT%T", &utc);
		snprintf(started_at + length, sizeof(started_at) - length, ".%03uZ",
			 (unsigned)(row->started_at_ns / NS_PER_MS % 1000));
		ADD_ROW(table, value_text(row->path), value_text(row->hostname),
			value_text(row->arch), value_text(row->kernel), value_text(row->command),
			value_text(row->started_at_ns ? started_at : NULL), value_int(!row->damage),
			value_text(row->damage), value_text(row->recorder),
			value_nonzero(row->cpu_count), value_nonzero(row->first_time),
			value_nonzero(row->last_time), value_nonzero(row->wall_offset_ns),
			value_nonzero(row->origin));
	}
}

static void write_events(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_EVENTS, profile->events)
		ADD_ROW(table, value_int(row->trace_id), value_text(row->name),
			value_text(row->unit), value_int_if(!row->derived, row->type),
			value_int_if(!row->derived, row->config), value_nonzero(row->leader_id),
			value_text(row->group_name), value_int(row->samples),
			value_int(row->period), value_nonzero(row->frequency),
			value_text(row->label));
}

static void write_processes(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_PROCESSES, profile->tasks.processes)
		ADD_ROW(table, value_int(row->trace_id), value_not_negative(row->pid),
			value_nonzero(row->parent_id), value_text(row->name),
			value_nonzero(row->start_time), value_nonzero(row->end_time));
}

static void write_threads(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_THREADS, profile->tasks.threads) {
		char unnamed[16];
		snprintf(unnamed, sizeof(unnamed), ":%d", row->tid);
		ADD_ROW(table, value_int(row->process_id), value_not_negative(row->pid),
			value_int(row->tid), value_text(row->name ?: unnamed),
			value_nonzero(row->start_time), value_nonzero(row->end_time),
			value_int(row->samples));
	}
}

static void write_comms(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_COMMS, profile->tasks.comms)
		ADD_ROW(table, value_int(row->thread_id), value_text(row->comm),
			value_nonzero(row->time), value_int(row->exec));
}

static void write_dsos(struct row_sink *sink, const struct profile *profile)
{
	AUTO_BUFFER hex = { 0 };
	FOR_EACH_ROW(TABLE_DSOS, profile->dsos) {
		hex.size = 0;
		buffer_add_hex_bytes(&hex, row->build_id.bytes, row->build_id.size);
		ADD_ROW(table, value_text(row->path), value_text(row->name),
			value_text(hex.size ? buffer_text(&hex) : NULL),
			value_text(name_quality_text(row->quality)), value_text(row->debug_error));
	}
}

static void write_maps(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_MAPS, profile->tasks.maps)
		ADD_ROW(table, value_nonzero(row->process_id), value_int(row->dso_id),
			value_int(row->mapping.start),
			value_int(row->mapping.end - row->mapping.start),
			value_int(row->mapping.file_offset), value_nonzero(row->mapping.time));
}

static void write_symbols(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_SYMBOLS, profile->symbols)
		ADD_ROW(table, value_nonzero(row->dso_id), value_text(row->name),
			value_text(row->linkage_name), value_int_if(row->has_address, row->address),
			value_int_if(row->has_address, row->size));
}

static void write_frames(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_FRAMES, profile->frames)
		ADD_ROW(table, value_nonzero(row->dso_id),
			value_int_if(!row->is_truncated, row->address),
			value_nonzero(row->symbol_id), value_text(row->file),
			value_nonzero(row->line), value_int(row->inlined),
			value_int_if(row->has_offset, row->offset));
}

static void write_stacks(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_STACKS, profile->stacks)
		ADD_ROW(table, value_nonzero(row->parent_id), value_int(row->frame_id),
			value_int(row->depth));
}

static void write_stack_totals(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_STACK_TOTALS, profile->stack_totals)
		ADD_ROW(table, value_int(row->event_id), value_nonzero(row->comm_id),
			value_nonzero(row->stack_id), value_int(row->weight.samples),
			value_int(row->weight.period));
}

static void write_cpu_totals(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_CPU_TOTALS, profile->cpu_totals)
		ADD_ROW(table, value_int(row->event_id), value_not_negative(row->cpu),
			value_int(row->weight.samples), value_int(row->weight.period));
}

static void write_stack_ends(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_STACK_ENDS, profile->stack_ends)
		ADD_ROW(table, value_int(row->trace_id), value_text(chain_end_name(row->reason)),
			value_int(chain_is_truncated(row->reason)), value_nonzero(row->dso_id),
			value_int(row->samples));
}

static void write_losses(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_LOSSES, profile->losses)
		ADD_ROW(table, value_int(row->trace_id), value_nonzero(row->time),
			value_not_negative(row->cpu), value_int(row->count));
}

static void write_record_counts(struct row_sink *sink, const struct profile *profile)
{
	FOR_EACH_ROW(TABLE_RECORD_COUNTS, profile->record_counts) {
		char number[16];
		snprintf(number, sizeof(number), "%u", row->type);
		ADD_ROW(table, value_int(row->trace_id),
			value_text(record_type_name(row->type) ?: number), value_int(row->count));
	}
}

void profile_rows_write(struct row_sink *sink, const struct profile *profile)
{
	static void (*const writers[])(struct row_sink *, const struct profile *) = {
		write_traces,	  write_events, write_processes,     write_threads,
		write_comms,	  write_dsos,	write_maps,	     write_symbols,
		write_frames,	  write_stacks, write_stack_totals,  write_cpu_totals,
		write_stack_ends, write_losses, write_record_counts,
	};
	struct total_rows *totals = total_rows_start(sink, profile);
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		writers[i](sink, profile);
	total_rows_finish(totals);
}
