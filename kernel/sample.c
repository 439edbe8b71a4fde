#include "kernel/sample.h"

struct read_values read_values_decode(struct cursor *c, uint64_t format)
{
	struct read_values read = { .count = 1, .format = format };
	size_t words = 1 + !!(format & PERF_FORMAT_ID) + !!(format & FORMAT_LOST);
	struct cursor times = *c;
	size_t time_words = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
			    !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (format & PERF_FORMAT_GROUP) {
		read.count = cursor_u64(c);
		cursor_span(c, time_words, 8);
	} else {
		words += time_words;
	}
	struct span values = cursor_span(c, read.count, 8 * words);
	read.values = cursor_of(values.data, values.size, c->big_endian);

	// The times follow the first word, whether that is the count or the one value.
	cursor_u64(&times);
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		read.enabled_ns = cursor_u64(&times);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		read.running_ns = cursor_u64(&times);
	return read;
}

bool read_values_next(struct read_values *read, struct read_value *value)
{
	struct cursor *c = &read->values;
	if (!c->left)
		return false;
	value->value = cursor_u64(c);
	if (!(read->format & PERF_FORMAT_GROUP)) {
		if (read->format & PERF_FORMAT_TOTAL_TIME_ENABLED)
			cursor_u64(c);
		if (read->format & PERF_FORMAT_TOTAL_TIME_RUNNING)
			cursor_u64(c);
	}
	value->id = read->format & PERF_FORMAT_ID ? cursor_u64(c) : 0;
	value->lost = read->format & FORMAT_LOST ? cursor_u64(c) : 0;
	return true;
}

static inline uint64_t word_if(struct cursor *c, uint64_t present)
{
	return present ? cursor_u64(c) : 0;
}

static struct sample_registers decode_registers(struct cursor *c, uint64_t mask)
{
	struct sample_registers registers = { .abi = cursor_u64(c) };
	if (registers.abi)
		registers.values = cursor_span(c, __builtin_popcountll(mask), 8);
	return registers;
}

static struct span decode_stack(struct cursor *c)
{
	struct span stack = cursor_span(c, cursor_u64(c), 1);
	uint64_t valid = word_if(c, stack.size);
	stack.size = MIN(stack.size, valid);
	return stack;
}

static void decode_branches(struct cursor *c, const struct event *event, struct sample_extras *x)
{
	uint64_t count = cursor_u64(c);
	// With no branches the kernel may leave the index out, while perf's own samples have it.
	if (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX && (count || c->left))
		x->branch_hw_index = cursor_u64(c);
	x->branches = cursor_span(c, count, 24);
	if ((event->leader ?: event)->has_branch_counters)
		x->branch_counters = cursor_span(c, count, 8);
}

static bool decode_extras(struct cursor c, const struct event *event, struct sample_extras *x)
{
	static const struct sample_extras none;
	uint64_t type = event->attr.sample_type;
	*x = none;
	if (type & PERF_SAMPLE_RAW)
		x->raw = cursor_span(&c, cursor_u32(&c), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		decode_branches(&c, event, x);
	x->user_state.data = c.at;
	if (type & PERF_SAMPLE_REGS_USER)
		x->user_registers = decode_registers(&c, event->attr.sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		x->stack = decode_stack(&c);
	x->user_state.size = c.at - x->user_state.data;
	x->weight = word_if(&c, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
	x->data_source = word_if(&c, type & PERF_SAMPLE_DATA_SRC);
	x->transaction = word_if(&c, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		x->interrupt_registers = decode_registers(&c, event->attr.sample_regs_intr);
	x->physical_address = word_if(&c, type & PERF_SAMPLE_PHYS_ADDR);
	x->cgroup = word_if(&c, type & PERF_SAMPLE_CGROUP);
	x->data_page_size = word_if(&c, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	x->code_page_size = word_if(&c, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		x->aux = cursor_span(&c, cursor_u64(&c), 1);
	return !c.overrun;
}

/** Works on a copy, so that the caller's cursor can stay in registers. */
static struct cursor skip_read_values(struct cursor c, uint64_t read_format)
{
	read_values_decode(&c, read_format);
	return c;
}

bool sample_decode(const struct record *record, struct sample_fields *f)
{
	const struct event *event = record->event;
	if (unlikely(!event))
		return false;
	uint64_t type = event->attr.sample_type;
	struct cursor c = cursor_of(record->bytes + RECORD_HEADER_SIZE,
				    record->size - RECORD_HEADER_SIZE, record->big_endian);
	f->id = word_if(&c, type & PERF_SAMPLE_IDENTIFIER);
	f->ip = word_if(&c, type & PERF_SAMPLE_IP);
	f->pid = f->tid = f->cpu = NO_ID;
	if (type & PERF_SAMPLE_TID) {
		f->pid = cursor_u32(&c);
		f->tid = cursor_u32(&c);
	}
	word_if(&c, type & PERF_SAMPLE_TIME);
	f->address = word_if(&c, type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		f->id = cursor_u64(&c);
	f->stream_id = word_if(&c, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		f->cpu = cursor_u32(&c);
		cursor_u32(&c);
	}
	f->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&c) : event->attr.period;

	f->read.data = c.at;
	if (unlikely(type & PERF_SAMPLE_READ))
		c = skip_read_values(c, event->attr.read_format);
	f->read.size = c.at - f->read.data;

	f->chain_field = c.at;
	f->chain = cursor_span(&c, word_if(&c, type & PERF_SAMPLE_CALLCHAIN), 8);
	return type & SAMPLE_EXTRAS ? decode_extras(c, event, &f->extras) : !c.overrun;
}
