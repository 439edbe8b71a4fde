#include "analyze/reports/noise.h"

#include <math.h>

#include "tests/support/unit.h"

static double p_value(uint64_t before, uint64_t after, double period_after)
{
	struct noise_test test = { { before, after }, { 1, period_after } };
	noise_judge(&test, 1);
	return test.p_value;
}

TEST(p_values_are_the_binomial_tails)
{
	assert_float_equal(p_value(0, 10, 1), 2.0 / 1024, 1e-9);
	assert_float_equal(p_value(8, 2, 1), 2.0 * (1 + 10 + 45) / 1024, 1e-9);
	assert_float_equal(p_value(0, 4, 3), 2.0 / 256, 1e-9);
	assert_float_equal(p_value(5, 5, 1), 1, 1e-9);
	assert_float_equal(p_value(0, 0, 1), 1, 1e-9);
	// 1.96 standard deviations, on either side of the switch to the normal curve.
	assert_float_equal(p_value(500000 - 980, 500000 + 980, 1), 0.05, 1e-3);
	assert_float_equal(p_value(5000000000 - 98000, 5000000000 + 98000, 1), 0.05, 1e-3);
}

static uint64_t poisson(uint64_t *seed, double mean)
{
	uint64_t count = 0;
	while ((mean += log((random_below(seed, 1 << 30) + 0.5) / (1 << 30))) > 0)
		count++;
	return count;
}

/** In how many of 400 pairs of runs of 60 functions any is beyond noise. */
static unsigned alarms(double growth_of_hottest)
{
	uint64_t seed = 1;
	unsigned count = 0;
	for (int pair = 0; pair < 400; pair++) {
		struct noise_test tests[60];
		for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
			double mean = 600.0 / (i + 1);
			tests[i] = (struct noise_test){ .sample_period = { 1, 2 } };
			tests[i].samples[0] = poisson(&seed, mean);
			tests[i].samples[1] =
				poisson(&seed, mean / 2 * (i ? 1 : growth_of_hottest));
		}
		noise_judge(tests, ARRAY_SIZE(tests));
		bool any = false;
		for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
			any |= tests[i].beyond_noise;
		count += any;
	}
	return count;
}

TEST(equal_runs_seldom_raise_an_alarm)
{
	assert_in_range(alarms(1), 1, 400 * NOISE_FALSE_ALARMS);
}

TEST(real_growth_nearly_always_does)
{
	assert_in_range(alarms(1.5), 390, 400);
}

RUN_TESTS(cmocka_unit_test(p_values_are_the_binomial_tails),
	  cmocka_unit_test(equal_runs_seldom_raise_an_alarm),
	  cmocka_unit_test(real_growth_nearly_always_does))
