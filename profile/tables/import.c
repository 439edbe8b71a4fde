#include "profile/tables/import.h"

#include "base/text.h"
#include "profile/model/caveats.h"
#include "profile/model/stretches.h"
#include "profile/tables/import_side_rows.h"
#include "profile/tables/model_tables.h"
#include "profile/tables/tracepoint_tables.h"

/** Namesakes within one database were told apart by something that it does not hold. */
static uint32_t add_dso(struct profile *profile, const struct dso_row *row,
			struct hash_map *namesakes)
{
	struct hash_key key = file_identity_key(
		&(struct file_identity){ .path = row->path, .build_id = row->build_id });
	uint32_t before = (*hash_map_slot(namesakes, key.wide, key.narrow))++;
	uint32_t id = profile_add_dso(profile, row, before ? hash_key_with(key, before) : key);
	struct dso_row *dso = &profile->dsos.items[id];
	dso->quality = MAX(dso->quality, row->quality);
	dso->debug_error = dso->debug_error ?: row->debug_error;
	return id;
}

/** Returns the id that the row has in the profile, or 0. What is summed from samples starts again.
 */
static uint32_t add_model_row(struct import *import, enum table_id table,
			      const struct stored_rows *rows, struct hash_map *namesakes)
{
	struct profile *profile = import->profile;
	union model_row row = model_read_row(profile, table, rows->values);
	if (table == TABLE_TRACES && import->taken_traces &&
	    !id_map_get(import->taken_traces, rows->key))
		return 0;
	// A map of no process is the kernel's, which one of a trace that is left out must not
	// become.
	if (table == TABLE_MAPS && !row.map.process_id &&
	    sqlite3_column_type(rows->statement, 1 + COLUMN_MAPS_PROCESS_ID) != SQLITE_NULL)
		return 0;
	if (table == TABLE_DSOS)
		return add_dso(profile, &row.dso, namesakes);
	if (table == TABLE_SYMBOLS)
		return profile_add_symbol(profile, &row.symbol);
	if (table == TABLE_FRAMES && row.frame.inlined && import->config->options->no_inline)
		return 0;
	if (table == TABLE_THREADS)
		row.thread.samples = 0;
	if (table == TABLE_EVENTS && import->config) {
		row.event.samples = row.event.period = 0;
		row.event.in_nanoseconds = !strcmp(row.event.unit, "nanoseconds");
		if (sqlite3_column_int64(rows->statement, 1 + COLUMN_EVENTS_LEADER_ID) == rows->key)
			row.event.leader_id = profile->events.count;
	}
	return model_append_row(profile, table, &row);
}

static struct error *read_model_table(struct import *import, enum table_id table)
{
	AUTO_HASH_MAP namesakes = { 0 };
	AUTO_STORED_ROWS rows = stored_rows_start(import, &schema_tables[table]);
	while (stored_rows_next(&rows, import))
		if (!rows.is_orphan)
			id_map_add(&import->ids[table], rows.key,
				   add_model_row(import, table, &rows, &namesakes));
	return TAKE(rows.err);
}

struct stored_stack {
	int64_t key, parent; // stored ids
	uint32_t frame_id;   // 0 if the frame was left out
	uint32_t stack_id;
	bool is_placed;
};

/**
 * Puts each node under its nearest ancestor that is kept. One that is left out, as an inlined frame
 * is under --no-inline, stands for that ancestor.
 */
static struct error *place_stacks(struct profile *profile, const id_map *places,
				  struct stored_stack *nodes, size_t count)
{
	AUTO_VECTOR(size_t) path = { 0 };
	for (size_t start = 1; start < count; start++) {
		size_t at = start;
		for (; at && !nodes[at].is_placed; at = id_map_get(places, nodes[at].parent)) {
			if (path.count == count)
				return error_new(ERR_CORRUPT, "a stack is its own caller");
			vector_push(&path, at);
		}
		struct stack_row *rows = profile->stacks.items;
		for (uint32_t parent_id = nodes[at].stack_id; path.count;) {
			struct stored_stack *node = &nodes[path.items[--path.count]];
			if (node->frame_id)
				rows[node->stack_id] =
					(struct stack_row){ parent_id, node->frame_id,
							    parent_id ? rows[parent_id].depth + 1
								      : 0 };
			parent_id = node->stack_id = node->stack_id ?: parent_id;
			node->is_placed = true;
		}
	}
	return NULL;
}

/** A parent may come after its child, so they cannot be read one by one as other rows are. */
static struct error *read_stacks(struct import *import)
{
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(import->db, "SELECT id, parent_id, frame_id FROM stacks ORDER BY id",
			  &row));
	__auto_type stacks = &import->profile->stacks;
	AUTO_FREE id_map places = { 0 };
	AUTO_VECTOR(struct stored_stack) nodes = { 0 };
	vector_at(&nodes, 0);
	struct error *err = NULL;
	while (query_step(row, &err)) {
		struct stored_stack node = { sqlite3_column_int64(row, 0),
					     sqlite3_column_int64(row, 1),
					     import_id(import, TABLE_FRAMES, row, 2) };
		if (node.frame_id) {
			node.stack_id = stacks->count;
			vector_at(stacks, node.stack_id);
		}
		id_map_add(&places, node.key, nodes.count);
		vector_push(&nodes, node);
	}
	TRY(err ?: place_stacks(import->profile, &places, nodes.items, nodes.count));
	for (size_t i = 1; i < nodes.count; i++)
		id_map_add(&import->ids[TABLE_STACKS], nodes.items[i].key, nodes.items[i].stack_id);
	return NULL;
}

static struct error *read_tasks_and_code(struct import *import)
{
	static const enum table_id tables[] = { TABLE_TRACES,	 TABLE_LABELS,	     TABLE_EVENTS,
						TABLE_PROCESSES, TABLE_THREADS,	     TABLE_COMMS,
						TABLE_DSOS,	 TABLE_SYMBOLS,	     TABLE_FRAMES,
						TABLE_LOSSES,	 TABLE_RECORD_COUNTS };
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		TRY(read_model_table(import, tables[i]));
	const struct selector *selector = &import->selector;
	if (!selector->sink || import_wants(import, TABLE_MAPS) ||
	    (selector->prunes && import_wants(import, TABLE_DSOS)))
		TRY(read_model_table(import, TABLE_MAPS));
	if (selector->has_time_totals && import_wants(import, TABLE_THREAD_TIMES))
		TRY(read_model_table(import, TABLE_THREAD_TIMES));
	if (selector->has_time_totals)
		TRY(read_model_table(import, TABLE_PROGRAM_TIMES));
	return read_stacks(import);
}

/** Whether its rows stream past, and are neither held nor summed. The samples are read apart. */
static bool is_streamed(const struct table *table)
{
	return table_id_of(table) > TABLE_RECORD_COUNTS && !model_has_table(table_id_of(table));
}

/**
 * A row that goes with a sample tells of no task that its sample does not. Counts are few, and an
 * output that has no place for them must know that there are some.
 */
static bool is_read(const struct import *import, const struct table *table)
{
	return is_streamed(table) &&
	       (import_wants(import, table_id_of(table)) || table_id_of(table) == TABLE_COUNTERS ||
		(import->selector.prunes && table_find_mark(table, MARK_THREAD) >= 0));
}

static struct error *offer_rows(struct import *import, const struct table *table)
{
	AUTO_STORED_ROWS rows = stored_rows_start(import, table);
	while (stored_rows_next(&rows, import))
		stored_rows_offer(&rows, import);
	return TAKE(rows.err);
}

static struct error *read_samples_and_side_rows(struct import *import)
{
	vector_for_each(observer, &import->selector.observers)
		import->shows_tracepoint_rows |= (*observer)->wants_tracepoint_rows;
	CLEANUP(stored_tracepoints_deinit) struct stored_tracepoints tracepoints = { 0 };
	if (import->selector.sink || import->shows_tracepoint_rows)
		TRY(stored_tracepoints_open(&tracepoints, import->db, import->selector.sink));

	CLEANUP(side_rows_deinit) struct side_rows side = { 0 };
	vector_for_each(tp, &tracepoints.all)
		if (tp->handle || import->shows_tracepoint_rows)
			side_rows_add_table(&side, import, &tp->table, tp->handle);
	for (const struct table *table = schema_tables; table < schema_tables + TABLE_COUNT;
	     table++)
		if (is_read(import, table) && table_find_mark(table, MARK_SAMPLE) >= 0)
			side_rows_add_table(&side, import, table, NULL);
	TRY(TAKE(side.err) ?: import_samples(import, &side));
	side_rows_follow(&side, import, INT64_MAX);
	return TAKE(side.err);
}

static struct error *read_rows(struct import *import)
{
	TRY(read_samples_and_side_rows(import));
	for (const struct table *table = schema_tables; table < schema_tables + TABLE_COUNT;
	     table++)
		if (is_read(import, table) && table_find_mark(table, MARK_SAMPLE) < 0)
			TRY(offer_rows(import, table));
	return NULL;
}

static struct error *read_stack_ends(struct import *import)
{
	bool is_known;
	TRY(import_stack_ends(import, &is_known));
	if (is_known)
		return NULL;
	if (selection_takes_everything(import->selector.selection))
		return read_model_table(import, TABLE_STACK_ENDS);
	if (!import_wants(import, TABLE_STACK_ENDS))
		return NULL;
	AUTO_FREE char *note = mem_printf(
		"%s does not say why each stack ends, so a selection has no count of whole stacks: convert its trace again",
		basename(import->name));
	vector_push(&import->profile->notes, profile_text(import->profile, note));
	return NULL;
}

static void import_deinit(struct import *import)
{
	for (size_t i = 0; i < TABLE_COUNT; i++)
		vector_deinit(&import->ids[i]);
}

static int compare_labels(const void *left, const void *right)
{
	const struct label_row *a = left, *b = right;
	return COMPARE(a->trace_id, b->trace_id);
}

/** Which of a database's traces a filter takes. */
struct trace_choice {
	id_map taken;
	size_t taken_count, count;
};

static void trace_choice_deinit(struct trace_choice *choice)
{
	vector_deinit(&choice->taken);
}

static struct error *choose_traces(sqlite3 *db, const struct host_filter *filter,
				   struct trace_choice *choice)
{
	CLEANUP(profile_deinit) struct profile all;
	profile_init(&all);
	CLEANUP(import_deinit) struct import import = { db, .profile = &all };
	TRY(read_model_table(&import, TABLE_TRACES) ?: read_model_table(&import, TABLE_LABELS));
	vector_sort(&all.labels, compare_labels);
	AUTO_STORED_ROWS rows = stored_rows_start(&import, &schema_tables[TABLE_TRACES]);
	while (stored_rows_next(&rows, &import)) {
		bool is_taken = host_filter_takes_row(filter, &all, ++choice->count);
		id_map_add(&choice->taken, rows.key, is_taken);
		choice->taken_count += is_taken;
	}
	TRY(TAKE(rows.err));
	return choice->count ? NULL : error_new(ERR_CORRUPT, "its table 'traces' is empty");
}

struct error *profile_import(struct profile *profile, sqlite3 *db, const char *name,
			     const struct reading_config *config)
{
	CLEANUP(trace_choice_deinit) struct trace_choice choice = { 0 };
	TRY(choose_traces(db, &config->options->selection.traces, &choice));
	if (!choice.taken_count)
		return NULL;
	CLEANUP(import_deinit)
	struct import import = { db,
				 name,
				 profile,
				 config,
				 .first_trace_id = profile->traces.count,
				 .first_event_id = profile->events.count,
				 .taken_traces = &choice.taken };
	const struct selection *selection = &config->options->selection;
	struct selector *selector = &import.selector;
	selector_init(selector, profile, selection,
		      config->options->no_inline || choice.taken_count < choice.count,
		      config->recipients.sink);
	selector->has_time_totals = selection_takes_everything(selection);
	struct error *err = read_tasks_and_code(&import);
	if (!err) {
		stretches_join(profile, import.first_trace_id);
		selection_label_events(selection, profile, import.first_event_id);
		selector_begin(selector, &config->recipients, NULL, NULL);
		err = read_rows(&import);
	}
	selector_end(selector);
	err = err ?: read_stack_ends(&import);
	selector_finish(selector);
	return err;
}

struct error *profile_import_caveats(struct profile *profile, sqlite3 *db)
{
	CLEANUP(import_deinit) struct import import = { db, .profile = profile };
	for (enum table_id table = 0; table < TABLE_COUNT; table++)
		if (caveats_need(table))
			TRY(read_model_table(&import, table));
	return NULL;
}
