#include "kernel/event_names.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <strings.h>

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

const struct generic_event generic_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles", "cycles of the CPU's clock" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL, "instructions completed" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL, "uses of the last cache" },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL, "misses in the last cache" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "branches completed" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL, "branches predicted wrongly" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL, "cycles of the bus's clock" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
	  "cycles in which nothing was issued" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	  "cycles in which nothing was completed" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL, "cycles at the CPU's nominal speed" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL, "time, by a timer on each CPU" },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL, "time that the task ran" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults", "page faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs", "times a task left its CPU" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations", "moves to another CPU" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL, "page faults served from memory" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL, "page faults that waited for storage" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL, "unaligned accesses mended" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL, "instructions emulated" },
	{ SOFTWARE(DUMMY), "dummy", NULL, "nothing" },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output", NULL, "what BPF programs write" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches", NULL, "switches to another cgroup" },
	{ 0 },
};

enum {
	SPELLINGS = 5,
	LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Rows are in the kernel's order, usual name first. */
struct cache_word {
	const char *spellings[SPELLINGS];
	unsigned operations; // that a cache has
};

static const struct cache_word caches[] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data" }, LOADS | STORES | PREFETCHES },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction" }, LOADS | PREFETCHES },
	{ { "LLC", "L2" }, LOADS | STORES | PREFETCHES },
	{ { "dTLB", "d-tlb", "Data-TLB" }, LOADS | STORES | PREFETCHES },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, LOADS },
	{ { "branch", "branches", "bpu", "btb", "bpc" }, LOADS },
	{ { "node" }, LOADS | STORES | PREFETCHES },
};

static const struct cache_word operations[] = {
	{ { "load", "loads", "read" } },
	{ { "store", "stores", "write" } },
	{ { "prefetch", "prefetches", "speculative-read", "speculative-load" } },
};

static const struct cache_word results[] = {
	{ { "refs", "Reference", "ops", "access" } },
	{ { "misses", "miss" } },
};

/** Takes a word, and the dash after it, from the front of the text. Returns its row, or -1. */
static int take_word(const char **text, const struct cache_word *words, size_t count)
{
	for (size_t row = 0; row < count; row++) {
		for (size_t i = 0; i < SPELLINGS && words[row].spellings[i]; i++) {
			size_t length = strlen(words[row].spellings[i]);
			if (strncasecmp(*text, words[row].spellings[i], length) != 0)
				continue;
			const char *end = *text + length;
			if (!*end || (*end == '-' && end[1])) {
				*text = end + !!*end;
				return (int)row;
			}
		}
	}
	return -1;
}

static bool name_cache_event(uint64_t config, char name[CACHE_NAME_SIZE])
{
	uint8_t cache = config, operation = config >> 8, result = config >> 16;
	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) ||
	    result >= ARRAY_SIZE(results) || !(caches[cache].operations & BIT(operation)))
		return false;
	snprintf(name, CACHE_NAME_SIZE, "%s-%s%s", caches[cache].spellings[0],
		 operations[operation].spellings[!result], result ? "-misses" : "");
	return true;
}

static bool find_cache_event(const char *name, struct attr *attr)
{
	int cache = take_word(&name, caches, ARRAY_SIZE(caches));
	int operation = take_word(&name, operations, ARRAY_SIZE(operations));
	int result = take_word(&name, results, ARRAY_SIZE(results));
	if (operation < 0)
		operation = take_word(&name, operations, ARRAY_SIZE(operations));
	operation = MAX(operation, 0);
	if (cache < 0 || *name || !(caches[cache].operations & BIT(operation)))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = cache | operation << 8 | MAX(result, 0) << 16;
	return true;
}

bool event_name_find(const char *name, struct attr *attr)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (!strcmp(name, event->name) || (event->alias && !strcmp(name, event->alias))) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	return find_cache_event(name, attr);
}

bool cache_event_next(unsigned *position, uint64_t *config, char name[CACHE_NAME_SIZE])
{
	const unsigned per_cache = ARRAY_SIZE(operations) * ARRAY_SIZE(results);
	while (*position < ARRAY_SIZE(caches) * per_cache) {
		unsigned i = (*position)++;
		*config = i / per_cache | i % per_cache / ARRAY_SIZE(results) << 8 |
			  i % ARRAY_SIZE(results) << 16;
		if (name_cache_event(*config, name))
			return true;
	}
	return false;
}

static const char *generic_name(uint32_t type, uint64_t config, const char *otherwise)
{
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == type && event->config == config)
			return event->name;
	return otherwise;
}

static void add_modifiers(struct buffer *name, uint64_t flags)
{
	AUTO_BUFFER letters = { 0 };
	if (flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER | ATTR_EXCLUDE_HV))
		buffer_printf(&letters, "%s%s%s", flags & ATTR_EXCLUDE_KERNEL ? "" : "k",
			      flags & ATTR_EXCLUDE_USER ? "" : "u",
			      flags & ATTR_EXCLUDE_HV ? "" : "h");
	buffer_add_repeated(&letters, 'p', (flags & ATTR_PRECISE_MASK) >> ATTR_PRECISE_SHIFT);
	// The perf that wrote such files left guests out unless the event had modifiers.
	if (flags & ATTR_EXCLUDE_HOST || !!(flags & ATTR_EXCLUDE_GUEST) == !!letters.size)
		buffer_printf(&letters, "%s%s", flags & ATTR_EXCLUDE_HOST ? "" : "H",
			      flags & ATTR_EXCLUDE_GUEST ? "" : "G");
	if (letters.size)
		buffer_printf(name, ":%s", buffer_text(&letters));
}

char *event_default_name(const struct attr *attr)
{
	AUTO_BUFFER name = { 0 };
	char cache[CACHE_NAME_SIZE];
	switch (attr->type) {
	case PERF_TYPE_HARDWARE: // the upper half of its config may name a PMU
		buffer_add_text(&name, generic_name(attr->type, (uint32_t)attr->config,
						    "unknown-hardware"));
		break;
	case PERF_TYPE_SOFTWARE:
		buffer_add_text(&name, generic_name(attr->type, attr->config, "unknown-software"));
		break;
	case PERF_TYPE_HW_CACHE:
		buffer_add_text(&name,
				name_cache_event(attr->config, cache) ? cache : "invalid-cache");
		break;
	case PERF_TYPE_RAW:
		buffer_printf(&name, "raw 0x%" PRIx64, attr->config);
		break;
	case PERF_TYPE_BREAKPOINT:
		buffer_printf(&name, "mem:0x%" PRIx64 ":%s%s%s", attr->config1,
			      attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			      attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			      attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
		break;
	case PERF_TYPE_TRACEPOINT:
		return mem_strdup("unknown tracepoint");
	default:
		return mem_printf("unknown attr type: %" PRIu32, attr->type);
	}
	add_modifiers(&name, attr->flags);
	return buffer_take_text(&name);
}
