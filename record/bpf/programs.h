/**
 * @file
 * Loads the BPF programs of sampler.bpf.c, and ties them to perf events.
 */
#pragma once

#include "base/error.h"
#include "record/bpf/shared.h"

/** What a program does at each sample. It may do both. */
enum bpf_job {
	JOB_FILTER = 1, // drops the sample unless its task is ours
	JOB_COPY = 2,	// sends the whole user stack ahead of it
};

/** A set of programs, with BIT(jobs) for each. */
typedef uint32_t program_set;

struct bpf_programs;

/** The error says why BPF cannot be used here. */
MUST_CHECK struct error *bpf_programs_load(program_set wanted, struct bpf_programs **programs);
void bpf_programs_destroy(struct bpf_programs *programs);

MUST_CHECK struct error *bpf_programs_configure(struct bpf_programs *programs,
						const struct bpf_settings *settings);

/* These return false with errno set. */
MUST_CHECK bool bpf_programs_attach(struct bpf_programs *programs, unsigned jobs, int event_fd);
MUST_CHECK bool bpf_programs_set_stack_output(struct bpf_programs *programs, int cpu, int event_fd);
