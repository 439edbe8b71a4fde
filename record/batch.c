#include "record/batch.h"

#include "resolve/unwind/unwinder.h"

void batch_clear(struct batch *batch)
{
	batch->bytes.size = batch->runs.count = 0;
}

void batch_destroy(struct batch *batch)
{
	if (!batch)
		return;
	buffer_deinit(&batch->bytes);
	vector_deinit(&batch->runs);
	free(batch);
}

/** The few bytes that go with a frame-pointer chain are not worth trimming. */
static bool find_stack(const struct record *record, struct sample_fields *fields)
{
	return record->type == RECORD_SAMPLE && record->event &&
	       event_samples(record->event, PERF_SAMPLE_STACK_USER) &&
	       !event_follows_frame_pointers(record->event) && sample_decode(record, fields);
}

/** Adds a struct long_size if the record needs one, and returns the size for its own header. */
static uint16_t add_long_size(struct buffer *out, size_t size)
{
	if (size > UINT16_MAX)
		buffer_add(out, &(struct long_size){ size }, sizeof(struct long_size));
	return MIN(size, UINT16_MAX);
}

/** Rewrites the field as the kernel would have, had it been asked for just that copy. */
static void replace_stack(struct batch *batch, const struct record *record,
			  const struct sample_extras *extras, struct span stack)
{
	struct buffer *out = &batch->bytes;
	size_t valid = MIN(stack.size, batch->stack_limit ?: SIZE_MAX), padded = ALIGN_UP(valid, 8);
	const uint8_t *size_field = extras->stack.data - sizeof(uint64_t);
	const uint8_t *after = extras->user_state.data + extras->user_state.size;
	size_t size = record->size - (after - extras->stack.data) + (valid ? padded + 8 : 0);
	uint16_t short_size = add_long_size(out, size);

	size_t start = out->size;
	buffer_add(out, record->bytes, size_field - record->bytes);
	buffer_add_u64(out, padded, HOST_BIG_ENDIAN);
	if (valid) {
		buffer_add(out, stack.data, valid);
		buffer_add_repeated(out, 0, padded - valid);
		buffer_add_u64(out, valid, HOST_BIG_ENDIAN);
	}
	buffer_add(out, after, record->bytes + record->size - after);
	store_u16(out->data + start + 6, short_size, HOST_BIG_ENDIAN);
}

/** Puts the bytes from `start` on in a run. */
static void extend_runs(struct batch *batch, size_t start, uint64_t time, bool synthesized)
{
	if (unlikely(!batch->runs.count || time < batch->last_time ||
		     synthesized != vector_last(&batch->runs)->synthesized))
		vector_push(&batch->runs,
			    (struct batch_run){ .start = start, .synthesized = synthesized });
	vector_last(&batch->runs)->end = batch->bytes.size;
	batch->last_time = time;
}

void batch_add(struct batch *batch, const struct record *record, bool synthesized)
{
	size_t start = batch->bytes.size;
	struct sample_fields fields;
	if (find_stack(record, &fields))
		replace_stack(batch, record, &fields.extras, fields.extras.stack);
	else
		buffer_add(&batch->bytes, record->bytes, record->size);
	extend_runs(batch, start, record->time, synthesized);
}

void batch_add_with_stack(struct batch *batch, const struct record *record, struct span stack,
			  bool synthesized)
{
	size_t start = batch->bytes.size;
	struct sample_fields fields;
	if (!sample_decode(record, &fields))
		return;
	// A kernel thread has no registers, and no stack was sent for it.
	replace_stack(batch, record, &fields.extras,
		      fields.extras.user_registers.abi ? stack : (struct span){ 0 });
	extend_runs(batch, start, record->time, synthesized);
}

/** A runtime's message and a stack follow. */
struct notice {
	struct perf_event_header header;
	uint64_t time;
	int32_t tid;
	uint32_t message_size;
};

static void add_notice(struct batch *batch, uint32_t type, struct runtime_reading contents)
{
	size_t start = batch->bytes.size;
	size_t size = sizeof(struct notice) + contents.message.size + contents.stack.size;
	struct notice notice = { { type, .size = add_long_size(&batch->bytes, size) },
				 contents.time,
				 contents.tid,
				 contents.message.size };
	buffer_add(&batch->bytes, &notice, sizeof(notice));
	buffer_add_span(&batch->bytes, contents.message);
	buffer_add_span(&batch->bytes, contents.stack);
	extend_runs(batch, start, contents.time, true);
}

void batch_add_gap(struct batch *batch, uint64_t time)
{
	add_notice(batch, RECORD_GAP, (struct runtime_reading){ .time = time });
}

void batch_add_runtime_reading(struct batch *batch, struct runtime_reading reading)
{
	add_notice(batch, RECORD_RUNTIME_MESSAGE, reading);
}

struct runtime_reading batch_runtime_reading(const struct record *record)
{
	struct notice notice;
	memcpy(&notice, record->bytes, sizeof(notice));
	size_t stack_at = sizeof(notice) + notice.message_size;
	return (struct runtime_reading){ { record->bytes + sizeof(notice), notice.message_size },
					 { record->bytes + stack_at, record->size - stack_at },
					 notice.time,
					 notice.tid };
}

void batch_move(struct batch *to, struct batch *from)
{
	if (!from->runs.count)
		return;
	size_t shift = to->bytes.size;
	buffer_add_span(&to->bytes, buffer_span(&from->bytes));
	vector_for_each(run, &from->runs)
		vector_push(&to->runs, (struct batch_run){ run->start + shift, run->end + shift,
							   run->synthesized });
	to->last_time = from->last_time;
	batch_clear(from);
}

void batch_read_special(const struct batch *batch, struct record *record)
{
	struct sample_fields fields;
	if (record->type >= RECORD_RUNTIME_MESSAGE)
		record->time = load_u64(record->bytes + RECORD_HEADER_SIZE, HOST_BIG_ENDIAN);
	else if (find_stack(record, &fields) && fields.extras.stack.size == batch->stack_limit &&
		 batch->stack_limit < record->event->attr.sample_stack_user)
		record->chain_end = CHAIN_SHORTENED;
}
