#include "record/cpu_time.h"

#include <unistd.h>

#include "base/clock.h"
#include "resolve/archive/cpu_ledger.h"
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

/** The rate that a ledger stores for 2 s of CPU time and 6e9 cycles of samples on CPUs. */
static uint64_t rate_of_samples(bool with_loss)
{
	CLEANUP(trace_info_deinit)
	struct trace_info info = { .events.big_endian = HOST_BIG_ENDIAN };
	struct attr attr = { .flags = ATTR_SAMPLE_ID_ALL,
			     .sample_type = SAMPLE_BASIC_FIELDS,
			     .read_format = CPU_TIME_READ_FORMAT };
	struct event *event;
	assert_ok(event_list_add_attr(&info.events, &attr, &event));
	event_list_add_id(&info.events, event, 1);
	CLEANUP(cpu_ledger_deinit)
	struct cpu_ledger ledger = { &info.events, event, .all_periods = 6000000000 };

	AUTO_BUFFER bytes = { 0 };
	struct record_builder builder = { &bytes, &info.events };
	if (with_loss)
		record_build_lost(&builder, 1, 1);
	cpu_time_build(&builder, event,
		       &(struct cpu_time_record){ NO_ID, NO_ID, 2 * NS_PER_S, RATE_OF_SAMPLES });
	struct record record, stored;
	for (size_t at = 0; at < bytes.size; at += record.size) {
		record_parse(&info.events, bytes.data + at,
			     load_u16(bytes.data + at + 6, HOST_BIG_ENDIAN), &record);
		cpu_ledger_enter(&ledger, NULL, &record, &stored);
	}
	struct cpu_time_record last;
	assert_true(cpu_time_decode(&stored, event, &last));
	return last.periods_per_s;
}

TEST(cycles_on_cpus_take_their_rate_from_their_samples_unless_some_were_lost)
{
	assert_int_equal(rate_of_samples(false), 3000000000);
	assert_int_equal(rate_of_samples(true), 0);
}

RUN_TESTS(cmocka_unit_test(a_process_whose_fork_is_told_twice_counts_once),
	  cmocka_unit_test(cycles_on_cpus_take_their_rate_from_their_samples_unless_some_were_lost))
