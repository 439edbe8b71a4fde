#include "tests/support/unit.h"

#include "profile/select/reading.h"
#include "tests/support/xtr_file.h"

enum {
	ROUNDS = 3,
	SAMPLES_PER_ROUND = 8,
};

static const char *const functions[ROUNDS] = { "first", "second", "third" };

/** Each round maps another function at one address, and fills a segment of two blocks. */
static struct span build(struct xtr_file *file)
{
	xtr_file_start(file, SAMPLES_PER_ROUND);
	for (size_t round = 0; round < ROUNDS; round++) {
		char path[] = { '/', '0' + round, 0 };
		xtr_file_add_comm(file, (struct comm_record){ 1, 1, functions[round] });
		xtr_file_add_code(file, 1, 0x1000, 0x100, path, functions[round]);
		for (size_t i = 0; i < SAMPLES_PER_ROUND; i++) {
			if (i == SAMPLES_PER_ROUND / 2)
				xtr_writer_flush(file->writer);
			xtr_file_add_sample(file, 1, 1, (uint64_t[]){ 0x1000 + round, 0 });
		}
	}
	return xtr_file_finish(file);
}

static const struct profile_options no_options;

struct outcome {
	bool refused, damaged;
	uint64_t samples, named;
};

struct checker {
	struct observer observer;
	struct profile profile;
	struct outcome outcome;
};

/** A sample's ip tells its round. It may lose its names, but must never get another round's. */
static void check_sample(struct observer *observer, const struct sample *sample)
{
	struct checker *checker = (struct checker *)observer;
	const struct profile *p = &checker->profile;
	const char *truth = functions[sample->ip - 0x1000];
	const char *name =
		p->symbols
			.items[p->frames.items[p->stacks.items[sample->stack_id].frame_id]
				       .symbol_id]
			.name;
	const char *comm = p->tasks.comms.items[sample->comm_id].comm;
	assert_string_equal(name ?: truth, truth);
	assert_true(!strcmp(comm, truth) || !strcmp(comm, ":1"));
	checker->outcome.samples++;
	checker->outcome.named += name != NULL;
}

static struct outcome read_bytes(struct span bytes)
{
	AUTO_TRACE trace = NULL;
	CLEANUP(error_destroy_at) struct error *err = trace_open_bytes(bytes, &trace);
	if (err)
		return (struct outcome){ .refused = true };
	struct checker checker = { .observer.sample = check_sample };
	struct observer *observer = &checker.observer;
	profile_init(&checker.profile);
	profile_read_trace(&checker.profile, trace,
			   &(struct reading_config){ &no_options, NAME_AT_ONCE, { &observer, 1 } });
	profile_deinit(&checker.profile);
	checker.outcome.damaged = trace->damage.count;
	return checker.outcome;
}

static struct block block_at(struct span bytes, uint64_t offset)
{
	struct block block;
	assert_int_equal(block_read(bytes, offset, &block), BLOCK_FOUND);
	return block;
}

TEST(a_file_cut_anywhere_gives_every_whole_block_with_its_names)
{
	AUTO_XTR_FILE file = { 0 };
	struct span bytes = build(&file);
	struct block next = block_at(bytes, XTR_HEADER_SIZE);
	uint64_t whole = 0;
	for (size_t size = 0; size < bytes.size; size++) {
		if (size == block_end(&next)) {
			whole += next.type == BLOCK_SAMPLES ? next.count : 0;
			next = block_at(bytes, size);
		}
		struct outcome outcome = read_bytes((struct span){ bytes.data, size });
		assert_true(next.type == BLOCK_DESCRIPTORS ? outcome.refused : outcome.damaged);
		assert_int_equal(outcome.samples, whole);
		assert_int_equal(outcome.named, whole);
	}
	struct outcome outcome = read_bytes(bytes);
	assert_true(!outcome.damaged && outcome.named == ROUNDS * SAMPLES_PER_ROUND);
}

TEST(any_flipped_bit_is_noticed_and_costs_at_most_a_segment)
{
	AUTO_XTR_FILE file = { 0 };
	struct span bytes = build(&file);
	struct block descriptors = block_at(bytes, XTR_HEADER_SIZE);
	// One bit of each byte: a checksum covers them all alike.
	for (size_t bit = 0; bit < 8 * bytes.size; bit += bit % 8 == 7 ? 1 : 9) {
		file.bytes.data[bit / 8] ^= 1 << bit % 8;
		struct outcome outcome = read_bytes(bytes);
		file.bytes.data[bit / 8] ^= 1 << bit % 8;
		assert_int_equal(outcome.refused, bit / 8 < block_end(&descriptors));
		assert_true(outcome.refused || outcome.damaged);
		assert_true(outcome.refused || outcome.samples >= (ROUNDS - 1) * SAMPLES_PER_ROUND);
	}
}

TEST(a_block_that_is_missing_whole_is_noticed)
{
	AUTO_XTR_FILE file = { 0 };
	struct span bytes = build(&file);
	for (uint64_t offset = XTR_HEADER_SIZE; offset < bytes.size;) {
		struct block block = block_at(bytes, offset);
		AUTO_BUFFER rest = { 0 };
		buffer_add(&rest, bytes.data, offset);
		offset = block_end(&block);
		buffer_add(&rest, bytes.data + offset, bytes.size - offset);
		struct outcome outcome = read_bytes(buffer_span(&rest));
		assert_true(outcome.refused || outcome.damaged);
	}
}

TEST(jit_code_is_not_named_after_what_a_lost_name_replaced)
{
	AUTO_XTR_FILE file = { 0 };
	xtr_file_start(&file, 0);
	const struct file_identity jit = { JIT_PATH, .inode = 1 };
	for (size_t round = 0; round < 2; round++) {
		const struct function *loaded =
			&(struct function){ 0x1000, 0x100, 1 + round, functions[round] };
		xtr_writer_add_names(file.writer, &(struct name_group){ &jit, .functions = &loaded,
									.function_count = 1 });
		xtr_writer_flush(file.writer);
	}
	struct span bytes = xtr_file_finish(&file);
	for (size_t flips = 0; flips < 2; flips++) {
		file.bytes.data[bytes.size - BLOCK_HEADER_SIZE - 1] ^= flips;
		AUTO_TRACE trace = NULL;
		assert_ok(trace_open_bytes(bytes, &trace));
		assert_int_equal(name_store_find(&trace->names, &jit)->functions.count,
				 flips ? 0 : 2);
	}
}

/** A file with no records but for one block, whose payload is the columns' one plane. */
static struct error *open_with_block(struct block block, struct column_writer *columns,
				     struct trace **trace)
{
	AUTO_XTR_FILE file = { 0 };
	xtr_file_start(&file, 0);
	xtr_file_finish(&file);
	file.bytes.size -= BLOCK_HEADER_SIZE;
	size_t start = block_start(&file.bytes);
	if (columns)
		columns_pack(columns, &file.bytes);
	block_finish(&file.bytes, start, &block);
	struct block end = { .type = BLOCK_END };
	block_tally_add(&end.before, &block);
	block_finish(&file.bytes, block_start(&file.bytes), &end);
	return trace_open_bytes(buffer_span(&file.bytes), trace);
}

TEST(an_unknown_block_is_skipped_if_optional_and_else_refused_by_name)
{
	AUTO_TRACE trace = NULL;
	assert_fails(open_with_block((struct block){ .type = 'Q' }, NULL, &trace),
		     "required type 'Q'");
	assert_ok(open_with_block((struct block){ .type = 'q' }, NULL, &trace));
	assert_int_equal(trace->damage.count, 0);
}

TEST(a_block_that_would_inflate_enormously_is_not_unpacked)
{
	struct column_layout unpadded = { names_layout.planes, 1, UINT32_MAX };
	CLEANUP(column_writer_deinit) struct column_writer columns = { .layout = &unpadded };
	buffer_add_repeated(&columns.planes[0], 0, 16 << 20);
	AUTO_TRACE trace = NULL;
	assert_ok(open_with_block((struct block){ .type = BLOCK_NAMES, .starts_segment = true },
				  &columns, &trace));
	assert_non_null(strstr(trace->damage.items[0], "over a limit"));
}

static size_t count_records(struct span bytes)
{
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(bytes, &trace));
	size_t count = 0;
	for (struct record record; trace_next(trace, &record);)
		count++;
	return count;
}

TEST(a_deep_stack_that_repeats_is_read_whole_only_if_its_block_is_padded)
{
	enum {
		DEPTH = 8000,
		REPEATS = 200,
	};
	static uint64_t addresses[DEPTH + 1];
	for (size_t i = 0; i < DEPTH; i++)
		addresses[i] = 0x1000;
	AUTO_XTR_FILE file = { 0 };
	xtr_file_start(&file, 0);
	for (size_t i = 0; i < REPEATS; i++)
		xtr_file_add_sample(&file, 1, 1, addresses);
	struct span bytes = xtr_file_finish(&file);
	assert_int_equal(count_records(bytes), REPEATS);

	struct block descriptors = block_at(bytes, XTR_HEADER_SIZE);
	struct block samples = block_at(bytes, block_end(&descriptors));
	file.bytes.size = block_end(&samples) - samples.payload.size / 2;
	block_finish(&file.bytes, samples.offset, &samples);
	assert_in_range(count_records(buffer_span(&file.bytes)), 1, REPEATS / 2 + 1);
}

TEST(a_newer_version_is_refused_by_name)
{
	AUTO_XTR_FILE file = { 0 };
	struct span bytes = build(&file);
	store_u32(file.bytes.data + 8, 7, false);
	store_u32(file.bytes.data + 12, ~7U, false);
	struct trace *trace;
	assert_fails(trace_open_bytes(bytes, &trace), "format version 7 is newer");
}

RUN_TESTS(cmocka_unit_test(a_file_cut_anywhere_gives_every_whole_block_with_its_names),
	  cmocka_unit_test(any_flipped_bit_is_noticed_and_costs_at_most_a_segment),
	  cmocka_unit_test(a_block_that_is_missing_whole_is_noticed),
	  cmocka_unit_test(jit_code_is_not_named_after_what_a_lost_name_replaced),
	  cmocka_unit_test(an_unknown_block_is_skipped_if_optional_and_else_refused_by_name),
	  cmocka_unit_test(a_block_that_would_inflate_enormously_is_not_unpacked),
	  cmocka_unit_test(a_deep_stack_that_repeats_is_read_whole_only_if_its_block_is_padded),
	  cmocka_unit_test(a_newer_version_is_refused_by_name))
