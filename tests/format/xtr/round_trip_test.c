#include "tests/support/unit.h"

#include "tests/support/xtr_file.h"

static void check_round_trip(struct xtr_file *file)
{
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(xtr_file_finish(file), &trace));
	AUTO_BUFFER transcript = { 0 };
	for (struct record record; trace_next(trace, &record);)
		transcript_add(&transcript, &record);
	assert_int_equal(trace->damage.count, 0);
	assert_int_equal(transcript.size, file->transcript.size);
	assert_true(!memcmp(transcript.data, file->transcript.data, transcript.size));
}

TEST(random_records_of_every_type_come_back_byte_for_byte)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		AUTO_XTR_FILE file = { 0 };
		xtr_file_randomise(&file, seed, 400, seed % 2 ? 50 : 0);
		check_round_trip(&file);
	}
}

TEST(records_that_pack_to_nothing_stay_within_the_inflation_limit)
{
	AUTO_XTR_FILE file = { 0 };
	xtr_file_start(&file, 0);
	record_build_start(&file.made, RECORD_AUXTRACE, 0);
	buffer_add_repeated(&file.record, 0, 8 << 20);
	xtr_file_add(&file);
	check_round_trip(&file);
	assert_in_range(file.bytes.size, (8 << 20) / 128, (8 << 20) / 100);
}

TEST(descriptors_come_back)
{
	AUTO_XTR_FILE file = { .info = { .hostname = "host",
					 .arch = "",
					 .cpu_count = 3,
					 .wall_ns = 5,
					 .clock_ns = 6,
					 .tracing_data = { (const uint8_t *)"a\0b", 3 } } };
	struct event *leader, *member;
	uint8_t future_attr[200] = { [199] = 42 };
	assert_ok(event_list_add(&file.info.events,
				 (struct span){ future_attr, sizeof(future_attr) }, &leader));
	assert_ok(event_list_add_attr(&file.info.events, &(struct attr){ .config = 9 }, &member));
	event_join_group(leader, leader);
	event_join_group(member, leader);
	event_list_add_id(&file.info.events, member, 77);
	leader->name = "first";
	leader->group_name = "pair";
	member->name = "second";
	member->scale = 0.25;
	vector_push(&file.info.command, "xrec");
	vector_push(&file.info.build_ids,
		    (struct listed_build_id){ "/bin/x", build_id_of("abc", 3), -1, 2 });
	trace_info_add_property(&file.info, "key", "value");
	xtr_file_start(&file, 0);

	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(xtr_file_finish(&file), &trace));
	const struct trace_info *info = &trace->info;
	const struct event *second = event_list_find(&info->events, 77);
	assert_string_equal(info->hostname, "host");
	assert_string_equal(info->arch, "");
	assert_null(info->kernel);
	assert_true(info->cpu_count == 3 && info->wall_ns == 5 && info->clock_ns == 6);
	assert_memory_equal(info->tracing_data.data, "a\0b", 3);
	assert_true(second->attr.config == 9 && second->scale == 0.25);
	assert_string_equal(second->leader->group_name, "pair");
	assert_memory_equal(second->leader->raw_attr.data, future_attr, sizeof(future_attr));
	assert_string_equal(info->command.items[0], "xrec");
	assert_true(info->build_ids.items[0].pid == -1 &&
		    info->build_ids.items[0].build_id.size == 3);
	assert_string_equal(trace_info_property(info, "key"), "value");
}

TEST(names_come_back_and_share_their_call_sites)
{
	AUTO_XTR_FILE file = { 0 };
	xtr_file_start(&file, 0);
	struct file_identity binary = { .path = "/bin/x", .inode = 12 };
	const struct source outer = { NULL, NULL, "x.c", 10 };
	const struct source first = { "f", "_Z1fv", "f.h", 3, &outer },
			    second = { "g", NULL, NULL, 0, &outer };
	const struct located_source sources[] = { { 0x110, NO_TIME, &first },
						  { 0x120, NO_TIME, &second } };
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		xtr_writer_add_names(file.writer,
				     &(struct name_group){ &binary, .quality = NAMES_LINES,
							   .sources = &sources[i],
							   .source_count = 1 });
		xtr_writer_flush(file.writer);
	}
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(xtr_file_finish(&file), &trace));
	const struct stored_names *names = name_store_find(&trace->names, &binary);
	const struct source *found = stored_names_find_source(names, 0x110, NO_TIME);
	assert_string_equal(found->linkage_name, "_Z1fv");
	assert_int_equal(found->caller->line, 10);
	assert_ptr_equal(stored_names_find_source(names, 0x120, NO_TIME)->caller, found->caller);
	assert_null(stored_names_find_source(names, 0x130, NO_TIME));
	assert_null(name_store_find(&trace->names,
				    &(struct file_identity){ .path = "/bin/x", .inode = 13 }));
}

TEST(a_time_slice_decodes_only_its_own_segments)
{
	AUTO_XTR_FILE file = { 0 };
	xtr_file_start(&file, 100);
	for (int i = 0; i < 1000; i++)
		xtr_file_add_sample(&file, 1, 1, (uint64_t[]){ 0x1000, 0 });
	AUTO_TRACE trace = NULL;
	assert_ok(trace_open_bytes(xtr_file_finish(&file), &trace));
	trace->wanted_from = 450;
	trace->wanted_to = 550;
	uint64_t next_time = 401;
	for (struct record record; trace_next(trace, &record);)
		assert_int_equal(record.time, next_time++);
	assert_int_equal(next_time, 601);
	assert_int_equal(trace->damage.count, 0);
}

RUN_TESTS(cmocka_unit_test(random_records_of_every_type_come_back_byte_for_byte),
	  cmocka_unit_test(records_that_pack_to_nothing_stay_within_the_inflation_limit),
	  cmocka_unit_test(descriptors_come_back),
	  cmocka_unit_test(names_come_back_and_share_their_call_sites),
	  cmocka_unit_test(a_time_slice_decodes_only_its_own_segments))
