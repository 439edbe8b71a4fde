/**
 * @file
 * The fields of the kernel's structs that the BPF programs read. libbpf finds each by its name in
 * the running kernel's BTF. Its search takes milliseconds for each struct, so one struct has the
 * fields of every kernel. A suffix after three underscores makes a variant, where a type differs.
 */
#pragma once

#include <linux/perf_event.h>

#define RELOCATED __attribute__((preserve_access_index))

enum {
	PF_EXITING = 0x00000004,
	PF_KTHREAD = 0x00200000,
	TASK_RUNNING = 0,
	PSR_MODE32_BIT = 0x10, // arm64
	TS_COMPAT = 2,	       // x86: in a 32-bit system call
	USER32_CS = 0x23,      // x86
};

struct list_head {
	struct list_head *next;
} RELOCATED;

struct perf_event {
	struct list_head event_entry;
	struct perf_event_attr attr;
} RELOCATED;

struct perf_event_context {
	struct list_head event_list;
} RELOCATED;

struct mm_struct {
	unsigned long start_code, start_stack;
} RELOCATED;

struct task_struct {
	unsigned int __state, flags;
	int pid, tgid, prio;
	char comm[16];
	struct pid *thread_pid;
	struct mm_struct *mm;
	int *clear_child_tid;
	struct perf_event_context *perf_event_ctxp;
	unsigned int cpu; // before Linux 5.16
	struct thread_info {
		__u32 cpu;
		__u32 status; // x86-64
	} RELOCATED thread_info;
	struct thread_struct {
		unsigned long fsbase; // x86-64
		struct {
			unsigned long tp_value; // arm64
		} RELOCATED uw;
	} RELOCATED thread;
} RELOCATED;

/* Before Linux 6.2 a task has one context for hardware events, and then one for software's. */
struct task_struct___two_contexts {
	struct perf_event_context *perf_event_ctxp[2];
} RELOCATED;

struct pt_regs {
	unsigned long sp;
	// x86-64
	unsigned long ax, bx, cx, dx, si, di, bp, ip, cs, orig_ax;
	unsigned long r8, r9, r10, r11, r12, r13, r14, r15;
	// arm64
	__u64 regs[31];
	__u64 pc, pstate;
	__s32 syscallno;
} RELOCATED;

struct bpf_perf_event_data_kern {
	struct pt_regs *regs;
} RELOCATED;

/* A program's context, which the verifier knows by this name. It is really the struct above. */
struct bpf_perf_event_data {
	__u64 unread;
};
