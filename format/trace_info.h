/**
 * @file
 * Everything about a trace except its records. A zeroed one is empty.
 *
 * Strings and spans live in `arena`, or in the input file for as long as it is open. What is not
 * known is NULL or zero. It is read-only, and so thread-safe, while records flow.
 */
#pragma once

#include "kernel/record.h"

/** An entry of perf's build id table, for mappings that do not carry their own. */
struct listed_build_id {
	const char *path;
	struct build_id build_id;
	int32_t pid; // of the machine: -1 for the host
	uint16_t cpumode;
};

/** A feature section of the perf.data that this came from, in the byte order of the records. */
struct perf_feature {
	uint32_t bit;
	struct span body;
};

struct trace_property {
	const char *key;
	const char *value;
};

struct trace_info {
	struct event_list events;

	const char *hostname;
	const char *arch;     // as `uname -m` has it
	const char *kernel;   // as `uname -r` has it
	const char *boot_id;  // as /proc/sys/kernel/random/boot_id has it
	const char *recorder; // such as "xrec 0.1.0" or "perf 6.1.0"
	const char *cpu_model;
	uint64_t cpu_count;
	VECTOR(const char *) command; // the recorder's own arguments, its name first

	// One instant on two clocks: since the Unix epoch, and on the clock of the records.
	uint64_t wall_ns, clock_ns;
	uint64_t last_sample_time; // if a perf.data's header has it, or 0
	uint64_t written_ns;	   // when its file last changed, since the Unix epoch

	struct span tracing_data; // tracepoint formats, in the layout of perf's TRACING_DATA
	struct span kallsyms;	  // the text of the recorded kernel's /proc/kallsyms
	VECTOR(struct listed_build_id) build_ids;
	VECTOR(struct perf_feature) perf_features; // kept whole, so that a copy loses nothing
	VECTOR(struct trace_property) properties;  // what recording modes tell their readers

	struct arena arena;
};

/** Copies both strings. A key may have several values. */
void trace_info_add_property(struct trace_info *info, const char *key, const char *value);

/** The first value of the key, or NULL. */
const char *trace_info_property(const struct trace_info *info, const char *key);

/** The first event of that name, which may be NULL, or else NULL. */
const struct event *trace_info_find_event(const struct trace_info *info, const char *name);

/** The first event whose name is the key's value, or NULL. */
const struct event *trace_info_named_event(const struct trace_info *info, const char *key);

void trace_info_deinit(struct trace_info *info);
