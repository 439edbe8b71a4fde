/**
 * @file
 * What the user asked xrec for. Text is borrowed from the command line.
 */
#pragma once

#include "kernel/live/event_syntax.h"
#include "kernel/live/proc.h"
#include "record/triggers.h"
#include "resolve/binaries/binary.h"

enum call_graph_method {
	CALL_GRAPH_UNSET,
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR,
};

struct call_graph {
	enum call_graph_method method;
	uint32_t stack_size; // DWARF: bytes to copy, or 0 for the default
	uint16_t max_stack;  // FP: frames, or 0 for the kernel's limit
};

/** Reads such as "fp" or "dwarf,16384". */
MUST_CHECK struct error *call_graph_parse(const char *text, struct call_graph *graph);

enum sampler_choice {
	SAMPLER_AUTO,
	SAMPLER_BPF,
	SAMPLER_PERF,
};

/** A delay that only a signal ends. */
#define START_PAUSED UINT64_MAX

/** What is not asked for is 0. */
struct rotation_options {
	uint64_t every_ns, keep_bytes;
	uint64_t last_ns, after_ns, memory_bytes;
	trigger_list triggers;
};

struct record_options {
	cli_words command; // empty, or with a NULL after its last word
	id_list pids, tids;
	bool with_children;
	bool all_cpus;
	cpu_list cpus;
	char *cgroups; // separated by commas
	uint64_t duration_ns, delay_ns;

	struct event_specs events;
	uint64_t frequency, period;
	struct call_graph call_graph;
	bool stacks_for_all; // -g
	bool data_addresses, branches, weights;
	bool switch_events, namespaces, all_cgroups;
	int clock;
	size_t sampler; // a sampler_choice

	const char *output;
	cli_words labels; // KEY=VALUE
	bool quiet;
	struct rotation_options rotation;
	uint64_t ring_size; // in bytes, a power of two; 0 leaves it to us
	bool keep_stacks;
	bool no_runtimes;
	struct binary_search search;
};

extern const struct cli_option target_options[], sampling_options[], output_options[],
	rotation_options[];

/** Sets the defaults, and then what the environment says. */
MUST_CHECK struct error *record_options_init(struct record_options *options);

/** Call it once all are given: checks them against each other, and fills in what follows. */
MUST_CHECK struct error *record_options_finish(struct record_options *options);
void record_options_deinit(struct record_options *options);

/** Whether an option was given that only the samples of an event such as `cycles` can satisfy. */
bool record_options_ask_for_sampling(const struct record_options *options);
