/**
 * @file
 * Reads a stored database's tasks and code into a profile: import_profile().
 */
#include "profile/tables/import.h"

/** The row being read, whose columns are taken in turn. */
struct row_reader {
	struct import *import;
	struct profile *profile;
	sqlite3_stmt *row;
	int column;
};

static int64_t take_int(struct row_reader *r)
{
	return sqlite3_column_int64(r->row, r->column++);
}

static bool next_is_null(const struct row_reader *r)
{
	return sqlite3_column_type(r->row, r->column) == SQLITE_NULL;
}

static int32_t take_number(struct row_reader *r)
{
	return import_number(r->row, r->column++);
}

static uint32_t take_id(struct row_reader *r, enum table_id table)
{
	return import_id(r->import, table, r->row, r->column++);
}

static const char *take_text(struct row_reader *r)
{
	struct value value = query_value(r->row, r->column++, &r->import->scratch);
	return string_pool_intern(&r->profile->strings, value_as_text(value));
}

static const char *take_name(struct row_reader *r)
{
	return take_text(r) ?: profile_text(r->profile, "");
}

/** Gives the new row's id. */
#define ADD(table, row) (vector_push(&(table), row), (table).count - 1)

/* Each of these adds one row and returns its id, or 0 if it belongs to nothing. */

static uint32_t add_trace(struct row_reader *r)
{
	struct trace_row row = { .path = take_name(r), .first_event_id = r->profile->events.count };
	row.hostname = take_text(r);
	row.arch = take_text(r);
	row.kernel = take_text(r);
	row.command = take_text(r);
	row.recorder = take_text(r);
	row.damage = take_text(r);
	row.cpu_count = take_int(r);
	row.started_at_ns = take_int(r) * NS_PER_MS;
	row.wall_offset_ns = take_int(r);
	row.first_time = take_int(r);
	row.last_time = take_int(r);
	row.origin = take_int(r);
	const struct time_range *range = &r->import->options->selection.time;
	vector_push(&r->import->wanted_times,
		    (struct time_span){ time_bound_resolve(range->from, row.origin, 0),
					time_bound_resolve(range->to, row.origin, UINT64_MAX) });
	return ADD(r->profile->traces, row);
}

static uint32_t add_event(struct row_reader *r)
{
	struct event_row row = { .trace_id = take_id(r, TABLE_TRACES) };
	bool leads = take_int(r);
	row.leader_id = take_id(r, TABLE_EVENTS) ?: leads ? r->profile->events.count : 0;
	row.name = take_name(r);
	row.unit = take_name(r);
	row.group_name = take_text(r);
	row.derived = next_is_null(r);
	row.type = take_int(r);
	row.config = take_int(r);
	row.frequency = take_int(r);
	row.in_nanoseconds = !strcmp(row.unit, "nanoseconds");
	return row.trace_id ? ADD(r->profile->events, row) : 0;
}

static uint32_t add_process(struct row_reader *r)
{
	struct process_row row = { .trace_id = take_id(r, TABLE_TRACES) };
	row.parent_id = take_id(r, TABLE_PROCESSES);
	row.pid = take_number(r);
	row.name = take_text(r);
	row.start_time = take_int(r);
	row.end_time = take_int(r);
	return row.trace_id ? ADD(r->profile->tasks.processes, row) : 0;
}

static uint32_t add_thread(struct row_reader *r)
{
	struct thread_row row = { .process_id = take_id(r, TABLE_PROCESSES) };
	row.pid = take_number(r);
	row.tid = take_number(r);
	row.name = take_text(r);
	row.start_time = take_int(r);
	row.end_time = take_int(r);
	return row.process_id ? ADD(r->profile->tasks.threads, row) : 0;
}

static uint32_t add_comm(struct row_reader *r)
{
	struct comm_row row = { .thread_id = take_id(r, TABLE_THREADS) };
	row.comm = take_name(r);
	row.time = take_int(r);
	row.exec = take_int(r);
	return row.thread_id ? ADD(r->profile->tasks.comms, row) : 0;
}

static uint32_t add_dso(struct row_reader *r)
{
	struct dso_row row = { .path = take_name(r) };
	row.name = take_name(r);
	row.build_id = build_id_from_hex(take_text(r));
	row.kind = !strcmp(row.path, JIT_PATH) ? BINARY_JIT : BINARY_FILE;
	const char *names = take_name(r);
	for (enum name_quality quality = 0; quality < NAME_QUALITY_COUNT; quality++)
		if (!strcmp(names, name_quality_text(quality) ?: ""))
			row.quality = quality;

	// Namesakes within one database were told apart by something that it does not hold.
	struct hash_key key = file_identity_key(
		&(struct file_identity){ .path = row.path, .build_id = row.build_id });
	int64_t namesakes_before = take_int(r);
	if (namesakes_before)
		key = hash_key_with(key, namesakes_before);
	uint32_t *id = hash_map_slot(&r->profile->dso_ids, key.wide, key.narrow);
	if (!*id)
		*id = ADD(r->profile->dsos, row);
	struct dso_row *dso = &r->profile->dsos.items[*id];
	dso->quality = MAX(dso->quality, row.quality);
	dso->debug_error = dso->debug_error ?: take_text(r);
	return *id;
}

static uint32_t add_map(struct row_reader *r)
{
	struct map_row row = { .process_id = take_id(r, TABLE_PROCESSES) };
	row.dso_id = take_id(r, TABLE_DSOS);
	row.mapping.start = take_int(r);
	row.mapping.end = row.mapping.start + take_int(r);
	row.mapping.file_offset = take_int(r);
	row.mapping.time = take_int(r);
	return ADD(r->profile->tasks.maps, row);
}

static uint32_t add_symbol(struct row_reader *r)
{
	struct symbol_row row = { .dso_id = take_id(r, TABLE_DSOS) };
	row.name = take_name(r);
	row.linkage_name = take_text(r);
	row.has_address = !next_is_null(r);
	row.address = take_int(r);
	row.size = take_int(r);
	return profile_add_symbol(r->profile, &row);
}

static uint32_t add_frame(struct row_reader *r)
{
	struct frame_row row = { .dso_id = take_id(r, TABLE_DSOS) };
	row.is_truncated = next_is_null(r);
	row.address = take_int(r);
	row.symbol_id = take_id(r, TABLE_SYMBOLS);
	row.file = take_text(r);
	row.line = take_int(r);
	row.inlined = take_int(r);
	return row.inlined && r->import->options->no_inline ? 0 : ADD(r->profile->frames, row);
}

static uint32_t add_stack_end(struct row_reader *r)
{
	struct stack_end_row row = { .trace_id = take_id(r, TABLE_TRACES) };
	row.dso_id = take_id(r, TABLE_DSOS);
	row.samples = take_int(r);
	const char *reason = take_name(r);
	while (row.reason < CHAIN_END_COUNT && strcmp(chain_end_name(row.reason), reason) != 0)
		row.reason++;
	return row.trace_id ? ADD(r->profile->stack_ends, row) : 0;
}

static uint32_t add_loss(struct row_reader *r)
{
	struct loss_row row = { .trace_id = take_id(r, TABLE_TRACES) };
	row.cpu = take_number(r);
	row.time = take_int(r);
	row.count = take_int(r);
	return row.trace_id ? ADD(r->profile->losses, row) : 0;
}

static uint32_t add_record_count(struct row_reader *r)
{
	struct record_count_row row = { .trace_id = take_id(r, TABLE_TRACES) };
	const char *type = take_name(r);
	row.type = strtoul(type, NULL, 10);
	for (uint32_t known = 0; known <= UINT8_MAX; known++)
		if (!strcmp(record_type_name(known) ?: "", type))
			row.type = known;
	row.count = take_int(r);
	return row.trace_id ? ADD(r->profile->record_counts, row) : 0;
}

static const struct table_reader {
	enum table_id table;
	uint32_t (*add)(struct row_reader *r);
	const char *columns;
	bool only_if_used;	     // no other table depends on it
	const char *optional_column; // read last, and as NULL from a database that lacks it
} readers[] = {
	{ TABLE_TRACES, add_trace,
	  "path, hostname, arch, kernel, command, recorder, damage, cpu_count,"
	  " strftime('%s', started_at) * 1000 + substr(strftime('%f', started_at), 4),"
	  " wall_offset, first_time, last_time, origin" },
	{ TABLE_EVENTS, add_event,
	  "trace_id, leader_id = id, leader_id, name, unit, group_name, type, config, frequency" },
	{ TABLE_PROCESSES, add_process, "trace_id, parent_id, pid, name, start_time, end_time" },
	{ TABLE_THREADS, add_thread, "process_id, pid, tid, name, start_time, end_time" },
	{ TABLE_COMMS, add_comm, "thread_id, comm, time, exec" },
	{ TABLE_DSOS, add_dso,
	  "path, name, build_id, names, row_number() OVER (PARTITION BY path, build_id ORDER BY id) - 1",
	  .optional_column = "debug_error" },
	{ TABLE_MAPS, add_map, "process_id, dso_id, start, size, file_offset, time", true },
	{ TABLE_SYMBOLS, add_symbol, "dso_id, name, linkage_name, address, size" },
	{ TABLE_FRAMES, add_frame, "dso_id, address, symbol_id, file, line, inlined" },
	{ TABLE_STACK_ENDS, add_stack_end, "trace_id, dso_id, samples, reason", true },
	{ TABLE_LOSSES, add_loss, "trace_id, cpu, time, count" },
	{ TABLE_RECORD_COUNTS, add_record_count, "trace_id, type, count" },
};

static struct error *read_table(struct import *import, const struct table_reader *reader)
{
	const char *table = schema_tables[reader->table].name, *last = reader->optional_column;
	if (!last || sqlite3_table_column_metadata(import->db, "main", table, last, NULL, NULL,
						   NULL, NULL, NULL))
		last = "NULL";
	AUTO_FREE char *sql =
		mem_printf("SELECT id, %s, %s FROM %s ORDER BY id", reader->columns, last, table);
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(import->db, sql, &row));
	struct error *err = NULL;
	while (query_step(row, &err)) {
		struct row_reader r = { import, import->profile, row };
		int64_t stored_id = take_int(&r);
		uint32_t id = reader->add(&r);
		id_map_add(&import->ids[reader->table], stored_id, id);
	}
	return err;
}

struct stored_stack {
	int64_t parent;	   // its stored id
	uint32_t frame_id; // 0 if the frame was left out
	uint32_t stack_id;
	bool is_placed;
};

/**
 * Puts each node under its nearest ancestor that is kept. One that is left out, as an inlined frame
 * is under --no-inline, stands for that ancestor.
 */
static struct error *place_stacks(struct import *import, struct stored_stack *nodes, size_t count)
{
	const id_map *places = &import->ids[TABLE_STACKS];
	AUTO_VECTOR(size_t) path = { 0 };
	for (size_t start = 1; start < count; start++) {
		size_t at = start;
		for (; at && !nodes[at].is_placed; at = id_map_get(places, nodes[at].parent)) {
			if (path.count == count)
				return error_new(ERR_CORRUPT, "a stack is its own caller");
			vector_push(&path, at);
		}
		struct stack_row *rows = import->profile->stacks.items;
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

static struct error *read_stacks(struct import *import)
{
	AUTO_STATEMENT *row = NULL;
	TRY(query_prepare(import->db, "SELECT id, parent_id, frame_id FROM stacks ORDER BY id",
			  &row));
	// Until all are placed, the map leads to the stored nodes.
	id_map *ids = &import->ids[TABLE_STACKS];
	AUTO_VECTOR(struct stored_stack) nodes = { 0 };
	vector_at(&nodes, 0);
	struct error *err = NULL;
	while (query_step(row, &err)) {
		struct stored_stack node = { sqlite3_column_int64(row, 1),
					     import_id(import, TABLE_FRAMES, row, 2) };
		if (node.frame_id)
			node.stack_id = ADD(import->profile->stacks, (struct stack_row){ 0 });
		id_map_add(ids, sqlite3_column_int64(row, 0), ADD(nodes, node));
	}
	TRY(err ?: place_stacks(import, nodes.items, nodes.count));
	vector_for_each(pair, ids)
		pair->imported = nodes.items[pair->imported].stack_id;
	return NULL;
}

struct error *import_profile(struct import *import)
{
	import->first_trace_id = import->profile->traces.count;
	uint32_t first_event_id = import->profile->events.count;
	for (const struct table_reader *r = readers; r < readers + ARRAY_SIZE(readers); r++)
		if (!r->only_if_used || import->used->in_schema[r->table])
			TRY(read_table(import, r));
	profile_label_events(import->profile, first_event_id, &import->options->selection);
	return read_stacks(import);
}

void import_deinit(struct import *import)
{
	sqlite3_close(import->db);
	input_deinit(&import->input);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		vector_deinit(&import->ids[i]);
	vector_deinit(&import->wanted_times);
	buffer_deinit(&import->scratch);
}
