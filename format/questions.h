/**
 * @file
 * What xrec's modes tell the readers of a trace: keys of trace_info.properties, and their meaning.
 */
#pragma once

/**
 * Its value names the event that is sampled whenever a thread leaves its CPU, just ahead of the
 * switch record.
 */
#define PROPERTY_OFF_CPU "off-cpu"

/** The event that readers derive from those. */
#define OFF_CPU_EVENT "off-cpu"

/**
 * Its value names the sched:sched_wakeup event that tells when a blocked thread could run again.
 */
#define PROPERTY_WAKEUPS "off-cpu.wakeups"

/** Its value is "bpf" or "perf", as for `xrec --sampler`. */
#define PROPERTY_SAMPLER "sampler"

/** Its value is random, and the same in all pieces, saves and copies of one run of xrec. */
#define PROPERTY_RECORDING "recording"

/** Each value is KEY=VALUE, as given to `xrec --label`. */
#define PROPERTY_LABEL "label"

/** Its value says what made the flight recorder save the trace. */
#define PROPERTY_TRIGGER "trigger"

/** Its value is how many calls the CPU holds for `--call-graph lbr`. */
#define PROPERTY_LBR_DEPTH "lbr.depth"

/** READ records hold running totals. The first of each counter marks its start. */
#define PROPERTY_COUNTERS "counters"

/** The raw_syscalls tracepoints were recorded only to derive this event from. */
#define PROPERTY_SYSCALLS "syscalls"
#define SYSCALLS_EVENT "syscalls"

/**
 * Its value names the tracepoint that all probes of functions share. Its fields are `sp`, the stack
 * pointer; `function`, a number; `role`, which holds the bits below; and perhaps `pop`, which is to
 * be added to `sp` where a probe stands just ahead of a return, and `jmp_buf`, the low half of the
 * address that setjmp or longjmp is given.
 */
#define PROPERTY_CALLS "calls"

/** Some probe's `pop` is not 0. A reader that ignored it would take those calls never to return. */
#define PROPERTY_CALLS_POP "calls.pop"
#define CALLS_EVENT "calls"

enum probe_role {
	PROBE_ENTRY = 1,
	PROBE_RETURN = 2,
	PROBE_JUMP = 4,	  // it may leave the function: it has, unless the same call is seen again
	PROBE_LOOP = 8,	  // it may go back to the first instruction, which is then no new call
	PROBE_CATCH = 16, // an exception was caught: calls from here down are over
	PROBE_SETJMP = 32,
	PROBE_LONGJMP = 64,
};

/**
 * Its value names the event whose READ records say how much CPU time was used, and how much of that
 * was sampled: see `struct cpu_time_record`.
 */
#define PROPERTY_CPU_TIME "cpu-time"

/** It has no value. The trace starts in the middle of its recording, as a later piece does. */
#define PROPERTY_CONTINUES "continues"

/** Each value names an event whose samples stand for that time. On a hybrid CPU there are two. */
#define PROPERTY_CPU_TIME_SAMPLER "cpu-time.sampler"

/**
 * A saved selection holds more than was selected: the other end of a wait, for one. So it holds the
 * selection too, and readers apply that. This key starts one, and each "selection.OPTION" that
 * follows has a value of that option.
 */
#define PROPERTY_SELECTION "selection"

/*
 * What its spans took from records that are left out: the time of the last, and "START END" for
 * each stretch in which some were lost. All are in decimal nanoseconds.
 */
#define PROPERTY_SPANS_END "spans.end"
#define PROPERTY_SPANS_BLIND "spans.blind"

/**
 * In the `misc` of a saved selection's FORK, where the kernel does not use this bit: the task's
 * next switch in the file may not be its first, so how long it waited to start is unknown.
 */
#define MISC_FORK_DETACHED (1 << 14)
