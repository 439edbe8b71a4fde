#include "record/cpu_time.h"

#include <unistd.h>

#include "base/clock.h"
#include "tests/support/unit.h"

TEST(a_process_whose_fork_is_told_twice_counts_once)
{
	CLEANUP(event_list_deinit) struct event_list events = { .big_endian = HOST_BIG_ENDIAN };
	struct attr attr = { .flags = ATTR_SAMPLE_ID_ALL, .sample_type = SAMPLE_BASIC_FIELDS };
	struct event *event;
	assert_ok(event_list_add_attr(&events, &attr, &event));
	event_list_add_id(&events, event, 1);

	AUTO_BUFFER bytes = { 0 };
	struct record_builder builder = { &bytes, &events };
	record_build_task(&builder, RECORD_FORK, 0,
			  &(struct task_record){ getpid(), 1, getpid(), 1 });
	struct record fork;
	record_parse(&events, bytes.data, bytes.size, &fork);

	CLEANUP(cpu_time_deinit)
	struct cpu_time time = { .event = event, .follows_children = true, .is_running = true };
	cpu_time_note_record(&time, &fork);
	cpu_time_note_record(&time, &fork);
	uint64_t before_ns = clock_now_ns(CLOCK_PROCESS_CPUTIME_ID);
	cpu_time_read(&time, &builder);
	assert_in_range(time.used_ns, before_ns, clock_now_ns(CLOCK_PROCESS_CPUTIME_ID));
}

RUN_TESTS(cmocka_unit_test(a_process_whose_fork_is_told_twice_counts_once))
