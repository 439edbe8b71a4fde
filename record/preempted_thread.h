/**
 * @file
 * Reads the Python frames of a thread that we have displaced from its CPU at a sample.
 *
 * The sample's interrupt wakes a reader that is pinned to that CPU. If the scheduler lets it in at
 * once, the thread has not run another instruction of its own:
 *
 *     thread   ━━━━━━━━┓                          ┏━━━━━━━━
 *     kernel           ┗ sample, wake ┓           ┃
 *     reader                          ┗ read ━━━━━┛
 *
 * So nothing is traced or signalled. But the scheduler promises nothing, and frames that are read
 * late are wrong. They are kept only if the reader came within about 0.1 ms and found the sample's
 * own stack, and the thread is still waiting for that CPU at the end, without having run.
 */
#pragma once

#include "record/python_processes.h"
#include "record/python_reader.h"
#include "resolve/unwind/architecture.h"

enum preemption {
	PREEMPTION_READ,      // or the thread had no frames
	PREEMPTION_MISSED,    // it may have run on
	PREEMPTION_FORBIDDEN, // we may not read its memory
	PREEMPTION_FOREIGN,   // its process now runs another program
};

/** One for each CPU, used by the thread that is pinned there. Set the first two fields. */
struct preempter {
	int cpu, clock;
	const struct architecture *arch;
	struct python_reader *reader;
	struct buffer stack;
	uint64_t quickest_stat_ns; // a measure of the machine's speed
};

void preempter_deinit(struct preempter *preempter);

/** How often the calling thread has lost its CPU. To be taken as soon as it wakes. */
uint64_t preempter_switches(void);

/** Adds the messages for the sample to the batch, which must be empty. Any failure leaves it so. */
enum preemption preempter_read(struct preempter *preempter, uint64_t switches,
			       const struct python_program *program, const struct record *sample,
			       const struct sample_fields *fields, struct batch *batch);
