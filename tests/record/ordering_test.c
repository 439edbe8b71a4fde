#include "record/merge.h"

#include "kernel/record_builder.h"
#include "record/duplicate_records.h"
#include "tests/support/unit.h"

enum {
	COPY = 256,
	WEIGHT = 77,
};

struct fixture {
	struct event_list events;
	struct buffer bytes;
	struct record record;
};

static void fixture_init(struct fixture *f, uint64_t more_fields)
{
	*f = (struct fixture){ .events.big_endian = HOST_BIG_ENDIAN };
	struct attr attr = { .flags = ATTR_SAMPLE_ID_ALL,
			     .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID |
					    PERF_SAMPLE_TIME | more_fields,
			     .sample_stack_user = COPY };
	struct event *event;
	assert_ok(event_list_add_attr(&f->events, &attr, &event));
}

static void fixture_deinit(struct fixture *f)
{
	event_list_deinit(&f->events);
	buffer_deinit(&f->bytes);
}

static const struct record *parse(struct fixture *f)
{
	record_parse(&f->events, f->bytes.data, f->bytes.size, &f->record);
	f->bytes.size = 0;
	return &f->record;
}

static const struct record *sample(struct fixture *f, uint64_t id, int32_t tid, uint64_t time,
				   uint64_t valid_stack)
{
	struct record_builder b = { &f->bytes, &f->events };
	size_t start = record_build_start(&b, RECORD_SAMPLE, 0);
	buffer_add_u64(b.out, id, HOST_BIG_ENDIAN);
	buffer_add_u32(b.out, 1, HOST_BIG_ENDIAN);
	buffer_add_u32(b.out, tid, HOST_BIG_ENDIAN);
	buffer_add_u64(b.out, time, HOST_BIG_ENDIAN);
	if (event_samples(f->events.all.items[0], PERF_SAMPLE_STACK_USER)) {
		buffer_add_u64(b.out, COPY, HOST_BIG_ENDIAN);
		for (int i = 0; i < COPY; i++)
			buffer_add_byte(b.out, i);
		buffer_add_u64(b.out, valid_stack, HOST_BIG_ENDIAN);
		buffer_add_u64(b.out, WEIGHT, HOST_BIG_ENDIAN);
	}
	record_build_finish(&b, start, 1, tid);
	return parse(f);
}

static void release(void *context, struct batch *batch)
{
	++*(int *)context;
	batch_destroy(batch);
}

/** The tid numbers the records in order of arrival. */
static void take_until(struct merge *merge, uint64_t until, struct sample_fields *last,
		       uint64_t *last_time, int *taken)
{
	for (const struct merge_cursor *next; (next = merge_peek(merge, until));
	     merge_advance(merge)) {
		int32_t last_tid = last->tid;
		assert_true(sample_decode(&next->record, last));
		assert_in_range(next->record.time, *last_time, until);
		assert_true(next->record.time > *last_time || last->tid > last_tid);
		*last_time = next->record.time;
		++*taken;
	}
}

TEST(nearly_sorted_rings_come_out_in_order_with_ties_as_they_came)
{
	CLEANUP(fixture_deinit) struct fixture f;
	fixture_init(&f, 0);
	int released = 0, added = 0, taken = 0;
	struct merge merge = { &f.events, release, &released };
	struct sample_fields last = { 0 };
	uint64_t seed = 1, last_time = 0;
	for (uint64_t round = 1; round <= 200; round++) {
		struct batch *batch = NEW(struct batch);
		for (uint64_t rings = random_below(&seed, 5); rings; rings--)
			for (uint64_t at = 0; at < 100; at += random_below(&seed, 9)) {
				uint64_t time = 100 * round + at - random_below(&seed, 6);
				batch_add(batch, sample(&f, 0, ++added, time, 0), false);
			}
		merge_add(&merge, batch);
		take_until(&merge, 100 * round + 90, &last, &last_time, &taken);
	}
	take_until(&merge, UINT64_MAX, &last, &last_time, &taken);
	merge_deinit(&merge);
	assert_int_equal(taken, added);
	assert_int_equal(released, 200);
}

TEST(a_stack_copy_keeps_its_valid_part_up_to_the_limit)
{
	CLEANUP(fixture_deinit) struct fixture f;
	fixture_init(&f, PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT);
	struct batch *batch = NEW(struct batch);
	for (batch->stack_limit = 0; batch->stack_limit <= 64; batch->stack_limit += 64)
		for (uint64_t valid = 0; valid <= COPY; valid++) {
			batch_clear(batch);
			batch_add(batch, sample(&f, 0, 1, 1, valid), false);
			struct record record;
			struct sample_fields fields;
			batch_read(batch, &f.events, 0, &record);
			assert_true(sample_decode(&record, &fields));

			bool cut = batch->stack_limit && valid >= batch->stack_limit;
			size_t kept = cut ? batch->stack_limit : valid;
			assert_int_equal(fields.extras.stack.size, kept);
			assert_true(!kept || fields.extras.stack.data[kept - 1] == kept - 1);
			assert_int_equal(fields.extras.weight, WEIGHT);
			assert_int_equal(record.chain_end,
					 cut ? CHAIN_SHORTENED : CHAIN_AS_RECORDED);
			assert_int_equal(record.size, batch->bytes.size);
			assert_int_equal(record.size, 48 + (kept ? ALIGN_UP(kept, 8) + 8 : 0));
		}
	batch_destroy(batch);
}

static const struct record *fork_record(struct fixture *f, uint64_t id, int32_t parent,
					int32_t child, uint64_t time)
{
	struct record_builder b = { &f->bytes, &f->events, time };
	record_build_task(&b, RECORD_FORK, 0, &(struct task_record){ 1, 1, child, parent, time });
	// The kernel's trailer names the parent.
	uint8_t *end = f->bytes.data + f->bytes.size;
	store_u32(end - 20, parent, HOST_BIG_ENDIAN);
	store_u64(end - 8, id, HOST_BIG_ENDIAN);
	return parse(f);
}

TEST(a_late_thread_and_its_children_speak_through_its_own_events_alone)
{
	enum {
		EARLY = 10,
		LATE,
		CHILD,
		INHERITED_ID = 100,
		OWN_ID
	};
	CLEANUP(fixture_deinit) struct fixture f;
	fixture_init(&f, 0);
	CLEANUP(duplicate_records_deinit) struct duplicate_records duplicates = { 0 };
	duplicate_records_add_thread(&duplicates, LATE, 1, 50);
	duplicate_records_add_id(&duplicates, OWN_ID, 1);

	assert_false(duplicate_records_contain(&duplicates,
					       fork_record(&f, INHERITED_ID, EARLY, LATE, 30)));
	assert_false(duplicate_records_contain(&duplicates, sample(&f, INHERITED_ID, LATE, 40, 0)));
	assert_true(duplicate_records_contain(&duplicates, sample(&f, INHERITED_ID, LATE, 60, 0)));
	assert_false(duplicate_records_contain(&duplicates, sample(&f, OWN_ID, LATE, 60, 0)));
	assert_false(
		duplicate_records_contain(&duplicates, sample(&f, INHERITED_ID, EARLY, 60, 0)));

	assert_true(duplicate_records_contain(&duplicates,
					      fork_record(&f, INHERITED_ID, LATE, CHILD, 70)));
	assert_false(
		duplicate_records_contain(&duplicates, fork_record(&f, OWN_ID, LATE, CHILD, 70)));
	assert_true(duplicate_records_contain(&duplicates, sample(&f, INHERITED_ID, CHILD, 80, 0)));

	// The tid is used again, for a child of the early thread.
	assert_false(duplicate_records_contain(&duplicates,
					       fork_record(&f, INHERITED_ID, EARLY, CHILD, 90)));
	assert_false(
		duplicate_records_contain(&duplicates, sample(&f, INHERITED_ID, CHILD, 99, 0)));
}

RUN_TESTS(cmocka_unit_test(nearly_sorted_rings_come_out_in_order_with_ties_as_they_came),
	  cmocka_unit_test(a_stack_copy_keeps_its_valid_part_up_to_the_limit),
	  cmocka_unit_test(a_late_thread_and_its_children_speak_through_its_own_events_alone))
