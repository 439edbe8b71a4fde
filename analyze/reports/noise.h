/**
 * @file
 * Tells a change from the noise of sampling.
 *
 * A count of samples is taken to be Poisson. If nothing changed, the samples of two runs then split
 * between them binomially, in inverse proportion to their periods, which gives an exact test at any
 * count and across sampling rates. A profile has many functions, and some of them always look odd,
 * so Holm's method bounds the chance of even one false alarm.
 */
#pragma once

#include "base/compiler.h"

/** The chance that two recordings of the same work differ beyond noise anywhere. */
#define NOISE_FALSE_ALARMS 0.05

struct noise_test {
	uint64_t samples[2];
	double sample_period[2]; // what one sample stands for; positive

	double p_value; // two-sided, of this test alone
	bool beyond_noise;
};

/** Judges the tests as one family. */
void noise_judge(struct noise_test *tests, size_t count);
