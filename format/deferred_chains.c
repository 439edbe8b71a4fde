#include "format/deferred_chains.h"

#include "kernel/sample.h"

/** In the queue, the record's bytes follow this, and then its `chain`. Each is padded to 8. */
struct held_record {
	struct record record;
	bool waits;
	uint64_t cookie; // of the part that it waits for, or of the part that it is
};

struct deferred_chains {
	struct record_source source;
	struct record_source *inner;
	bool inner_ended;
	struct buffer queue;
	size_t head;		   // where the oldest record is in the queue
	uint32_t dropped_words;	   // from the queue's front so far; it may wrap
	struct hash_map positions; // of the user parts in the queue, by cookie
	struct buffer chain;
};

/* A position counts words since the first record, and so survives the moving of the queue. */
#define POSITION_FLAG (UINT32_C(1) << 31)

static uint32_t position_of(const struct deferred_chains *d, size_t offset)
{
	return (d->dropped_words + offset / 8) | POSITION_FLAG;
}

static size_t offset_of(const struct deferred_chains *d, uint32_t position)
{
	return 8 * (size_t)((position - d->dropped_words) & ~POSITION_FLAG);
}

/** Returns false unless the sample's chain ends in the marker and a cookie. */
static bool split_chain(const struct record *record, struct span *first_part, uint64_t *cookie)
{
	struct sample_fields fields;
	if (record->type != RECORD_SAMPLE || record->chain.size ||
	    !sample_decode(record, &fields) || fields.chain.size < 16)
		return false;
	*first_part = (struct span){ fields.chain.data, fields.chain.size - 16 };
	const uint8_t *tail = first_part->data + first_part->size;
	*cookie = load_u64(tail + 8, record->big_endian);
	return load_u64(tail, record->big_endian) == CONTEXT_USER_DEFERRED;
}

static bool decode_user_part(const struct record *record, struct span *words, uint64_t *cookie)
{
	if (record->type != RECORD_CALLCHAIN_DEFERRED)
		return false;
	struct cursor c = record_body(record);
	*cookie = cursor_u64(&c);
	*words = cursor_span(&c, cursor_u64(&c), 8);
	return !c.overrun;
}

static void add_padded(struct buffer *queue, const void *data, size_t size)
{
	buffer_add(queue, data, size);
	buffer_add_repeated(queue, 0, -size % 8);
}

static void hold(struct deferred_chains *d, struct held_record *held)
{
	if (d->head > d->queue.size / 2) {
		d->queue.size -= d->head;
		memmove(d->queue.data, d->queue.data + d->head, d->queue.size);
		d->dropped_words += d->head / 8;
		d->head = 0;
	}
	struct span words;
	if (decode_user_part(&held->record, &words, &held->cookie))
		hash_map_set(&d->positions, held->cookie, 0, position_of(d, d->queue.size));
	add_padded(&d->queue, held, sizeof(*held));
	add_padded(&d->queue, held->record.bytes, held->record.size);
	add_padded(&d->queue, held->record.chain.data, held->record.chain.size);
}

/** Returns where the next one starts. */
static size_t fetch(const struct deferred_chains *d, size_t offset, struct held_record *held)
{
	memcpy(held, d->queue.data + offset, sizeof(*held));
	offset += ALIGN_UP(sizeof(*held), 8);
	held->record.bytes = d->queue.data + offset;
	offset += ALIGN_UP((size_t)held->record.size, 8);
	held->record.chain.data = held->record.chain.size ? d->queue.data + offset : NULL;
	return offset + ALIGN_UP(held->record.chain.size, 8);
}

static void join(struct deferred_chains *d, struct record *sample)
{
	struct span first_part = { 0 }, user_part = { 0 };
	uint64_t cookie = 0;
	split_chain(sample, &first_part, &cookie);
	uint32_t position = hash_map_get(&d->positions, cookie, 0);
	if (position) {
		struct held_record held;
		fetch(d, offset_of(d, position), &held);
		decode_user_part(&held.record, &user_part, &cookie);
	}
	d->chain.size = 0;
	buffer_add_span(&d->chain, first_part);
	if (!first_part.size || load_u64(d->chain.data + d->chain.size - 8, sample->big_endian) !=
					(uint64_t)PERF_CONTEXT_USER)
		buffer_add_u64(&d->chain, PERF_CONTEXT_USER, sample->big_endian);
	buffer_add_span(&d->chain, user_part);
	sample->chain = buffer_span(&d->chain);
}

/** Gives the oldest record, unless it can still wait for something. */
static bool release(struct deferred_chains *d, struct record *record)
{
	struct held_record held;
	size_t end = fetch(d, d->head, &held);
	uint32_t position = hash_map_get(&d->positions, held.cookie, 0);
	if (held.waits && !position && !d->inner_ended &&
	    d->queue.size - d->head < MAX_DEFERRED_BYTES)
		return false;
	*record = held.record;
	if (held.waits)
		join(d, record);
	else if (position == position_of(d, d->head))
		hash_map_remove(&d->positions, held.cookie, 0);
	d->head = end;
	return true;
}

static bool next(struct record_source *source, struct record *record)
{
	struct deferred_chains *d = CONTAINER_OF(source, struct deferred_chains, source);
	for (;;) {
		bool is_empty = d->head == d->queue.size;
		if (!is_empty && release(d, record))
			return true;
		if (d->inner_ended)
			return false;
		d->inner_ended = !d->inner->next(d->inner, record);
		if (d->inner_ended)
			continue;
		struct held_record held = { .record = *record };
		struct span first_part;
		held.waits = split_chain(record, &first_part, &held.cookie);
		if (is_empty && !held.waits)
			return true;
		hold(d, &held);
	}
}

static void destroy(struct record_source *source)
{
	struct deferred_chains *d = CONTAINER_OF(source, struct deferred_chains, source);
	d->inner->destroy(d->inner);
	buffer_deinit(&d->queue);
	hash_map_deinit(&d->positions);
	buffer_deinit(&d->chain);
	free(d);
}

void deferred_chains_attach(struct trace *trace)
{
	uint64_t flags = 0;
	vector_for_each(event, &trace->info.events.all)
		flags |= (*event)->attr.flags;
	if (!(flags & ATTR_DEFER_CALLCHAIN))
		return;
	struct deferred_chains *d = NEW(struct deferred_chains);
	d->source = (struct record_source){ .next = next, .destroy = destroy };
	d->inner = trace->source;
	trace->source = &d->source;
}
