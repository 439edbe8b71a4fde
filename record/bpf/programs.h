/**
 * @file
 * Loads the BPF programs of sampler.bpf.c, and attaches them. One thread uses them, unless a
 * function says otherwise.
 */
#pragma once

#include "base/error.h"
#include "record/bpf/shared.h"

enum bpf_job {
	JOB_NONE,

	// For a perf event, which still writes its own samples.
	JOB_FILTER, // drops a sample unless its task is ours
	JOB_COPY,   // sends the whole user stack ahead of it
	JOB_FILTER_AND_COPY,

	// Hooks on tracepoints. All but the last two stand in for an event.
	JOB_FIRST_HOOK,
	JOB_SWITCH = JOB_FIRST_HOOK,
	JOB_WAKEUP,
	JOB_SYSCALL_ENTER,
	JOB_SYSCALL_EXIT,
	JOB_EXEC, // wakes us through the side-band ring
	JOB_FORK, // with JOB_EXEC, keeps a task ours to its very end
	JOB_COUNT,
};

static inline bool job_filters(enum bpf_job job)
{
	return job == JOB_FILTER || job == JOB_FILTER_AND_COPY;
}

static inline bool job_copies(enum bpf_job job)
{
	return job == JOB_COPY || job == JOB_FILTER_AND_COPY;
}

static inline bool job_is_hook(enum bpf_job job)
{
	return job >= JOB_FIRST_HOOK;
}

/** The name of its program. */
const char *bpf_job_name(enum bpf_job job);

struct bpf_programs;

/** `jobs` has a bit for each. The error says why BPF cannot be used here. */
MUST_CHECK struct error *bpf_programs_load(uint32_t jobs, struct bpf_programs **programs);
void bpf_programs_destroy(struct bpf_programs *programs);

/** Gives the programs their settings, and attaches the hooks, which are off at first. */
MUST_CHECK struct error *bpf_programs_start(struct bpf_programs *programs,
					    const struct bpf_settings *settings);
void bpf_programs_switch_hooks(struct bpf_programs *programs, bool on);

/** Detaches the hooks. Returns how often the kernel skipped one, because it was already running. */
uint64_t bpf_programs_stop(struct bpf_programs *programs);

/** Returns false with errno set. */
MUST_CHECK bool bpf_programs_attach(struct bpf_programs *programs, enum bpf_job job, int event_fd);

/** The descriptor of one of their maps, which stays theirs. */
int bpf_programs_map(const struct bpf_programs *programs, const char *name);
