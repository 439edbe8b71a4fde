/**
 * @file
 * The fields of the kernel's structs that the BPF programs read. libbpf finds each by its name in
 * the running kernel's BTF. A suffix after three underscores is a variant of the same struct.
 */
#pragma once

#include <linux/perf_event.h>

#define RELOCATED __attribute__((preserve_access_index))

enum {
	PF_KTHREAD = 0x00200000,
	PSR_MODE32_BIT = 0x10,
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
	unsigned int flags;
	int pid, tgid;
	struct mm_struct *mm;
	int *clear_child_tid;
	struct perf_event_context *perf_event_ctxp;
} RELOCATED;

/* Before Linux 6.2 a task has one context for hardware events, and then one for software's. */
struct task_struct___two_contexts {
	struct perf_event_context *perf_event_ctxp[2];
} RELOCATED;

struct task_struct___x86 {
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

struct pt_regs___arm64 {
	__u64 regs[31];
	__u64 pstate;
} RELOCATED;

struct bpf_perf_event_data_kern {
	struct pt_regs *regs;
} RELOCATED;

/* A program's context, which the verifier knows by this name. It is really the struct above. */
struct bpf_perf_event_data {
	__u64 unread;
};
