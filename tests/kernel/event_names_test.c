#include "kernel/event_names.h"

#include "tests/support/unit.h"

static void check_name(struct attr attr, const char *wanted)
{
	AUTO_FREE char *name = event_default_name(&attr);
	assert_string_equal(name, wanted);
}

TEST(every_listed_name_is_found_and_given_back)
{
	struct attr attr = { .flags = ATTR_EXCLUDE_GUEST };
	for (const struct generic_event *event = generic_events; event->name; event++) {
		assert_true(event_name_find(event->alias ? event->alias : event->name, &attr));
		check_name(attr, event->name);
	}
	char name[CACHE_NAME_SIZE];
	uint64_t config;
	unsigned count = 0;
	for (unsigned position = 0; cache_event_next(&position, &config, name); count++) {
		assert_true(event_name_find(name, &attr));
		assert_int_equal(attr.config, config);
		check_name(attr, name);
	}
	assert_int_equal(count, 32);
}

TEST(cache_events_have_many_spellings_but_must_make_sense)
{
	struct attr attr;
	assert_true(event_name_find("l1d-miss-write", &attr));
	assert_int_equal(attr.config, 0x10100);
	assert_false(event_name_find("iTLB-stores", &attr));
	assert_false(event_name_find("LLC-", &attr));
	assert_false(event_name_find("loads", &attr));
}

TEST(default_names_carry_modifiers)
{
	check_name((struct attr){ .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | BIT(16) },
		   "cycles:upp");
	check_name((struct attr){ .config = 10ULL << 32 | 1, .flags = ATTR_EXCLUDE_HOST },
		   "instructions:G");
	check_name((struct attr){ .type = PERF_TYPE_RAW, .config = 0x1a8 }, "raw 0x1a8:HG");
	check_name((struct attr){ .type = 99 }, "unknown attr type: 99");
}

RUN_TESTS(cmocka_unit_test(every_listed_name_is_found_and_given_back),
	  cmocka_unit_test(cache_events_have_many_spellings_but_must_make_sense),
	  cmocka_unit_test(default_names_carry_modifiers))
