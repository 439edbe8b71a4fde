#include "kernel/chain.h"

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
	};
	return end < CHAIN_END_COUNT ? names[end] : "unknown";
}
