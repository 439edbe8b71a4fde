#include "format/xtr/sample_decoder.h"

enum {
	MAX_COUNTER_WORDS = 8192
};

static void forget_segment(struct sample_decoder *d)
{
	vector_for_each(context, &d->contexts)
		vector_deinit(&context->last.counters);
	d->contexts.count = d->lane_times.count = d->stacks.count = 0;
	d->words.count = d->tails.count = d->remembered.size = 0;
	chain_pool_release(TAKE(d->pool));
	d->last_new_word = d->dictionary_size = 0;
}

bool sample_decoder_load(struct sample_decoder *d, const struct block *block)
{
	if (block->starts_segment)
		forget_segment(d);
	buffer_reserve(&d->remembered, 0);
	if (!columns_unpack(&d->columns, block))
		return false;
	d->stack_ids.count = d->next_stack = 0;
	while (d->columns.planes[SAMPLE_STACK].left && d->stack_ids.count < block->count) {
		uint64_t id = columns_get(&d->columns, SAMPLE_STACK);
		vector_push(&d->stack_ids, MIN(id, UINT32_MAX));
	}
	return true;
}

static bool charge(struct sample_decoder *d, size_t size)
{
	d->dictionary_size += size;
	return d->dictionary_size <= MAX_DICTIONARY_SIZE;
}

static bool define_context(struct sample_decoder *d)
{
	struct cursor *c = &d->columns.planes[SAMPLE_DEFINITIONS];
	uint64_t index = cursor_varint(c), chain_end = cursor_varint(c);
	uint64_t flags = cursor_varint(c), lane = cursor_varint(c);
	if (index >= d->events->all.count || chain_end > UINT8_MAX || lane > d->lane_times.count)
		return false;
	if (chain_end == CHAIN_ROOT && flags & CONTEXT_JOINED)
		chain_end = CHAIN_JOINED;
	struct decoded_context context = {
		.event = d->events->all.items[index],
		.layout = head_layout_of(d->events->all.items[index]),
		.chain_end = MIN(chain_end, CHAIN_END_COUNT),
		.flags = flags,
		.last.lane = lane,
	};
	const uint8_t *head = cursor_bytes(c, context.layout.size);
	if (!head || load_u32(head, d->events->big_endian) != RECORD_SAMPLE)
		return false;
	memcpy(context.head, head, context.layout.size);
	if (lane == d->lane_times.count)
		vector_push(&d->lane_times, 0);
	vector_push(&d->contexts, context);
	return charge(d, ENTRY_COST + context.layout.size);
}

static bool get_counters(struct sample_decoder *d, struct context_memory *last)
{
	uint64_t count = columns_get(&d->columns, SAMPLE_SIZE);
	if (count > MAX_COUNTER_WORDS || count > d->columns.planes[SAMPLE_COUNTER].left ||
	    (count > last->counters.count && !charge(d, 8 * (count - last->counters.count))))
		return false;
	for (size_t i = 0; i < count; i++)
		buffer_add_u64(&d->record,
			       columns_get_change(&d->columns, SAMPLE_COUNTER,
						  vector_at(&last->counters, i)),
			       d->events->big_endian);
	return true;
}

static bool get_word(struct sample_decoder *d, uint64_t *word)
{
	uint64_t id = columns_get(&d->columns, SAMPLE_WORD);
	if (!id) {
		*word = columns_get_change(&d->columns, SAMPLE_NEW_WORD, &d->last_new_word);
		vector_push(&d->words, *word);
		return charge(d, 8);
	}
	if (id > d->words.count)
		return false;
	*word = d->words.items[id - 1];
	return true;
}

static bool define_stack(struct sample_decoder *d)
{
	uint64_t base_id = columns_get(&d->columns, SAMPLE_STACK_BASE);
	uint64_t dropped = columns_get(&d->columns, SAMPLE_STACK_SHAPE);
	uint64_t shape = columns_get(&d->columns, SAMPLE_STACK_SHAPE), added = shape >> 1;
	if (base_id > d->stacks.count)
		return false;
	const struct shared_chain *base = base_id ? d->stacks.items[base_id - 1] : NULL;
	size_t base_words = base ? base->size / 8 : 0;
	if (dropped > base_words || added > MAX_CHAIN_WORDS - (base_words - dropped))
		return false;

	size_t kept = 8 * (base_words - dropped), size = 8 * added + kept;
	d->pool = d->pool ?: chain_pool_hold(NEW(struct chain_pool));
	struct shared_chain *stack = arena_alloc(&d->pool->arena, sizeof(*stack) + size);
	if (kept)
		memcpy(stack->bytes + 8 * added, base->bytes + 8 * dropped, kept);
	for (uint64_t word; added; added--) {
		if (!get_word(d, &word))
			return false;
		store_u64(stack->bytes + 8 * (added - 1), word, d->events->big_endian);
	}
	*stack = (struct shared_chain){ d->pool, hash_key_of(stack->bytes, size),
					chain_first_address((struct span){ stack->bytes, size },
							    d->events->big_endian),
					size };
	if (shape & 1 && !get_word(d, &stack->ip))
		return false;
	vector_push(&d->stacks, stack);
	return charge(d, ENTRY_COST + size);
}

/** The place of the stack that the sample so far ahead will have, if it is defined yet. */
static const struct shared_chain *const *coming_stack(const struct sample_decoder *d, size_t ahead)
{
	size_t at = d->next_stack + ahead;
	uint32_t index = at < d->stack_ids.count ? d->stack_ids.items[at] - 1 : UINT32_MAX;
	return index < d->stacks.count ? &d->stacks.items[index] : NULL;
}

/** NULL on failure. */
static const struct shared_chain *get_stack(struct sample_decoder *d)
{
	PREFETCH(coming_stack(d, 16));
	const struct shared_chain *const *soon = coming_stack(d, 8);
	if (soon) {
		PREFETCH(*soon);
		PREFETCH((*soon)->bytes);
	}

	const struct shared_chain *const *stack = coming_stack(d, 0);
	if (!stack && d->next_stack < d->stack_ids.count && !d->stack_ids.items[d->next_stack] &&
	    define_stack(d))
		stack = vector_last(&d->stacks);
	d->next_stack++;
	return stack ? *stack : NULL;
}

static struct span get_bytes(struct sample_decoder *d)
{
	return cursor_span(&d->columns.planes[SAMPLE_BYTES], columns_get(&d->columns, SAMPLE_SIZE),
			   1);
}

static struct span recall(const struct sample_decoder *d, struct decoded_bytes bytes)
{
	return (struct span){ d->remembered.data + bytes.start, bytes.size };
}

/** Empty on failure. */
static struct span get_tail(struct sample_decoder *d)
{
	uint64_t code = columns_get(&d->columns, SAMPLE_TAIL);
	if (code >= TAIL_FIRST_ID)
		return code - TAIL_FIRST_ID < d->tails.count
			       ? recall(d, d->tails.items[code - TAIL_FIRST_ID])
			       : (struct span){ 0 };
	struct span tail = get_bytes(d);
	if (code == TAIL_REMEMBERED) {
		if (tail.size > MAX_REMEMBERED_TAIL || !charge(d, ENTRY_COST + tail.size))
			return (struct span){ 0 };
		vector_push(&d->tails, (struct decoded_bytes){ d->remembered.size, tail.size });
		buffer_add_span(&d->remembered, tail);
	}
	return tail;
}

static bool get_plain(struct sample_decoder *d, struct record *record)
{
	struct span bytes = get_bytes(d);
	if (bytes.size < RECORD_HEADER_SIZE)
		return false;
	record_parse(d->events, bytes.data, bytes.size, record);
	return record->type == RECORD_SAMPLE;
}

/** Starts the record with the context's head, and returns the time. */
static uint64_t get_head(struct sample_decoder *d, struct decoded_context *context)
{
	struct column_reader *columns = &d->columns;
	const struct head_layout *layout = &context->layout;
	bool big_endian = d->events->big_endian;
	d->record.size = 0;
	uint8_t *head =
		memcpy(buffer_reserve(&d->record, MAX_HEAD_SIZE), context->head, MAX_HEAD_SIZE);
	d->record.size = layout->size;

	uint64_t time = NO_TIME;
	if (layout->time) {
		time = columns_get_change(columns, SAMPLE_TIME,
					  &d->lane_times.items[context->last.lane]);
		store_u64(head + layout->time, time, big_endian);
	}
	if (layout->period)
		store_u64(head + layout->period,
			  columns_get_change(columns, SAMPLE_PERIOD, &context->last.period),
			  big_endian);
	if (layout->address)
		store_u64(head + layout->address,
			  columns_get_change(columns, SAMPLE_ADDRESS, &context->last.address),
			  big_endian);
	return record_time_of(time);
}

bool sample_decoder_next(struct sample_decoder *d, bool shares_chains, struct record *record)
{
	uint64_t id = columns_get(&d->columns, SAMPLE_CONTEXT);
	if (unlikely(!id))
		return get_plain(d, record);
	if (unlikely(id > d->contexts.count) && (id > d->contexts.count + 1 || !define_context(d)))
		return false;
	struct decoded_context *context = &d->contexts.items[id - 1];
	bool big_endian = d->events->big_endian, beside = context->flags & CONTEXT_CHAIN_BESIDE;
	uint64_t time = get_head(d, context);
	if (event_samples(context->event, PERF_SAMPLE_READ) && !get_counters(d, &context->last))
		return false;

	const struct shared_chain *stack = get_stack(d);
	if (!stack)
		return false;
	struct span chain = { stack->bytes, stack->size };
	bool has_own = !beside && event_samples(context->event, PERF_SAMPLE_CALLCHAIN);
	// With registers, a record's own chain may yet be mended.
	bool shares = shares_chains && (beside || has_own) &&
		      !event_samples(context->event, PERF_SAMPLE_REGS_USER);
	if (has_own) {
		buffer_add_u64(&d->record, shares ? 0 : chain.size / 8, big_endian);
		if (!shares)
			buffer_add_span(&d->record, chain);
	}
	if (context->flags & CONTEXT_HAS_TAIL) {
		struct span tail = get_tail(d);
		if (!tail.size)
			return false;
		buffer_add_span(&d->record, tail);
	}

	uint8_t *bytes = d->record.data;
	if (context->layout.ip)
		store_u64(bytes + context->layout.ip, stack->ip, big_endian);
	store_u16(bytes + 6, load_u16(context->head + 6, big_endian) ^ d->record.size, big_endian);
	*record = (struct record){ .bytes = bytes,
				   .size = d->record.size,
				   .type = RECORD_SAMPLE,
				   .misc = load_u16(context->head + 4, big_endian),
				   .big_endian = big_endian,
				   .time = time,
				   .event = context->event,
				   .chain_end = context->chain_end,
				   .chain = beside || shares ? chain : (struct span){ 0 },
				   .shared = shares ? stack : NULL };
	return true;
}

void sample_decoder_deinit(struct sample_decoder *d)
{
	forget_segment(d);
	vector_deinit(&d->contexts);
	vector_deinit(&d->lane_times);
	vector_deinit(&d->stacks);
	vector_deinit(&d->stack_ids);
	vector_deinit(&d->words);
	vector_deinit(&d->tails);
	buffer_deinit(&d->remembered);
	buffer_deinit(&d->record);
	column_reader_deinit(&d->columns);
}
