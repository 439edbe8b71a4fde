/**
 * @file
 * The fields of the kernel's structs that the BPF programs read. libbpf finds each by its name in
 * the running kernel's BTF. A suffix after three underscores is a variant of the same struct.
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
	unsigned long start_stack;
} RELOCATED;

struct task_struct {
	unsigned int __state, flags;
	int pid, tgid, prio;
	char comm[16];
	struct pid *thread_pid;
	struct mm_struct *mm;
	int *clear_child_tid;
	struct perf_event_context *perf_event_ctxp;
} RELOCATED;

/* Before Linux 6.2 a task has one context for hardware events, and then one for software's. */
struct task_struct___two_contexts {
	struct perf_event_context *perf_event_ctxp[2];
} RELOCATED;

/* Since Linux 5.16. */
struct task_struct___cpu_in_info {
	struct thread_info___cpu {
		__u32 cpu;
	} RELOCATED thread_info;
} RELOCATED;

struct task_struct___own_cpu {
	unsigned int cpu;
} RELOCATED;

struct task_struct___x86 {
	struct thread_info___x86 {
		__u32 status;
	} RELOCATED thread_info;
	struct thread_struct___x86 {
		unsigned long fsbase;
	} RELOCATED thread;
} RELOCATED;

struct task_struct___arm64 {
	struct thread_struct___arm64 {
		struct {
			unsigned long tp_value;
		} RELOCATED uw;
	} RELOCATED thread;
} RELOCATED;

struct pt_regs {
	unsigned long sp;
} RELOCATED;

struct pt_regs___x86 {
	unsigned long ax, bx, cx, dx, si, di, bp, sp, ip, cs, orig_ax;
	unsigned long r8, r9, r10, r11, r12, r13, r14, r15;
} RELOCATED;

struct pt_regs___arm64 {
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
