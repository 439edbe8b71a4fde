/**
 * @file
 * A task's registers in user space, on x86-64 and arm64. The running kernel's BTF tells which.
 */
#pragma once

enum {
	COMPAT_SP = 13, // arm64's register for a 32-bit program's stack pointer
	COMPAT_PC = 15,
	X86_PRIVILEGE_MASK = 3,
	ARM64_MODE_MASK = 0xf,
};

static __always_inline bool is_x86(void)
{
	return bpf_core_field_exists(((struct pt_regs___x86 *)0)->orig_ax);
}

/** The stack pointer cannot tell: x86 enters and leaves a system call on the user's. */
static __always_inline bool is_in_user_space(const struct pt_regs *regs)
{
	const struct pt_regs___x86 *x86 = (const void *)regs;
	const struct pt_regs___arm64 *arm = (const void *)regs;
	return is_x86() ? BPF_CORE_READ(x86, cs) & X86_PRIVILEGE_MASK
			: !(BPF_CORE_READ(arm, pstate) & ARM64_MODE_MASK);
}

static __always_inline __u64 stack_pointer_in(const struct pt_regs *regs)
{
	const struct pt_regs___arm64 *arm = (const void *)regs;
	if (!is_x86() && BPF_CORE_READ(arm, pstate) & PSR_MODE32_BIT)
		return BPF_CORE_READ(arm, regs[COMPAT_SP]);
	return BPF_CORE_READ(regs, sp);
}

static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	const struct task_struct___x86 *x86 = (const void *)task;
	const struct task_struct___arm64 *arm = (const void *)task;
	return is_x86() ? BPF_CORE_READ(x86, thread.fsbase)
			: BPF_CORE_READ(arm, thread.uw.tp_value);
}

/** Fills `to` in the order of asm/perf_regs.h, and returns a PERF_SAMPLE_REGS_ABI_*. */
static __always_inline __u32 read_registers(const struct pt_regs *regs, __u64 *to)
{
	const struct pt_regs___x86 *x86 = (const void *)regs;
	const struct pt_regs___arm64 *arm = (const void *)regs;
	if (is_x86()) {
		to[0] = x86->ax, to[1] = x86->bx, to[2] = x86->cx, to[3] = x86->dx;
		to[4] = x86->si, to[5] = x86->di, to[6] = x86->bp, to[7] = x86->sp, to[8] = x86->ip;
		to[16] = x86->r8, to[17] = x86->r9, to[18] = x86->r10, to[19] = x86->r11;
		to[20] = x86->r12, to[21] = x86->r13, to[22] = x86->r14, to[23] = x86->r15;
		return (__u16)x86->cs == USER32_CS ? PERF_SAMPLE_REGS_ABI_32
						   : PERF_SAMPLE_REGS_ABI_64;
	}
	bpf_core_read(to, MOST_REGISTERS * sizeof(*to), &arm->regs); // sp and pc follow them
	if (!(arm->pstate & PSR_MODE32_BIT))
		return PERF_SAMPLE_REGS_ABI_64;
	to[COMPAT_PC] = arm->pc;
	return PERF_SAMPLE_REGS_ABI_32;
}

/** Fills in what the registers say of the system call that the task is in. */
static __always_inline void read_syscall(struct task_struct *task, struct syscall_message *call)
{
	const struct pt_regs___x86 *x86 = (const void *)bpf_task_pt_regs(task);
	const struct pt_regs___arm64 *arm = (const void *)x86;
	call->ip = is_x86() ? x86->ip : arm->pc;
	call->number = is_x86() ? (int)x86->orig_ax : arm->syscallno;
}

static __always_inline void read_arguments(struct task_struct *task, __u64 *to)
{
	const struct pt_regs___x86 *x86 = (const void *)bpf_task_pt_regs(task);
	const struct pt_regs___arm64 *arm = (const void *)x86;
	if (!is_x86()) {
		bpf_core_read(to, SYSCALL_ARGUMENTS * sizeof(*to), &arm->regs);
	} else if (((const struct task_struct___x86 *)task)->thread_info.status & TS_COMPAT) {
		to[0] = x86->bx, to[1] = x86->cx, to[2] = x86->dx;
		to[3] = x86->si, to[4] = x86->di, to[5] = x86->bp;
	} else {
		to[0] = x86->di, to[1] = x86->si, to[2] = x86->dx;
		to[3] = x86->r10, to[4] = x86->r8, to[5] = x86->r9;
	}
}
