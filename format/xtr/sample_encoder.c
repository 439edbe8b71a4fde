#include "format/xtr/sample_encoder.h"

enum {
	LIKELY_NEW_WORDS = 6
};

static const struct head_layout *head_of(struct sample_encoder *e, const struct event *event)
{
	struct head_layout *head = vector_at(&e->heads, event->index);
	if (unlikely(!head->size))
		*head = head_layout_of(event);
	return head;
}

/** Samples of one CPU, or failing that of one thread, are evenly spaced in time. */
static uint32_t lane_of(struct sample_encoder *e, const struct sample_fields *fields)
{
	uint32_t *id =
		hash_map_slot(&e->lane_ids, fields->cpu, fields->cpu == NO_ID ? fields->tid : 0);
	if (!*id) {
		vector_push(&e->lane_times, 0);
		*id = e->lane_times.count;
	}
	return *id - 1;
}

static struct context_memory *put_context(struct sample_encoder *e, const struct record *record,
					  const struct sample_fields *fields,
					  const struct head_layout *layout, unsigned flags)
{
	uint8_t head[MAX_HEAD_SIZE];
	bool big_endian = record->big_endian;
	for (unsigned at = 0; at < layout->size; at += 8) {
		bool varies = at && (at == layout->ip || at == layout->time ||
				     at == layout->address || at == layout->period);
		uint64_t word = varies ? 0 : load_u64(record->bytes + at, false);
		// The size follows from the rest, and this leaves zero in its place.
		if (!at)
			word ^= (uint64_t)(big_endian ? __builtin_bswap16(record->size)
						      : (uint16_t)record->size)
				<< 48;
		store_u64(head + at, word, false);
	}
	struct hash_key key = hash_key_of(head, layout->size);
	key.wide ^= (uint64_t)record->event->index << 32 | record->chain_end << 8 | flags;
	uint32_t *id = hash_map_slot(&e->context_ids, key.wide, key.narrow);
	if (unlikely(!*id)) {
		uint32_t lane = lane_of(e, fields);
		vector_push(&e->contexts, (struct context_memory){ .lane = lane });
		*id = e->contexts.count;
		struct buffer *out = &e->columns.planes[SAMPLE_DEFINITIONS];
		buffer_add_varint(out, record->event->index);
		bool joined = record->chain_end == CHAIN_JOINED;
		buffer_add_varint(out, joined ? CHAIN_ROOT : record->chain_end);
		buffer_add_varint(out, flags | (joined ? CONTEXT_JOINED : 0));
		buffer_add_varint(out, lane);
		buffer_add(out, head, layout->size);
		e->dictionary_size += ENTRY_COST + layout->size;
	}
	columns_put(&e->columns, SAMPLE_CONTEXT, *id);
	return &e->contexts.items[*id - 1];
}

static void put_counters(struct sample_encoder *e, struct context_memory *context, struct span read,
			 bool big_endian)
{
	size_t count = read.size / 8;
	columns_put(&e->columns, SAMPLE_SIZE, count);
	if (count > context->counters.count)
		e->dictionary_size += 8 * (count - context->counters.count);
	for (size_t i = 0; i < count; i++)
		columns_put_change(&e->columns, SAMPLE_COUNTER,
				   load_u64(read.data + 8 * i, big_endian),
				   vector_at(&context->counters, i));
}

static void put_word(struct sample_encoder *e, uint64_t word)
{
	uint32_t *id = hash_map_slot(&e->word_ids, word, 0);
	columns_put(&e->columns, SAMPLE_WORD, *id);
	if (*id)
		return;
	*id = e->word_ids.count;
	columns_put_change(&e->columns, SAMPLE_NEW_WORD, word, &e->last_new_word);
	e->dictionary_size += 8;
}

/** Codes a chain as the outer part of an earlier stack and some more words. */
static void define_stack(struct sample_encoder *e, uint64_t ip, struct span chain, bool big_endian)
{
	size_t length = chain.size / 8;
	const uint8_t *end = length ? chain.data + chain.size : NULL;
	vector_reserve(&e->prefixes, length + 1);
	struct hash_key *prefixes = e->prefixes.items;
	prefixes[0] = (struct hash_key){ 1, 1 };
	for (size_t i = 1; i <= length; i++)
		prefixes[i] = hash_key_with(prefixes[i - 1], load_u64(end - 8 * i, big_endian));

	for (size_t i = length - MIN(length, LIKELY_NEW_WORDS); i <= length; i++)
		hash_map_prefetch(&e->prefix_owners, prefixes[i].wide, prefixes[i].narrow);

	vector_push(&e->stack_lengths, length);
	size_t shared = length;
	uint32_t base = 0;
	for (; shared; shared--) {
		uint32_t *owner = hash_map_slot(&e->prefix_owners, prefixes[shared].wide,
						prefixes[shared].narrow);
		base = *owner;
		if (base)
			break;
		*owner = e->stack_lengths.count;
	}
	columns_put(&e->columns, SAMPLE_STACK_BASE, base);
	columns_put(&e->columns, SAMPLE_STACK_SHAPE,
		    base ? e->stack_lengths.items[base - 1] - shared : 0);
	bool odd_ip = ip != chain_first_address(chain, big_endian);
	columns_put(&e->columns, SAMPLE_STACK_SHAPE, (length - shared) << 1 | odd_ip);
	for (size_t i = shared + 1; i <= length; i++)
		put_word(e, load_u64(end - 8 * i, big_endian));
	if (odd_ip)
		put_word(e, ip);
	e->dictionary_size += ENTRY_COST + chain.size;
}

void sample_encoder_flush(struct sample_encoder *e)
{
	struct span chain = { e->waiting_chains.data };
	for (size_t i = 0; i < e->waiting_count; i++, chain.data += chain.size) {
		const struct waiting_stack *stack = &e->waiting[i];
		chain.size = stack->size;
		uint32_t *id = hash_map_slot(&e->stack_ids, stack->key.wide, stack->key.narrow);
		columns_put(&e->columns, SAMPLE_STACK, *id);
		if (*id)
			continue;
		*id = e->stack_ids.count;
		define_stack(e, stack->ip, chain, e->big_endian);
	}
	e->waiting_count = e->waiting_chains.size = 0;
}

static void put_stack(struct sample_encoder *e, const struct decoded_record *sample)
{
	struct hash_key key = sample->stack_key;
	struct span chain = sample_best_chain(&sample->record, &sample->fields);
	hash_map_prefetch(&e->stack_ids, key.wide, key.narrow);
	e->big_endian = sample->record.big_endian;
	e->waiting[e->waiting_count++] =
		(struct waiting_stack){ key, sample->fields.ip, chain.size };
	buffer_reserve(&e->waiting_chains, 0);
	buffer_add_span(&e->waiting_chains, chain);
	if (e->waiting_count == ARRAY_SIZE(e->waiting))
		sample_encoder_flush(e);
}

static void put_bytes(struct sample_encoder *e, struct span bytes)
{
	columns_put(&e->columns, SAMPLE_SIZE, bytes.size);
	buffer_add_span(&e->columns.planes[SAMPLE_BYTES], bytes);
}

static void put_tail(struct sample_encoder *e, struct span tail)
{
	if (tail.size > MAX_REMEMBERED_TAIL) {
		columns_put(&e->columns, SAMPLE_TAIL, TAIL_PASSING);
		put_bytes(e, tail);
		return;
	}
	struct hash_key key = hash_key_of(tail.data, tail.size);
	uint32_t *id = hash_map_slot(&e->tail_ids, key.wide, key.narrow);
	columns_put(&e->columns, SAMPLE_TAIL, *id ? TAIL_FIRST_ID + *id - 1 : TAIL_REMEMBERED);
	if (*id)
		return;
	*id = e->tail_ids.count;
	put_bytes(e, tail);
	e->dictionary_size += ENTRY_COST + tail.size;
}

void sample_encoder_add(struct sample_encoder *e, const struct decoded_record *sample)
{
	const struct record *record = &sample->record;
	const struct sample_fields *fields = &sample->fields;
	if (unlikely(!sample->is_whole_sample || fields->chain.size > 8 * MAX_CHAIN_WORDS)) {
		columns_put(&e->columns, SAMPLE_CONTEXT, 0);
		put_bytes(e, (struct span){ record->bytes, record->size });
		return;
	}
	const struct head_layout *head = head_of(e, record->event);
	bool big_endian = record->big_endian, beside = record->chain.data;
	bool inside = !beside && event_samples(record->event, PERF_SAMPLE_CALLCHAIN);
	struct span tail = { fields->chain_field + (inside ? 8 + fields->chain.size : 0) };
	tail.size = record->bytes + record->size - tail.data;

	unsigned flags = (beside ? CONTEXT_CHAIN_BESIDE : 0) | (tail.size ? CONTEXT_HAS_TAIL : 0);
	struct context_memory *context = put_context(e, record, fields, head, flags);
	if (head->time)
		columns_put_change(&e->columns, SAMPLE_TIME,
				   load_u64(record->bytes + head->time, big_endian),
				   &e->lane_times.items[context->lane]);
	if (head->period)
		columns_put_change(&e->columns, SAMPLE_PERIOD, fields->period, &context->period);
	if (head->address)
		columns_put_change(&e->columns, SAMPLE_ADDRESS, fields->address, &context->address);
	if (event_samples(record->event, PERF_SAMPLE_READ))
		put_counters(e, context, fields->read, big_endian);
	put_stack(e, sample);
	if (tail.size)
		put_tail(e, tail);
}

void sample_encoder_end_segment(struct sample_encoder *e)
{
	struct hash_map *maps[] = { &e->context_ids,   &e->lane_ids, &e->stack_ids,
				    &e->prefix_owners, &e->word_ids, &e->tail_ids };
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		hash_map_deinit(maps[i]);
	vector_for_each(context, &e->contexts)
		vector_deinit(&context->counters);
	vector_deinit(&e->contexts);
	vector_deinit(&e->lane_times);
	vector_deinit(&e->stack_lengths);
	e->last_new_word = 0;
	e->dictionary_size = 0;
	columns_end_segment(&e->columns);
}

void sample_encoder_deinit(struct sample_encoder *e)
{
	sample_encoder_end_segment(e);
	vector_deinit(&e->heads);
	buffer_deinit(&e->waiting_chains);
	vector_deinit(&e->prefixes);
	column_writer_deinit(&e->columns);
}
