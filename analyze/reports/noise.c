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

/**
 * The chance that Student's t is further from 0 than `t`, or for no degrees of freedom, a normal
 * variable. Whole degrees of freedom make it a finite series in the angle's cosine.
 */
static double both_tails(double t, unsigned degrees)
{
	if (!degrees)
		return erfc(t / M_SQRT2);
	double angle = atan(t / sqrt(degrees)), cosine = cos(angle);
	bool odd = degrees % 2;
	double sum = 0, term = odd ? cosine : 1;
	for (unsigned power = odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return fmax(0, 1 - (odd ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum));
}

/** The inverse of both_tails(), by bisection on a logarithmic scale. */
static double critical_value(double chance, unsigned degrees)
{
	double low = 1e-3, high = 1e15;
	for (int i = 0; i < 50; i++) {
		double middle = sqrt(low * high);
		*(both_tails(middle, degrees) > chance ? &low : &high) = middle;
	}
	return high;
}

struct noise_test noise_test_samples(const uint64_t samples[SIDES], const double periods[SIDES])
{
	double before = samples[BEFORE], after = samples[AFTER], n = before + after;
	double p = periods[AFTER] / (periods[BEFORE] + periods[AFTER]);
	double tail = before <= n * p ? lower_tail(before, n, p) : lower_tail(after, n, 1 - p);
	return (struct noise_test){
		.p_value = fmin(1, 2 * tail),
		.least_p_value = 2 * pow(fmin(p, 1 - p), n),
		.standard_error = sqrt(n * periods[BEFORE] * periods[AFTER]),
	};
}

struct noise_test noise_test_runs(const double *amounts, const size_t counts[SIDES],
				  double least_variance)
{
	double means[SIDES] = { 0 }, squares = 0;
	for (unsigned side = 0; side < SIDES; amounts += counts[side++]) {
		for (size_t i = 0; i < counts[side]; i++)
			means[side] += amounts[i];
		means[side] /= counts[side];
		for (size_t i = 0; i < counts[side]; i++)
			squares += pow(amounts[i] - means[side], 2);
	}
	unsigned degrees = counts[BEFORE] + counts[AFTER] - SIDES;
	double scale = 1.0 / counts[BEFORE] + 1.0 / counts[AFTER];
	double error = sqrt(fmax(squares / degrees, least_variance) * scale);
	double difference = fabs(means[AFTER] - means[BEFORE]), sum = means[AFTER] + means[BEFORE];
	return (struct noise_test){
		.p_value = difference ? both_tails(difference / error, degrees) : 1,
		.least_p_value = sum ? both_tails(sum / sqrt(least_variance * scale), degrees) : 1,
		.standard_error = error,
		.degrees_of_freedom = degrees,
	};
}

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/** The greatest p-value that passes by Holm's method. */
static double holm_level(const struct noise_test *tests, size_t count, double false_alarms)
{
	AUTO_VECTOR(double) family = { 0 };
	// One with too few samples to pass, however they split, cannot raise a false alarm.
	for (size_t i = 0; i < count; i++)
		if (tests[i].least_p_value <= false_alarms)
			vector_push(&family, tests[i].p_value);
	vector_sort(&family, compare_doubles);
	for (size_t i = 0; i < family.count; i++)
		if (family.items[i] > false_alarms / (family.count - i))
			return false_alarms / (family.count - i);
	return false_alarms;
}

void noise_judge(const struct noise_test *tests, size_t count, double false_alarms,
		 struct noise *results)
{
	if (!count)
		return;
	double level = holm_level(tests, count, false_alarms);
	double margin = critical_value(level, tests->degrees_of_freedom);
	double beyond = critical_value(2 * (1 - NOISE_POWER), tests->degrees_of_freedom);
	for (size_t i = 0; i < count; i++)
		results[i] = (struct noise){
			.p_value = tests[i].p_value,
			.margin = margin * tests[i].standard_error,
			.detectable = (margin + beyond) * tests[i].standard_error,
			.is_exceeded = tests[i].p_value <= level,
		};
}
