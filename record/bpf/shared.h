/**
 * @file
 * What the BPF programs and xrec both know. It is compiled for both.
 */
#pragma once

#include <linux/types.h>

enum {
	STACK_PAGE = 4096,    // no machine's pages are smaller
	PAGES_IN_A_PIECE = 7, // a per-CPU value must be under 32 KB
	LARGEST_WHOLE_STACK = 8 << 20,
};

struct bpf_settings {
	__u64 mark;	    // the config2 of an event that each of our tasks has
	__u32 stack_limit;  // the most to copy of a stack whose top is known
	__u32 default_copy; // how much to copy of any other
};

/**
 * The raw data of a bpf-output sample. The pieces of a stack are just ahead of their own sample in
 * its ring. The first has offset 0, even if it is empty. Pages that were absent lie between pieces.
 */
struct stack_piece {
	__u32 offset; // from the stack pointer
	__u32 size;
	__u8 bytes[PAGES_IN_A_PIECE * STACK_PAGE];
};
