#include "analyze/reports/noise.h"

#include <math.h>

#include "base/vector.h"

/** Beyond this many samples the normal curve is as good, and the sum would be long. */
#define MOST_SUMMED 1e8

/** The chance of at most `k` in `n` trials of chance `p`, where `k` is not above the mean. */
static double lower_tail(double k, double n, double p)
{
	if (n > MOST_SUMMED)
		return erfc((n * p - k) / sqrt(2 * n * p * (1 - p))) / 2;
	double term = exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(p) +
			  (n - k) * log1p(-p));
	double sum = term;
	for (uint64_t i = k; i && term > sum * 1e-12; i--) {
		term *= i * (1 - p) / ((n - i + 1) * p);
		sum += term;
	}
	return sum;
}

static int compare_tests(const void *a, const void *b)
{
	return COMPARE((*(struct noise_test *const *)a)->p_value,
		       (*(struct noise_test *const *)b)->p_value);
}

void noise_judge(struct noise_test *tests, size_t count)
{
	AUTO_VECTOR(struct noise_test *) family = { 0 };
	for (struct noise_test *test = tests; count && test < tests + count; test++) {
		double first = test->samples[0], second = test->samples[1], n = first + second;
		double p =
			test->sample_period[1] / (test->sample_period[0] + test->sample_period[1]);
		double tail =
			first <= n * p ? lower_tail(first, n, p) : lower_tail(second, n, 1 - p);
		test->p_value = fmin(1, 2 * tail);
		test->beyond_noise = false;
		// One with too few samples to pass, however they split, cannot raise a false alarm.
		if (2 * pow(fmin(p, 1 - p), n) <= NOISE_FALSE_ALARMS)
			vector_push(&family, test);
	}
	vector_sort(&family, compare_tests);
	for (size_t i = 0; i < family.count; i++) {
		if (family.items[i]->p_value > NOISE_FALSE_ALARMS / (family.count - i))
			break;
		family.items[i]->beyond_noise = true;
	}
}
