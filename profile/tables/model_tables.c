#include "profile/tables/model_tables.h"

#include <stdio.h>
#include <time.h>

#include "base/text.h"

/** How a member holds its column. Unless said otherwise, 0 is NULL where the column may be that. */
struct field {
	enum field_kind {
		FIELD_TEXT_POINTER,
		FIELD_BOOL,
		FIELD_UINT32,
		FIELD_INT32, // what is negative is NULL
		FIELD_INT64,
		FIELD_WORDS, // a uint32_t or an enum, which has a name or else is spelled as a
			     // number
		FIELD_COMPUTED,
	} kind;
	size_t offset;
	enum {
		NULL_IF_ZERO,
		NULL_NEVER,
		NULL_IF_FLAG,
		NULL_UNLESS_FLAG,
	} null;
	size_t flag_offset;
	const char *(*name_of)(uint32_t number);
	struct value (*get)(const void *row, struct buffer *scratch);
	void (*set)(void *row, struct value value); // or NULL if it follows from the others
};

#define MEMBER(member) \
	_Generic(((ROW_TYPE *)0)->member, const char *: FIELD_TEXT_POINTER, bool: FIELD_BOOL, \
		 uint32_t: FIELD_UINT32, int32_t: FIELD_INT32, uint64_t: FIELD_INT64, int64_t: FIELD_INT64), \
	offsetof(ROW_TYPE, member)
// clang-format off
#define PLAIN(member) { MEMBER(member) }
#define COUNT(member) { MEMBER(member), NULL_NEVER }
#define IF(member, flag) { MEMBER(member), NULL_UNLESS_FLAG, offsetof(ROW_TYPE, flag) }
#define UNLESS(member, flag) { MEMBER(member), NULL_IF_FLAG, offsetof(ROW_TYPE, flag) }
#define WORDS(member, function) { FIELD_WORDS, offsetof(ROW_TYPE, member), .name_of = (function) }
#define COMPUTED(getter, setter) { FIELD_COMPUTED, .get = (getter), .set = (setter) }
// clang-format on

static struct value get_started_at(const void *row, struct buffer *scratch)
{
	uint64_t ns = ((const struct trace_row *)row)->started_at_ns;
	text_add_wall_time(scratch, ns);
	return value_text(ns ? buffer_text(scratch) : NULL);
}

static void set_started_at(void *row, struct value value)
{
	struct tm utc = { 0 };
	const char *rest = strptime(value_as_text(value) ?: "", "%FT%T.", &utc);
	if (rest)
		((struct trace_row *)row)->started_at_ns =
			(uint64_t)timegm(&utc) * NS_PER_S + strtoull(rest, NULL, 10) * NS_PER_MS;
}

static struct value get_complete(const void *row, UNUSED struct buffer *scratch)
{
	return value_int(!((const struct trace_row *)row)->damage);
}

static struct value get_thread_name(const void *row, struct buffer *scratch)
{
	const struct thread_row *thread = row;
	if (!thread->name)
		buffer_printf(scratch, ":%d", thread->tid);
	return value_text(thread->name ?: buffer_text(scratch));
}

static void set_thread_name(void *row, struct value value)
{
	((struct thread_row *)row)->name = value_as_text(value);
}

static struct value get_build_id(const void *row, struct buffer *scratch)
{
	const struct build_id *id = &((const struct dso_row *)row)->build_id;
	buffer_add_hex_bytes(scratch, id->bytes, id->size);
	return value_text(id->size ? buffer_text(scratch) : NULL);
}

static void set_build_id(void *row, struct value value)
{
	((struct dso_row *)row)->build_id = build_id_from_hex(value_as_text(value));
}

static struct value get_map_size(const void *row, UNUSED struct buffer *scratch)
{
	const struct mapping *mapping = &((const struct map_row *)row)->mapping;
	return value_int(mapping->end - mapping->start);
}

static void set_map_size(void *row, struct value value)
{
	struct mapping *mapping = &((struct map_row *)row)->mapping;
	mapping->end = mapping->start + value_as_int(value);
}

static struct value get_truncated(const void *row, UNUSED struct buffer *scratch)
{
	return value_int(chain_is_truncated(((const struct stack_end_row *)row)->reason));
}

static const char *event_kind_name(uint32_t kind)
{
	static const char *const names[EVENT_KIND_COUNT] = {
		[EVENT_SAMPLED] = "sampled",
		[EVENT_WAITS] = "waits",
		[EVENT_CALLS] = "calls",
		[EVENT_HELPER] = "helper",
	};
	return kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

static const char *binary_kind_name(uint32_t kind)
{
	static const char *const names[] = {
		[BINARY_FILE] = "file",		  [BINARY_VDSO] = "vdso",
		[BINARY_KERNEL] = "kernel",	  [BINARY_MODULE] = "module",
		[BINARY_KSYMBOL] = "kernel code", [BINARY_JIT] = "jit",
		[BINARY_ANONYMOUS] = "anonymous", [BINARY_RUNTIME] = "runtime",
	};
	return kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

static const char *quality_name(uint32_t quality)
{
	return name_quality_text(quality);
}

static const char *end_name(uint32_t end)
{
	return chain_end_name(end);
}

#define ROW_TYPE struct trace_row
static const struct field traces[] = {
	[COLUMN_TRACES_PATH] = PLAIN(path),
	[COLUMN_TRACES_HOSTNAME] = PLAIN(hostname),
	[COLUMN_TRACES_ARCH] = PLAIN(arch),
	[COLUMN_TRACES_KERNEL] = PLAIN(kernel),
	[COLUMN_TRACES_COMMAND] = PLAIN(command),
	[COLUMN_TRACES_STARTED_AT] = COMPUTED(get_started_at, set_started_at),
	[COLUMN_TRACES_COMPLETE] = COMPUTED(get_complete, NULL),
	[COLUMN_TRACES_DAMAGE] = PLAIN(damage),
	[COLUMN_TRACES_RECORDER] = PLAIN(recorder),
	[COLUMN_TRACES_CPU_COUNT] = PLAIN(cpu_count),
	[COLUMN_TRACES_FIRST_TIME] = PLAIN(first_time),
	[COLUMN_TRACES_LAST_TIME] = PLAIN(last_time),
	[COLUMN_TRACES_WALL_OFFSET] = PLAIN(wall_offset_ns),
	[COLUMN_TRACES_ORIGIN] = PLAIN(origin),
	[COLUMN_TRACES_GAPS] = COUNT(gaps),
	[COLUMN_TRACES_LATE_RECORDS] = COUNT(late_records),
	[COLUMN_TRACES_BLIND_TIME] = COUNT(blind_ns),
	[COLUMN_TRACES_RECORDING_START] = PLAIN(start_time),
	[COLUMN_TRACES_RECORDING_END] = PLAIN(end_time),
	[COLUMN_TRACES_SAMPLER] = PLAIN(sampler),
	[COLUMN_TRACES_SAVED_BY] = PLAIN(saved_by),
	[COLUMN_TRACES_RECORDING] = PLAIN(recording),
};
#undef ROW_TYPE

#define ROW_TYPE struct label_row
static const struct field labels[] = {
	[COLUMN_LABELS_TRACE_ID] = PLAIN(trace_id),
	[COLUMN_LABELS_KEY] = PLAIN(key),
	[COLUMN_LABELS_VALUE] = PLAIN(value),
};
#undef ROW_TYPE

#define ROW_TYPE struct event_row
static const struct field events[] = {
	[COLUMN_EVENTS_TRACE_ID] = PLAIN(trace_id),
	[COLUMN_EVENTS_NAME] = PLAIN(name),
	[COLUMN_EVENTS_UNIT] = PLAIN(unit),
	[COLUMN_EVENTS_TYPE] = UNLESS(type, derived),
	[COLUMN_EVENTS_CONFIG] = UNLESS(config, derived),
	[COLUMN_EVENTS_LEADER_ID] = PLAIN(leader_id),
	[COLUMN_EVENTS_GROUP_NAME] = PLAIN(group_name),
	[COLUMN_EVENTS_SAMPLES] = PLAIN(samples),
	[COLUMN_EVENTS_PERIOD] = PLAIN(period),
	[COLUMN_EVENTS_FREQUENCY] = PLAIN(frequency),
	[COLUMN_EVENTS_LABEL] = PLAIN(label),
	[COLUMN_EVENTS_KIND] = WORDS(kind, event_kind_name),
	[COLUMN_EVENTS_USER_ONLY] = PLAIN(user_only),
};
#undef ROW_TYPE

#define ROW_TYPE struct process_row
static const struct field processes[] = {
	[COLUMN_PROCESSES_TRACE_ID] = PLAIN(trace_id),
	[COLUMN_PROCESSES_PID] = PLAIN(pid),
	[COLUMN_PROCESSES_PARENT_ID] = PLAIN(parent_id),
	[COLUMN_PROCESSES_NAME] = PLAIN(name),
	[COLUMN_PROCESSES_START_TIME] = PLAIN(start_time),
	[COLUMN_PROCESSES_END_TIME] = PLAIN(end_time),
};
#undef ROW_TYPE

#define ROW_TYPE struct thread_row
static const struct field threads[] = {
	[COLUMN_THREADS_PROCESS_ID] = PLAIN(process_id),
	[COLUMN_THREADS_PID] = PLAIN(pid),
	[COLUMN_THREADS_TID] = PLAIN(tid),
	[COLUMN_THREADS_NAME] = COMPUTED(get_thread_name, set_thread_name),
	[COLUMN_THREADS_START_TIME] = PLAIN(start_time),
	[COLUMN_THREADS_END_TIME] = PLAIN(end_time),
	[COLUMN_THREADS_SAMPLES] = PLAIN(samples),
};
#undef ROW_TYPE

#define ROW_TYPE struct comm_row
static const struct field comms[] = {
	[COLUMN_COMMS_THREAD_ID] = PLAIN(thread_id), [COLUMN_COMMS_COMM] = PLAIN(comm),
	[COLUMN_COMMS_TIME] = PLAIN(time),	     [COLUMN_COMMS_EXEC] = PLAIN(exec),
	[COLUMN_COMMS_CGROUP] = PLAIN(cgroup),
};
#undef ROW_TYPE

#define ROW_TYPE struct dso_row
static const struct field dsos[] = {
	[COLUMN_DSOS_PATH] = PLAIN(path),
	[COLUMN_DSOS_NAME] = PLAIN(name),
	[COLUMN_DSOS_BUILD_ID] = COMPUTED(get_build_id, set_build_id),
	[COLUMN_DSOS_NAMES] = WORDS(quality, quality_name),
	[COLUMN_DSOS_DEBUG_ERROR] = PLAIN(debug_error),
	[COLUMN_DSOS_KIND] = WORDS(kind, binary_kind_name),
};
#undef ROW_TYPE

#define ROW_TYPE struct map_row
static const struct field maps[] = {
	[COLUMN_MAPS_PROCESS_ID] = PLAIN(process_id),
	[COLUMN_MAPS_DSO_ID] = PLAIN(dso_id),
	[COLUMN_MAPS_START] = PLAIN(mapping.start),
	[COLUMN_MAPS_SIZE] = COMPUTED(get_map_size, set_map_size),
	[COLUMN_MAPS_FILE_OFFSET] = PLAIN(mapping.file_offset),
	[COLUMN_MAPS_TIME] = PLAIN(mapping.time),
};
#undef ROW_TYPE

#define ROW_TYPE struct symbol_row
static const struct field symbols[] = {
	[COLUMN_SYMBOLS_DSO_ID] = PLAIN(dso_id),
	[COLUMN_SYMBOLS_NAME] = PLAIN(name),
	[COLUMN_SYMBOLS_LINKAGE_NAME] = PLAIN(linkage_name),
	[COLUMN_SYMBOLS_ADDRESS] = IF(address, has_address),
	[COLUMN_SYMBOLS_SIZE] = IF(size, has_address),
	[COLUMN_SYMBOLS_LABEL] = PLAIN(label),
};
#undef ROW_TYPE

#define ROW_TYPE struct frame_row
static const struct field frames[] = {
	[COLUMN_FRAMES_DSO_ID] = PLAIN(dso_id),
	[COLUMN_FRAMES_ADDRESS] = UNLESS(address, is_truncated),
	[COLUMN_FRAMES_SYMBOL_ID] = PLAIN(symbol_id),
	[COLUMN_FRAMES_FILE] = PLAIN(file),
	[COLUMN_FRAMES_LINE] = PLAIN(line),
	[COLUMN_FRAMES_INLINED] = PLAIN(inlined),
	[COLUMN_FRAMES_CODE_OFFSET] = IF(offset, has_offset),
	[COLUMN_FRAMES_IN_KERNEL] = PLAIN(in_kernel),
	[COLUMN_FRAMES_IS_RETURN] = PLAIN(is_return),
};
#undef ROW_TYPE

#define ROW_TYPE struct stack_row
static const struct field stacks[] = {
	[COLUMN_STACKS_PARENT_ID] = PLAIN(parent_id),
	[COLUMN_STACKS_FRAME_ID] = PLAIN(frame_id),
	[COLUMN_STACKS_DEPTH] = PLAIN(depth),
};
#undef ROW_TYPE

#define ROW_TYPE struct stack_total
static const struct field stack_totals[] = {
	[COLUMN_STACK_TOTALS_EVENT_ID] = PLAIN(event_id),
	[COLUMN_STACK_TOTALS_COMM_ID] = PLAIN(comm_id),
	[COLUMN_STACK_TOTALS_STACK_ID] = PLAIN(stack_id),
	[COLUMN_STACK_TOTALS_SAMPLES] = PLAIN(weight.samples),
	[COLUMN_STACK_TOTALS_PERIOD] = PLAIN(weight.period),
	[COLUMN_STACK_TOTALS_STACK_END] = PLAIN(stack_end),
};
#undef ROW_TYPE

#define ROW_TYPE struct cpu_total
static const struct field cpu_totals[] = {
	[COLUMN_CPU_TOTALS_EVENT_ID] = PLAIN(event_id),
	[COLUMN_CPU_TOTALS_CPU] = PLAIN(cpu),
	[COLUMN_CPU_TOTALS_SAMPLES] = PLAIN(weight.samples),
	[COLUMN_CPU_TOTALS_PERIOD] = PLAIN(weight.period),
};
#undef ROW_TYPE

#define ROW_TYPE struct stack_end_row
static const struct field stack_ends[] = {
	[COLUMN_STACK_ENDS_TRACE_ID] = PLAIN(trace_id),
	[COLUMN_STACK_ENDS_REASON] = WORDS(reason, end_name),
	[COLUMN_STACK_ENDS_TRUNCATED] = COMPUTED(get_truncated, NULL),
	[COLUMN_STACK_ENDS_DSO_ID] = PLAIN(dso_id),
	[COLUMN_STACK_ENDS_SAMPLES] = PLAIN(samples),
};
#undef ROW_TYPE

#define ROW_TYPE struct program_time
static const struct field program_times[] = {
	[COLUMN_PROGRAM_TIMES_TRACE_ID] = PLAIN(trace_id),
	[COLUMN_PROGRAM_TIMES_NAME] = PLAIN(name),
	[COLUMN_PROGRAM_TIMES_USED] = PLAIN(used_ns),
	[COLUMN_PROGRAM_TIMES_SAMPLED] = PLAIN(sampled_ns),
	[COLUMN_PROGRAM_TIMES_SHORT_PROCESSES] = PLAIN(short_processes),
};
#undef ROW_TYPE

#define ROW_TYPE struct loss_row
static const struct field losses[] = {
	[COLUMN_LOSSES_TRACE_ID] = PLAIN(trace_id),
	[COLUMN_LOSSES_TIME] = PLAIN(time),
	[COLUMN_LOSSES_CPU] = PLAIN(cpu),
	[COLUMN_LOSSES_COUNT] = PLAIN(count),
};
#undef ROW_TYPE

#define ROW_TYPE struct record_count_row
static const struct field record_counts[] = {
	[COLUMN_RECORD_COUNTS_TRACE_ID] = PLAIN(trace_id),
	[COLUMN_RECORD_COUNTS_TYPE] = WORDS(type, record_type_name),
	[COLUMN_RECORD_COUNTS_COUNT] = PLAIN(count),
};
#undef ROW_TYPE

#define ROW_TYPE struct thread_time
static const struct field thread_times[] = {
	[COLUMN_THREAD_TIMES_THREAD_ID] = PLAIN(thread_id),
	[COLUMN_THREAD_TIMES_RUNNING] = PLAIN(running),
	[COLUMN_THREAD_TIMES_RUNNABLE] = PLAIN(runnable),
	[COLUMN_THREAD_TIMES_BLOCKED] = PLAIN(blocked),
	[COLUMN_THREAD_TIMES_BLOCKS] = PLAIN(blocks),
	[COLUMN_THREAD_TIMES_PREEMPTIONS] = PLAIN(preemptions),
	[COLUMN_THREAD_TIMES_LONGEST_RUNNABLE] = PLAIN(longest_runnable),
};
#undef ROW_TYPE

struct model_table {
	const struct field *fields;
	size_t field_count;
	size_t vector_offset, row_size;
};

#define TABLE(fields, vector)                                                 \
	{                                                                     \
		fields, ARRAY_SIZE(fields), offsetof(struct profile, vector), \
			sizeof(*((struct profile *)0)->vector.items)          \
	}

static const struct model_table tables[TABLE_COUNT] = {
	[TABLE_TRACES] = TABLE(traces, traces),
	[TABLE_LABELS] = TABLE(labels, labels),
	[TABLE_EVENTS] = TABLE(events, events),
	[TABLE_PROCESSES] = TABLE(processes, tasks.processes),
	[TABLE_THREADS] = TABLE(threads, tasks.threads),
	[TABLE_COMMS] = TABLE(comms, tasks.comms),
	[TABLE_DSOS] = TABLE(dsos, dsos),
	[TABLE_MAPS] = TABLE(maps, tasks.maps),
	[TABLE_SYMBOLS] = TABLE(symbols, symbols),
	[TABLE_FRAMES] = TABLE(frames, frames),
	[TABLE_STACKS] = TABLE(stacks, stacks),
	[TABLE_STACK_TOTALS] = TABLE(stack_totals, stack_totals),
	[TABLE_CPU_TOTALS] = TABLE(cpu_totals, cpu_totals),
	[TABLE_STACK_ENDS] = TABLE(stack_ends, stack_ends),
	[TABLE_PROGRAM_TIMES] = TABLE(program_times, program_times),
	[TABLE_LOSSES] = TABLE(losses, losses),
	[TABLE_RECORD_COUNTS] = TABLE(record_counts, record_counts),
	[TABLE_THREAD_TIMES] = TABLE(thread_times, thread_times),
};

typedef VECTOR(char) any_vector;

static any_vector vector_of(const struct profile *profile, enum table_id table)
{
	any_vector vector;
	memcpy(&vector, (const char *)profile + tables[table].vector_offset, sizeof(vector));
	return vector;
}

bool model_has_table(enum table_id table)
{
	assert(!tables[table].fields ||
	       (tables[table].field_count == schema_tables[table].column_count &&
		tables[table].field_count <= MAX_MODEL_COLUMNS));
	return tables[table].fields;
}

static struct value get_words(const struct field *field, const struct column *column,
			      uint32_t number, struct buffer *scratch)
{
	const char *name = field->name_of(number);
	if (name || !column->required)
		return value_text(name);
	buffer_add_decimal(scratch, number);
	return value_text(buffer_text(scratch));
}

static inline struct value get_field(const struct field *field, const struct column *column,
				     const char *row, struct buffer *scratch)
{
	const void *member = row + field->offset;
	int64_t integer;
	switch (field->kind) {
	case FIELD_TEXT_POINTER:
		return value_text(*(const char *const *)member);
	case FIELD_BOOL:
		return value_int(*(const bool *)member);
	case FIELD_INT32:
		return value_int_if(*(const int32_t *)member >= 0 || column->required,
				    *(const int32_t *)member);
	case FIELD_UINT32:
		integer = *(const uint32_t *)member;
		break;
	case FIELD_INT64:
		integer = *(const int64_t *)member;
		break;
	case FIELD_WORDS:
		return get_words(field, column, *(const uint32_t *)member, scratch);
	default:
		return field->get(row, scratch);
	}
	if (field->null == NULL_IF_FLAG || field->null == NULL_UNLESS_FLAG)
		return value_int_if(*(const bool *)(row + field->flag_offset) ==
					    (field->null == NULL_UNLESS_FLAG),
				    integer);
	return value_int_if(integer || column->required || field->null == NULL_NEVER, integer);
}

void model_write_rows(const struct profile *profile, enum table_id table, struct row_table *handle)
{
	const struct model_table *model = &tables[table];
	const struct column *columns = schema_tables[table].columns;
	any_vector rows = vector_of(profile, table);
	struct value values[MAX_MODEL_COLUMNS];
	struct buffer scratches[MAX_MODEL_COLUMNS] = { 0 };
	for (size_t id = 1; id < rows.count; id++) {
		if (unlikely(!profile_has_row(profile, table, id))) {
			handle->skipped++;
			continue;
		}
		for (size_t i = 0; i < model->field_count; i++) {
			scratches[i].size = 0;
			values[i] = get_field(&model->fields[i], &columns[i],
					      rows.items + id * model->row_size, &scratches[i]);
		}
		handle->add(handle, values);
	}
	for (size_t i = 0; i < model->field_count; i++)
		buffer_deinit(&scratches[i]);
}

static uint32_t number_named(const struct field *field, const char *name)
{
	for (uint32_t number = 0; number <= UINT8_MAX; number++)
		if (field->name_of(number) && !strcmp(field->name_of(number), name))
			return number;
	return strtoul(name, NULL, 10);
}

static void set_field(const struct field *field, struct value value, char *row)
{
	void *member = row + field->offset;
	if (field->null == NULL_IF_FLAG || field->null == NULL_UNLESS_FLAG)
		*(bool *)(row + field->flag_offset) =
			(value.kind == VALUE_NULL) == (field->null == NULL_IF_FLAG);
	switch (field->kind) {
	case FIELD_TEXT_POINTER:
		*(const char **)member = value_as_text(value);
		break;
	case FIELD_BOOL:
		*(bool *)member = value_as_int(value);
		break;
	case FIELD_INT32:
		*(int32_t *)member = value.kind == VALUE_INTEGER ? (int32_t)value.integer : NO_ID;
		break;
	case FIELD_UINT32:
		*(uint32_t *)member = value_as_int(value);
		break;
	case FIELD_INT64:
		*(int64_t *)member = value_as_int(value);
		break;
	case FIELD_WORDS:
		*(uint32_t *)member = number_named(field, value_as_text(value) ?: "");
		break;
	default:
		if (field->set)
			field->set(row, value);
	}
}

union model_row model_read_row(struct profile *profile, enum table_id table,
			       const struct value *values)
{
	union model_row row;
	memset(&row, 0, sizeof(row));
	for (size_t i = 0; i < tables[table].field_count; i++) {
		const struct column *column = &schema_tables[table].columns[i];
		struct value value = values[i];
		if (!strcmp(column->type, "TEXT"))
			value = value_text(string_pool_intern(&profile->strings,
							      value_as_text(value)
								      ?: column->required ? ""
											  : NULL));
		set_field(&tables[table].fields[i], value, (char *)&row);
	}
	return row;
}

uint32_t model_append_row(struct profile *profile, enum table_id table, const union model_row *row)
{
	any_vector rows = vector_of(profile, table);
	size_t id = rows.count, size = tables[table].row_size;
	rows.items = vector_zero_extend(rows.items, &rows.count, &rows.capacity, id + 1, size);
	memcpy(rows.items + id * size, row, size);
	memcpy((char *)profile + tables[table].vector_offset, &rows, sizeof(rows));
	return id;
}
