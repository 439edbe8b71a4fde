#include "profile/tables/sample_extra_rows.h"

#include "base/json.h"
#include "kernel/sample_words.h"
#include "profile/select/reading.h"

#define WEIGHT_FIELDS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#define MEMORY_FIELDS                                                                            \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE | WEIGHT_FIELDS | \
	 PERF_SAMPLE_DATA_SRC)
#define REGISTER_FIELDS (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR)
#define DETAIL_FIELDS                                                                \
	(PERF_SAMPLE_CGROUP | PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_TRANSACTION | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_STACK_USER)

struct extra_rows {
	struct row_producer producer;
	struct row_table *read_values, *branches, *memory_accesses, *registers, *stack_registers,
		*details, *payloads;
	uint64_t wanted_fields; // sample_type bits

	struct reading *reading; // or NULL
	struct register_names register_names;
	struct buffer text; // scratch
};

/** A record, whose layout may be that of a group's leader and not of the sample's own event. */
struct sampled {
	const struct sample *sample;
	const struct attr *attr;
	const struct sample_extras *extras;
	struct value id;
};

static struct value value_if_sampled(const struct sampled *s, uint64_t field, uint64_t value)
{
	return value_int_if(s->attr->sample_type & field, value);
}

static struct value value_words(const struct words *words)
{
	return value_text(*words->text ? words->text : NULL);
}

static void add_counter(struct extra_rows *rows, const struct sampled *s)
{
	const struct sample *sample = s->sample;
	uint64_t format = s->attr->read_format;
	struct cursor c = cursor_of(sample->fields->read.data, sample->fields->read.size,
				    sample->record->big_endian);
	struct read_values all = read_values_decode(&c, format);
	ADD_ROW(rows->read_values, value_int(reading_derivation(rows->reading)->trace_id),
		value_nonzero(sample->time), value_not_negative(sample->cpu),
		value_nonzero(sample->thread_id), s->id, value_int(sample->event_id),
		value_int(sample->counter->value),
		value_int_if(format & PERF_FORMAT_TOTAL_TIME_ENABLED, all.enabled_ns),
		value_int_if(format & PERF_FORMAT_TOTAL_TIME_RUNNING, all.running_ns),
		value_int_if(format & FORMAT_LOST, sample->counter->lost));
}

static struct value stack_at(struct extra_rows *rows, const struct sampled *s, uint64_t address)
{
	return value_nonzero(rows->reading && address
				     ? reading_stack_at(rows->reading, s->sample->thread, address)
				     : 0);
}

static void add_branches(struct extra_rows *rows, const struct sampled *s)
{
	bool big_endian = s->sample->record->big_endian;
	struct span counters = s->extras->branch_counters;
	for (size_t i = 0; i < s->extras->branches.size / BRANCH_SIZE; i++) {
		struct branch b =
			branch_decode(s->extras->branches.data + i * BRANCH_SIZE, big_endian);
		// Apart, because each may number a new stack and initialisers have no set order.
		struct value from = stack_at(rows, s, b.from);
		struct value to = stack_at(rows, s, b.to);
		ADD_ROW(rows->branches, s->id, value_int(i), value_int(b.from), value_int(b.to),
			from, to, value_int_if(b.mispredicted || b.predicted, b.mispredicted),
			value_nonzero(b.cycles), value_text(b.type), value_int(b.in_transaction),
			value_int(b.aborted), value_text(b.speculation), value_text(b.privilege),
			counters.size ? value_int(load_u64(counters.data + 8 * i, big_endian))
				      : value_null());
	}
}

static const struct mapping *mapping_at(struct extra_rows *rows, const struct thread *thread,
					uint64_t address)
{
	if (!rows->reading || !address)
		return NULL;
	return (thread ? address_space_find(&thread->process->space, address) : NULL)
		       ?: address_space_find(tasks_kernel(reading_derivation(rows->reading)->tasks),
					     address);
}

static void add_memory_access(struct extra_rows *rows, const struct sampled *s)
{
	const struct sample_extras *x = s->extras;
	uint64_t address = s->sample->fields->address;
	const struct mapping *mapping = mapping_at(rows, s->sample->thread, address);
	const char *path = mapping ? profile_text(reading_derivation(rows->reading)->profile,
						  mapping->binary->file.path)
				   : NULL;
	bool has_three_weights = s->attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
	struct data_source source;
	data_source_decode(x->data_source, &source);
	ADD_ROW(rows->memory_accesses, s->id, value_nonzero(address), value_text(path),
		mapping ? value_int(mapping->start) : value_null(),
		value_nonzero(x->physical_address), value_nonzero(x->data_page_size),
		value_if_sampled(s, WEIGHT_FIELDS,
				 has_three_weights ? (uint32_t)x->weight : x->weight),
		value_int_if(has_three_weights, (uint16_t)(x->weight >> 32)),
		value_int_if(has_three_weights, x->weight >> 48),
		value_if_sampled(s, PERF_SAMPLE_DATA_SRC, x->data_source),
		value_words(&source.operation), value_words(&source.level),
		value_not_negative(source.hit), value_text(source.hops), value_words(&source.snoop),
		value_words(&source.tlb), value_not_negative(source.locked),
		value_words(&source.blocked));
}

static void add_registers(struct extra_rows *rows, const struct sampled *s, const char *context,
			  uint64_t mask, struct span values)
{
	struct cursor c = cursor_of(values.data, values.size, s->sample->record->big_endian);
	for (; c.left; mask &= mask - 1)
		ADD_ROW(rows->registers, s->id, value_text(context),
			value_text(rows->register_names.of[__builtin_ctzll(mask)]),
			value_int(cursor_u64(&c)));
}

static void add_stack_registers(struct extra_rows *rows, const struct sampled *s)
{
	struct span values = s->extras->user_registers.values;
	struct cursor c = cursor_of(values.data, values.size, s->sample->record->big_endian);
	struct buffer *text = &rows->text;
	text->size = 0;
	struct json j = { text };
	json_begin_object(&j, NULL);
	for (uint64_t mask = s->attr->sample_regs_user; c.left; mask &= mask - 1)
		json_hex(&j, rows->register_names.of[__builtin_ctzll(mask)], cursor_u64(&c));
	json_end(&j);
	ADD_ROW(rows->stack_registers, s->id, value_text(buffer_text(text)));
}

static bool has_branch_index(const struct attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
}

static void add_details(struct extra_rows *rows, const struct sampled *s)
{
	const struct sample_extras *x = s->extras;
	const char *cgroup = rows->reading ? reading_cgroup_path(rows->reading, x->cgroup) : NULL;
	struct words transaction = transaction_words(x->transaction);
	ADD_ROW(rows->details, s->id, value_if_sampled(s, PERF_SAMPLE_CGROUP, x->cgroup),
		value_text(cgroup), value_nonzero(x->code_page_size),
		value_if_sampled(s, PERF_SAMPLE_TRANSACTION, x->transaction),
		value_words(&transaction),
		value_int_if(x->transaction, x->transaction >> PERF_TXN_ABORT_SHIFT),
		has_branch_index(s->attr) ? value_not_negative(x->branch_hw_index) : value_null(),
		value_if_sampled(s, PERF_SAMPLE_STREAM_ID, s->sample->fields->stream_id),
		value_if_sampled(s, PERF_SAMPLE_STACK_USER, x->stack.size));
}

static void take_sample(struct observer *observer, const struct sample *sample)
{
	static const struct sample_extras no_extras;
	struct extra_rows *rows = (struct extra_rows *)observer;
	if (!sample->record)
		return;
	const struct attr *attr = &sample->record->event->attr;
	const struct sample_extras *x =
		attr->sample_type & SAMPLE_EXTRAS ? &sample->fields->extras : &no_extras;
	struct sampled s = { sample, attr, x, value_nonzero(sample->id) };
	if (sample->counter)
		add_counter(rows, &s);
	if (rows->branches)
		add_branches(rows, &s);
	if (rows->memory_accesses && attr->sample_type & MEMORY_FIELDS)
		add_memory_access(rows, &s);
	bool has_stack = attr->sample_type & PERF_SAMPLE_STACK_USER;
	if (rows->stack_registers && has_stack && x->user_registers.values.size)
		add_stack_registers(rows, &s);
	if (rows->registers) {
		if (!has_stack)
			add_registers(rows, &s, "user", attr->sample_regs_user,
				      x->user_registers.values);
		add_registers(rows, &s, "interrupt", attr->sample_regs_intr,
			      x->interrupt_registers.values);
	}
	if (rows->details && (attr->sample_type & DETAIL_FIELDS || has_branch_index(attr)))
		add_details(rows, &s);
	if (x->aux.size)
		ADD_ROW(rows->payloads, s.id, value_text("aux"), value_blob(x->aux));
}

void sample_extra_rows_describe(struct row_producer *producer, const struct trace_info *info)
{
	register_names_init(&((struct extra_rows *)producer)->register_names, info->arch);
}

static bool begin(struct observer *observer, struct reading *reading, const struct trace *trace)
{
	struct extra_rows *rows = (struct extra_rows *)observer;
	if (!trace)
		return false;
	rows->reading = reading;
	sample_extra_rows_describe(&rows->producer, &trace->info);
	vector_for_each(event, &trace->info.events.all)
		if (event_samples(*event, rows->wanted_fields))
			return true;
	return false;
}

static void destroy(struct row_producer *producer)
{
	struct extra_rows *rows = (struct extra_rows *)producer;
	buffer_deinit(&rows->text);
	free(rows);
}

static struct row_table *open_for(struct extra_rows *rows, struct row_sink *sink, enum table_id id,
				  uint64_t fields)
{
	struct row_table *table = row_sink_open(sink, id);
	rows->wanted_fields |= table ? fields : 0;
	return table;
}

struct row_producer *sample_extra_rows_create(struct row_sink *sink)
{
	AUTO_FREE struct extra_rows *rows = NEW(struct extra_rows);
	rows->read_values = open_for(rows, sink, TABLE_READ_VALUES, PERF_SAMPLE_READ);
	rows->branches = open_for(rows, sink, TABLE_BRANCHES, PERF_SAMPLE_BRANCH_STACK);
	rows->memory_accesses = open_for(rows, sink, TABLE_MEMORY_ACCESSES, MEMORY_FIELDS);
	rows->registers = open_for(rows, sink, TABLE_REGISTERS, REGISTER_FIELDS);
	rows->stack_registers = open_for(rows, sink, TABLE_STACK_REGISTERS, PERF_SAMPLE_STACK_USER);
	rows->details = open_for(rows, sink, TABLE_SAMPLE_DETAILS,
				 DETAIL_FIELDS | PERF_SAMPLE_BRANCH_STACK);
	rows->payloads = open_for(rows, sink, TABLE_SAMPLE_PAYLOADS, PERF_SAMPLE_AUX);
	rows->producer = (struct row_producer){
		{ .begin = begin, .sample = take_sample },
		.needs_names = rows->branches != NULL,
		.destroy = destroy,
	};
	return rows->wanted_fields ? &TAKE(rows)->producer : NULL;
}
