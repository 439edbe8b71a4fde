/**
 * @file
 * Tells a change from noise: that between runs, or if each side has only one, that of sampling.
 *
 * A profile has many functions, and some of them always look odd, so Holm's method bounds the
 * chance of even one false alarm in a family of tests.
 */
#pragma once

#include "base/compiler.h"

enum {
	BEFORE,
	AFTER,
	SIDES
};

/** The chance that recordings of the same work differ beyond noise anywhere in a family. */
#define NOISE_FALSE_ALARMS 0.05

/** The chance of seeing a change of the size that is called detectable. */
#define NOISE_POWER 0.9

struct noise_test {
	double p_value;	      // two-sided, of this test alone
	double least_p_value; // that so few samples could have given
	double standard_error;
	unsigned degrees_of_freedom; // of that; 0 if it is known and not estimated
};

struct noise {
	double p_value;
	double margin;	   // the true difference is within this of the measured one
	double detectable; // the smallest true difference that would likely have been seen
	bool is_exceeded;
};

/**
 * For one run a side. A count of samples is taken to be Poisson. If nothing changed, the samples
 * then split between the runs binomially, in inverse proportion to their periods, which gives an
 * exact test at any count and across sampling rates. The periods are positive.
 */
struct noise_test noise_test_samples(const uint64_t samples[SIDES], const double periods[SIDES]);

/**
 * Student's t-test of the amounts of three or more runs, those before and then those after. A few
 * runs can agree by luck, so the variance of one is taken to be at least `least_variance`.
 */
struct noise_test noise_test_runs(const double *amounts, const size_t counts[SIDES],
				  double least_variance);

/** Judges tests with equal degrees of freedom as one family. */
void noise_judge(const struct noise_test *tests, size_t count, double false_alarms,
		 struct noise *results);
