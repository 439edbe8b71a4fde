#include "tests/support/unit.h"

#include "profile/model/call_tree.h"
#include "profile/select/reading.h"
#include "tests/support/xtr_file.h"

#define SAMPLE(pid, tid, ...) xtr_file_add_sample(&file, pid, tid, (uint64_t[]){ __VA_ARGS__, 0 })
#define COMM(...) xtr_file_add_comm(&file, (struct comm_record){ __VA_ARGS__ })
#define TASK(type, ...) xtr_file_add_task(&file, RECORD_##type, (struct task_record){ __VA_ARGS__ })
#define CODE(pid, start, size, name) xtr_file_add_code(&file, pid, start, size, "/" name, name)
#define START                       \
	AUTO_XTR_FILE file = { 0 }; \
	xtr_file_start(&file, 0);   \
	CLEANUP(result_deinit) struct result result = { 0 }

static const struct profile_options no_options;

struct result {
	struct observer observer;
	struct profile profile;
	struct buffer text; // "THREAD_ID COMM LEAF<CALLER|" for each sample
};

static void result_deinit(struct result *result)
{
	profile_deinit(&result->profile);
	buffer_deinit(&result->text);
}

static void describe_sample(struct observer *observer, const struct sample *sample)
{
	struct result *result = (struct result *)observer;
	const struct profile *p = &result->profile;
	buffer_printf(&result->text, "%u %s ", sample->thread_id,
		      p->tasks.comms.items[sample->comm_id].comm);
	for (uint32_t id = sample->stack_id; id; id = p->stacks.items[id].parent_id) {
		const struct frame_row *frame = &p->frames.items[p->stacks.items[id].frame_id];
		call_function_add_label(&result->text, p, frame->dso_id, frame->symbol_id);
		buffer_add_byte(&result->text, p->stacks.items[id].parent_id ? '<' : '|');
	}
}

static const char *read_file(struct xtr_file *file, struct result *result)
{
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(xtr_file_finish(file), &trace));
	struct observer *observer = &result->observer;
	observer->sample = describe_sample;
	profile_init(&result->profile);
	profile_read_trace(&result->profile, trace,
			   &(struct reading_config){ &no_options, NAME_AT_ONCE, { &observer, 1 } });
	return buffer_text(&result->text);
}

TEST(a_child_has_its_parents_name_and_maps_until_it_execs)
{
	START;
	COMM(1, 1, "sh");
	CODE(1, 0x1000, 0x100, "shell");
	TASK(FORK, 2, 1, 2, 1);
	CODE(1, 0x1000, 0x100, "plugin");
	SAMPLE(2, 2, 0x1010);
	COMM(2, 2, "ls", .exec = true);
	SAMPLE(2, 2, 0x1010);
	CODE(2, 0x1000, 0x100, "list");
	SAMPLE(2, 2, 0x1010);
	SAMPLE(1, 1, 0x1010);
	assert_string_equal(read_file(&file, &result),
			    "2 sh shell|2 ls [unknown]|2 ls list|1 sh plugin|");
	assert_int_equal(result.profile.tasks.processes.items[2].parent_id, 1);
	const struct map_row *inherited = &result.profile.tasks.maps.items[3];
	assert_int_equal(inherited->process_id, 2);
	assert_string_equal(result.profile.dsos.items[inherited->dso_id].name, "shell");
}

TEST(threads_share_maps_but_not_names)
{
	START;
	COMM(1, 1, "main");
	TASK(FORK, 1, 1, 5, 1);
	CODE(1, 0x1000, 0x100, "f");
	SAMPLE(1, 5, 0x1010);
	COMM(1, 5, "worker\xff");
	SAMPLE(1, 5, 0x1010);
	SAMPLE(1, 1, 0x1010);
	SAMPLE(1, 9, 0x1010);
	SAMPLE(0, 0, 0x1010);
	assert_string_equal(read_file(&file, &result),
			    "2 main f|2 worker\\xff f|1 main f|3 :9 f|4 swapper [unknown]|");
}

TEST(a_reused_pid_is_a_new_process)
{
	START;
	COMM(1, 1, "init");
	TASK(FORK, 2, 1, 2, 1);
	COMM(2, 2, "old", .exec = true);
	CODE(2, 0x1000, 0x100, "f");
	TASK(EXIT, 2, 1, 2, 1);
	SAMPLE(2, 2, 0x1010);
	TASK(FORK, 2, 1, 2, 1);
	SAMPLE(2, 2, 0x1010);
	assert_string_equal(read_file(&file, &result), "2 old f|3 init [unknown]|");
	const struct process_row *rows = result.profile.tasks.processes.items;
	assert_true(rows[2].start_time == 2 && rows[2].end_time == 5);
	assert_true(rows[3].start_time == 7 && rows[3].end_time == NO_TIME);
}

TEST(a_process_outlives_its_leader_however_many_others_exit)
{
	START;
	COMM(1, 1, "main");
	CODE(1, 0x1000, 0x100, "f");
	TASK(FORK, 1, 1, 2, 1);
	TASK(EXIT, 1, 0, 1, 0);
	for (int32_t tid = 100; tid < 5000; tid++) {
		TASK(FORK, 1, 1, tid, 2);
		TASK(EXIT, 1, 0, tid, 0);
	}
	TASK(FORK, 1, 1, 3, 2);
	SAMPLE(1, 3, 0x1010);
	assert_string_equal(read_file(&file, &result), "4903 main f|");
	assert_int_equal(result.profile.tasks.processes.count, 2);
}

TEST(a_new_map_splits_an_old_one_and_callers_are_named_inside_their_call)
{
	START;
	CODE(1, 0x1000, 0x3000, "wide");
	CODE(1, 0x2000, 0x1000, "narrow");
	SAMPLE(1, 1, 0x2000, 0x2000, 0x3000, 0x3001, 0x4001);
	assert_string_equal(read_file(&file, &result), "1 :1 narrow<wide<narrow<wide<[unknown]|");
	const struct profile *p = &result.profile;
	assert_int_equal(p->frames.items[p->stacks.items[2].frame_id].address, 0x2000);
}

TEST(a_chain_at_the_kernels_depth_limit_is_marked)
{
	START;
	uint64_t addresses[DEFAULT_MAX_STACK + 1] = { 0 };
	for (size_t i = 0; i < DEFAULT_MAX_STACK; i++)
		addresses[i] = 0x1010;
	xtr_file_add_sample(&file, 1, 1, addresses + 1);
	xtr_file_add_sample(&file, 1, 1, addresses);
	const char *text = read_file(&file, &result);
	assert_string_equal(strstr(text, "[truncated]"), "[truncated]|");
	assert_int_equal(vector_last(&result.profile.stack_ends)->reason, CHAIN_TOO_DEEP);
}

static void add_lost_samples(struct xtr_file *file, uint64_t time, uint64_t count)
{
	file->made.time = time;
	record_build_start(&file->made, RECORD_LOST_SAMPLES, 0);
	buffer_add_u64(&file->record, count, false);
	record_build_finish(&file->made, 0, 0, 0);
	xtr_file_add(file);
}

TEST(a_loss_that_perf_repeats_at_the_end_counts_once)
{
	START;
	record_build_lost(&file.made, 0, 10);
	xtr_file_add(&file);
	add_lost_samples(&file, 5, 100);
	add_lost_samples(&file, NO_TIME, 13);
	read_file(&file, &result);
	uint64_t lost = 0;
	vector_for_each(loss, &result.profile.losses)
		lost += loss->count;
	assert_int_equal(lost, 113);
}

RUN_TESTS(cmocka_unit_test(a_child_has_its_parents_name_and_maps_until_it_execs),
	  cmocka_unit_test(threads_share_maps_but_not_names),
	  cmocka_unit_test(a_reused_pid_is_a_new_process),
	  cmocka_unit_test(a_process_outlives_its_leader_however_many_others_exit),
	  cmocka_unit_test(a_new_map_splits_an_old_one_and_callers_are_named_inside_their_call),
	  cmocka_unit_test(a_chain_at_the_kernels_depth_limit_is_marked),
	  cmocka_unit_test(a_loss_that_perf_repeats_at_the_end_counts_once))
