#include "format/lbr_stacks.h"

#include "format/perf_data/layout.h"
#include "format/questions.h"
#include "kernel/sample.h"
#include "kernel/sample_words.h"

enum {
	USUAL_LBR_DEPTH = 32 // since Skylake
};

struct lbr_stacks {
	struct record_source source;
	struct record_source *inner;
	uint64_t depth; // the most calls that the CPU holds
	struct buffer chain;
};

static bool records_calls(const struct event *event)
{
	return event_samples(event, PERF_SAMPLE_BRANCH_STACK) &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/** Copies the kernel's part of a chain. Returns the first address of its user part, or 0. */
static uint64_t copy_kernel_part(struct buffer *out, struct span chain, bool big_endian)
{
	struct cursor c = cursor_of(chain.data, chain.size, big_endian);
	for (uint64_t word; c.left && (word = cursor_u64(&c)) != (uint64_t)PERF_CONTEXT_USER;)
		buffer_add_u64(out, word, big_endian);
	return cursor_u64(&c);
}

static void make_chain(struct lbr_stacks *lbr, struct record *record,
		       const struct sample_fields *fields)
{
	bool big_endian = record->big_endian;
	struct span calls = fields->extras.branches;
	lbr->chain.size = 0;
	uint64_t user_ip = copy_kernel_part(&lbr->chain, fields->chain, big_endian);
	if (record_cpumode(record) == PERF_RECORD_MISC_USER)
		user_ip = user_ip ?: fields->ip;
	buffer_add_u64(&lbr->chain, PERF_CONTEXT_USER, big_endian);
	buffer_add_u64(&lbr->chain, user_ip ?: branch_decode(calls.data, big_endian).to,
		       big_endian);
	// A chain holds return addresses, from which readers step back one byte into the call.
	for (size_t at = 0; at < calls.size; at += BRANCH_SIZE) {
		uint64_t call = branch_decode(calls.data + at, big_endian).from;
		if (call)
			buffer_add_u64(&lbr->chain, call + 1, big_endian);
	}
	record->chain = buffer_span(&lbr->chain);
	if (calls.size / BRANCH_SIZE >= lbr->depth)
		record->chain_end = CHAIN_TOO_DEEP;
}

static bool next(struct record_source *source, struct record *record)
{
	struct lbr_stacks *lbr = CONTAINER_OF(source, struct lbr_stacks, source);
	if (!lbr->inner->next(lbr->inner, record))
		return false;
	struct sample_fields fields;
	if (record->type == RECORD_SAMPLE && !record->chain.data &&
	    sample_decode(record, &fields) && records_calls(record->event) &&
	    fields.extras.branches.size)
		make_chain(lbr, record, &fields);
	return true;
}

static void destroy(struct record_source *source)
{
	struct lbr_stacks *lbr = CONTAINER_OF(source, struct lbr_stacks, source);
	lbr->inner->destroy(lbr->inner);
	buffer_deinit(&lbr->chain);
	free(lbr);
}

static bool take_text_is(struct cursor *c, const char *wanted)
{
	struct span text = cursor_span(c, cursor_u32(c), 1);
	return text.size > strlen(wanted) && !memcmp(text.data, wanted, strlen(wanted) + 1);
}

/** xrec has a property for it. perf lists it among the PMU's capabilities, as names and values. */
static uint64_t lbr_depth(const struct trace_info *info)
{
	const char *stored = trace_info_property(info, PROPERTY_LBR_DEPTH);
	if (stored)
		return strtoull(stored, NULL, 10) ?: USUAL_LBR_DEPTH;
	vector_for_each(feature, &info->perf_features) {
		if (feature->bit != FEATURE_CPU_PMU_CAPS)
			continue;
		struct cursor c =
			cursor_of(feature->body.data, feature->body.size, info->events.big_endian);
		for (uint32_t left = cursor_u32(&c); left && c.left; left--) {
			bool is_depth = take_text_is(&c, "branches");
			struct span value = cursor_span(&c, cursor_u32(&c), 1);
			if (is_depth && value.size && memchr(value.data, 0, value.size))
				return strtoull((const char *)value.data, NULL, 10)
					       ?: USUAL_LBR_DEPTH;
		}
	}
	return USUAL_LBR_DEPTH;
}

void lbr_stacks_attach(struct trace *trace)
{
	bool wanted = false;
	vector_for_each(event, &trace->info.events.all)
		wanted |= records_calls(*event);
	if (!wanted)
		return;
	struct lbr_stacks *lbr = NEW(struct lbr_stacks);
	*lbr = (struct lbr_stacks){ { .next = next, .destroy = destroy },
				    trace->source,
				    lbr_depth(&trace->info) };
	trace->source = &lbr->source;
}
