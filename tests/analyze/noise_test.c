#include "analyze/reports/noise.h"

#include <math.h>

#include "tests/support/unit.h"

static double p_value(uint64_t before, uint64_t after, double period_after)
{
	return noise_test_samples((uint64_t[]){ before, after }, (double[]){ 1, period_after })
		.p_value;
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
			uint64_t samples[SIDES] = { poisson(&seed, mean) };
			samples[AFTER] = poisson(&seed, mean / 2 * (i ? 1 : growth_of_hottest));
			tests[i] = noise_test_samples(samples, (double[]){ 1, 2 });
		}
		struct noise results[ARRAY_SIZE(tests)];
		noise_judge(tests, ARRAY_SIZE(tests), NOISE_FALSE_ALARMS, results);
		bool any = false;
		for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
			any |= results[i].is_exceeded;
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

TEST(the_t_test_gives_the_known_answer_for_students_sleep_data)
{
	const double hours[] = { 0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0,
				 1.9, 0.8,  1.1,  0.1,	-0.1, 4.4, 5.5, 1.6, 4.6, 3.4 };
	struct noise_test test = noise_test_runs(hours, (size_t[]){ 10, 10 }, 0);
	struct noise result;
	noise_judge(&test, 1, 0.05, &result);
	assert_float_equal(result.p_value, 0.07919, 1e-5);
	assert_float_equal(result.margin, 1.783874, 1e-5);
	assert_false(result.is_exceeded);
}

TEST(margins_are_those_of_the_table_of_t)
{
	static const struct {
		unsigned degrees;
		double at_975, at_90;
	} table[] = { { 1, 12.706, 3.078 }, { 2, 4.303, 1.886 },  { 3, 3.182, 1.638 },
		      { 9, 2.262, 1.383 },  { 30, 2.042, 1.310 }, { 0, 1.960, 1.282 } };
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		struct noise_test test = { .standard_error = 1,
					   .degrees_of_freedom = table[i].degrees };
		struct noise result;
		noise_judge(&test, 1, 0.05, &result);
		assert_float_equal(result.margin, table[i].at_975, 1e-3);
		assert_float_equal(result.detectable, table[i].at_975 + table[i].at_90, 2e-3);
	}
}

TEST(runs_that_agree_have_the_least_variance)
{
	const double amounts[] = { 5, 5, 7, 7 };
	const size_t counts[] = { 2, 2 };
	// t is 1, and with 2 degrees of freedom its tails have a closed form.
	assert_float_equal(noise_test_runs(amounts, counts, 4).p_value, 1 - 1 / sqrt(3), 1e-6);
	assert_float_equal(noise_test_runs(amounts, counts, 0).p_value, 0, 1e-6);
	assert_float_equal(noise_test_runs((double[]){ 5, 5, 5, 5 }, counts, 0).p_value, 1, 1e-6);
}

TEST(holms_method_stops_at_the_first_that_fails)
{
	// The last cannot pass, so the levels are 0.05 over 4, 3, 2 and 1.
	const struct noise_test tests[] = {
		{ 0.03 }, { 0.012 }, { 0.04 }, { 0.016 }, { 0.5, 0.5 }
	};
	struct noise results[ARRAY_SIZE(tests)];
	noise_judge(tests, ARRAY_SIZE(tests), 0.05, results);
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
		assert_int_equal(results[i].is_exceeded, i == 1 || i == 3);
}

RUN_TESTS(cmocka_unit_test(the_t_test_gives_the_known_answer_for_students_sleep_data),
	  cmocka_unit_test(margins_are_those_of_the_table_of_t),
	  cmocka_unit_test(runs_that_agree_have_the_least_variance),
	  cmocka_unit_test(holms_method_stops_at_the_first_that_fails),
	  cmocka_unit_test(p_values_are_the_binomial_tails),
	  cmocka_unit_test(equal_runs_seldom_raise_an_alarm),
	  cmocka_unit_test(real_growth_nearly_always_does))
