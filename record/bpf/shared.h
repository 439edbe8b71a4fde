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
	ABOVE_START_STACK = 64, // bytes, which the first frame may have popped
	MOST_REGISTERS = 33,
	MOST_CHAIN_FRAMES = 127,
	SYSCALL_ARGUMENTS = 6,
};

struct bpf_settings {
	__u64 mark;	    // the config2 of an event that each of our tasks has; 0 if all are ours
	__u32 stack_limit;  // the most to copy of a stack whose top is known
	__u32 default_copy; // how much to copy of any other
	__u32 wake_bytes;   // xrec is woken each time that a CPU has sent so many in messages
	__u32 hooks_are_on;
};

/**
 * The raw data of a bpf-output sample, or the body of a message. The pieces of a stack are just
 * ahead of their own sample in its ring. The first has offset 0, even if it is empty. Pages that
 * were absent lie between pieces.
 */
struct stack_piece {
	__u32 offset; // from the stack pointer
	__u32 size;
	__u8 bytes[PAGES_IN_A_PIECE * STACK_PAGE];
};

/* The offset of a piece that holds a runtime_message. Those follow the pieces of the stack. */
#define PIECE_OF_RUNTIME 0xffffffff

/** Tells one run of a program from others, in any pid namespace. A forked child has its parent's.
 */
struct program_key {
	__u64 start_code, start_stack;
};

enum message_kind {
	MESSAGE_STACK_PIECE,
	MESSAGE_BLOCKED,   // a struct departure
	MESSAGE_PREEMPTED, // likewise
	MESSAGE_SWITCH_IN,
	MESSAGE_WAKEUP,
	MESSAGE_SYSCALL_ENTER,
	MESSAGE_SYSCALL_EXIT,
};

/** The start of what a hook sends through its CPU's BPF ring buffer. */
struct message {
	__u64 time;
	__u32 tid, pid; // all ones for a task that is not ours
	__u32 kind;
	__u32 lost; // messages of this CPU so far
};

/** A thread leaves its CPU. The message is cut after the last frame. */
struct departure {
	struct message head;
	__u64 registers[MOST_REGISTERS]; // of user space, by their bits in sample_regs_user
	__u32 abi;
	__u16 kernel_frames, user_frames;
	__u64 frames[2 * MOST_CHAIN_FRAMES];
};

struct wakeup_message {
	struct message head; // of the waker
	char comm[16];
	__s64 tid, priority, cpu;
};

struct syscall_message {
	struct message head;
	__u64 ip;
	__s64 number;
	__u64 values[SYSCALL_ARGUMENTS]; // an exit is cut after one, its result
};

/** What the hooks keep for each CPU. */
struct message_counts {
	__u32 lost;
	__u32 bytes_since_waking;
};
