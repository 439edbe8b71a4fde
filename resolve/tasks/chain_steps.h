/**
 * @file
 * What a sample's ip and call chain mean: a list of addresses to name, and where each one lies.
 */
#pragma once

#include "kernel/decoded_record.h"
#include "resolve/tasks/tasks.h"

struct chain_step {
	uint64_t address; // a return address has had one taken off, to lie in its call
	uint8_t cpumode;
	bool is_return;
};

/** Leaf first. */
typedef VECTOR(struct chain_step) chain_steps;

/** Where a sample was. */
struct sample_place {
	struct process *process; // or NULL
	struct span chain;	 // or none
	uint64_t ip;
	uint8_t cpumode;
	bool has_ip;
	bool big_endian;
};

static inline struct sample_place sample_place_of(const struct record *record,
						  const struct sample_fields *fields,
						  const struct thread *thread)
{
	return (struct sample_place){ .process = thread ? thread->process : NULL,
				      .chain = sample_best_chain(record, fields),
				      .ip = fields->ip,
				      .cpumode = record_cpumode(record),
				      .has_ip = event_samples(record->event, PERF_SAMPLE_IP),
				      .big_endian = record->big_endian };
}

/** Replaces the contents of `steps`. */
void chain_steps_read(chain_steps *steps, const struct sample_place *place);

/** Why the chain ends: as the record says, unless the kernel's own ran into its depth limit. */
enum chain_end chain_end_of(const struct record *record, struct span chain);

struct code_address {
	struct binary *binary; // or NULL, with a run-time address
	uint64_t address;      // see binary_has_offsets()
	bool in_kernel;
	bool is_inherited; // JIT code in memory that the process got by its fork
};

struct code_address chain_step_locate(struct tasks *tasks, const struct process *process,
				      const struct chain_step *step);
