/**
 * @file
 * The numbers of perf.data that its reader and its writer share. docs/perf-data.md has the limits.
 */
#pragma once

#include "kernel/record.h"

/** "PERFILE2" as a u64 in the writer's byte order. */
#define PERF_MAGIC UINT64_C(0x32454c4946524550)

enum {
	PERF_PIPE_HEADER_SIZE = 16,
	PERF_FILE_HEADER_SIZE = 104,
	PERF_SECTION_SIZE = 16, // {u64 offset, size}
	PERF_AUXTRACE_SIZE = 48,
};

enum perf_feature_bit {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,

	FEATURE_SIMPLEPERF_FILE = 128,
	FEATURE_SIMPLEPERF_META_INFO = 129,
	FEATURE_SIMPLEPERF_FILE2 = 132,
	FEATURE_SIMPLEPERF_INIT_MAP = 134,

	FEATURE_COUNT = 256,
};

enum event_update_kind {
	EVENT_UPDATE_UNIT,
	EVENT_UPDATE_SCALE,
	EVENT_UPDATE_NAME,
	EVENT_UPDATE_CPUS,
};

/** In these records, `misc` is the upper half of the size. */
enum simpleperf_record_type {
	SIMPLEPERF_FIRST_TYPE = 32769,
	SIMPLEPERF_KERNEL_SYMBOL = SIMPLEPERF_FIRST_TYPE,
	SIMPLEPERF_DSO,
	SIMPLEPERF_SYMBOL,
	SIMPLEPERF_SPLIT,
	SIMPLEPERF_SPLIT_END,
	SIMPLEPERF_EVENT_ID,
	SIMPLEPERF_TRACING_DATA = 32777,
};

/** The name in GROUP_DESC of a group that has none. */
#define PERF_ANONYMOUS_GROUP "{anon_group}"

/** Set in a build id record whose id has its size beside it. */
#define MISC_BUILD_ID_SIZE BIT(15)

/** Whether all that the record says ends up in the trace's descriptors, or only frames others. */
static inline bool perf_record_is_container(uint32_t type)
{
	switch (type) {
	case RECORD_HEADER_ATTR ... RECORD_FINISHED_ROUND:
	case RECORD_HEADER_FEATURE ... RECORD_COMPRESSED2:
	case SIMPLEPERF_KERNEL_SYMBOL ... SIMPLEPERF_EVENT_ID:
	case SIMPLEPERF_TRACING_DATA:
		return true;
	default:
		return false;
	}
}

/**
 * Our own addition to the VERSION section, after its string, where other readers stop: this mark
 * with its NUL, a u32 count, and for each of the trace's properties a key and a value as perf's
 * strings. A feature of our own would not do, since perf 6.1 stops at one in a pipe.
 */
#define PERF_PROPERTIES_MARK "xtrprop"
