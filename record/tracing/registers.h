/**
 * @file
 * The registers of a 64-bit thread in a ptrace stop, on x86-64 and arm64. Elsewhere all fails.
 */
#pragma once

#include "base/compiler.h"

#if defined(__x86_64__) || defined(__aarch64__)
#define REGISTERS_ARE_KNOWN true
#else
#define REGISTERS_ARE_KNOWN false
#endif

struct sampled_registers {
	uint64_t pc, sp, thread_pointer;
	uint64_t by_perf_bit[64];
};

MUST_CHECK bool registers_sample(int32_t tid, struct sampled_registers *sampled);

struct system_call {
	long number;
	uint64_t arguments[4];
};

/** Whether the thread, which has stopped for a signal, is about to return EINTR, and from what. */
bool registers_find_interrupted(int32_t tid, struct system_call *call);

/** Makes it repeat that call instead. Only the last argument may differ. */
void registers_restart(int32_t tid, const struct system_call *call);

/** Makes a thread that has stopped at the end of an exec begin with another, which must succeed. */
void registers_exec(int32_t tid, uint64_t path, uint64_t arguments, uint64_t environment);
