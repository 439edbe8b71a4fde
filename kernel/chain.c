#include "kernel/chain.h"

#include "kernel/abi.h"

const char *chain_end_name(enum chain_end end)
{
	static const char *const names[CHAIN_END_COUNT] = {
		[CHAIN_AS_RECORDED] = "as recorded",
		[CHAIN_ROOT] = "root",
		[CHAIN_NO_USER_STACK] = "no user stack",
		[CHAIN_COPY_ENDED] = "end of stack copy",
		[CHAIN_SHORTENED] = "shortened under load",
		[CHAIN_UNMAPPED] = "unmapped address",
		[CHAIN_NO_BINARY] = "binary not found",
		[CHAIN_NO_RULE] = "no unwind rule",
		[CHAIN_BAD_RULE] = "unusable unwind rule",
		[CHAIN_TOO_DEEP] = "depth limit",
		[CHAIN_UNKNOWN_ARCH] = "unsupported architecture",
		[CHAIN_PAGE_ABSENT] = "stack page not present",
		[CHAIN_JOINED] = "joined to root",
	};
	return end < CHAIN_END_COUNT ? names[end] : "unknown";
}

uint8_t chain_marker_cpumode(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	default: // what we cannot place is, like a guest's, never named from the host
		return PERF_RECORD_MISC_GUEST_USER;
	}
}
