/**
 * @file
 * The fields of a SAMPLE record.
 *
 * A field that the event does not record is zero or empty, unless its comment says otherwise.
 * Spans point into the record, and their words are in its byte order.
 */
#pragma once

#include "kernel/record.h"

struct sample_registers {
	uint64_t abi;	    // PERF_SAMPLE_REGS_ABI_*
	struct span values; // a u64 for each bit of the attr's mask, lowest first
};

/** What few events record. */
struct sample_extras {
	struct span raw;
	struct span branches; // {u64 from, to, flags} each
	struct span branch_counters;
	uint64_t branch_hw_index;
	struct span user_state; // all the bytes of the REGS_USER and STACK_USER fields
	struct sample_registers user_registers;
	struct span stack; // the valid part of the copy
	uint64_t weight, data_source, transaction;
	struct sample_registers interrupt_registers;
	uint64_t physical_address, cgroup, data_page_size, code_page_size;
	struct span aux;
};

/** The sample_type bits whose fields are in struct sample_extras. */
#define SAMPLE_EXTRAS (~(uint64_t)(PERF_SAMPLE_RAW - 1) & ~(uint64_t)PERF_SAMPLE_IDENTIFIER)

struct sample_fields {
	uint64_t ip;
	int32_t pid, tid, cpu; // or NO_ID
	uint64_t address, id, stream_id;
	uint64_t period;	     // else the attr's
	struct span read;	     // see read_values_decode()
	struct span chain;	     // the record's own: u64 words
	const uint8_t *chain_field;  // where the chain's length is, or would be
	struct sample_extras extras; // not even zeroed unless the event has one of SAMPLE_EXTRAS
};

/** Returns false if the record has no event or is too short for the event's fields. */
bool sample_decode(const struct record *record, struct sample_fields *fields);

/** A read_format block: from a sample, a READ record or read(2). */
struct read_values {
	uint64_t count;
	uint64_t enabled_ns, running_ns;
	uint64_t format;
	struct cursor values;
};

struct read_value {
	uint64_t value, id, lost;
};

/** Takes a whole block from the cursor, which fails if the block is cut short. */
struct read_values read_values_decode(struct cursor *c, uint64_t read_format);

/** Gives each of the `count` values in turn, the leader's first. */
bool read_values_next(struct read_values *values, struct read_value *value);
