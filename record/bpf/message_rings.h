/**
 * @file
 * The BPF ring buffers through which the hooks send their messages. Each CPU has its own, so that
 * none waits for another. One thread reads them.
 */
#pragma once

#include "kernel/live/cpu_list.h"
#include "record/bpf/programs.h"

/** What reads the messages. */
struct message_reader {
	void (*take)(void *context, int cpu, const struct message *message);
	/** So many of the CPU's messages were lost, from one time to the other. */
	void (*lose)(void *context, int cpu, uint64_t count, uint64_t since, uint64_t until);
	void *context;
};

struct message_rings;

/** `size` is a power of two. The programs must outlive the rings. */
MUST_CHECK struct error *message_rings_create(const struct bpf_programs *programs,
					      const cpu_list *cpus, size_t size,
					      struct message_rings **rings);
void message_rings_destroy(struct message_rings *rings);

/** Readable when a hook has asked for the rings to be read. */
int message_rings_fd(const struct message_rings *rings);

/** Gives what each ring holds now, or a little more. */
void message_rings_read(struct message_rings *rings, struct message_reader reader);
