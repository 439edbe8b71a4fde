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
	return bpf_core_field_exists(((struct pt_regs *)0)->orig_ax);
}

/** The stack pointer cannot tell: x86 enters and leaves a system call on the user's. */
static __always_inline bool is_in_user_space(const struct pt_regs *regs)
{
	return is_x86() ? BPF_CORE_READ(regs, cs) & X86_PRIVILEGE_MASK
			: !(BPF_CORE_READ(regs, pstate) & ARM64_MODE_MASK);
}

static __always_inline __u64 stack_pointer_in(const struct pt_regs *regs)
{
	if (!is_x86() && BPF_CORE_READ(regs, pstate) & PSR_MODE32_BIT)
		return BPF_CORE_READ(regs, regs[COMPAT_SP]);
	return BPF_CORE_READ(regs, sp);
}

static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	return is_x86() ? BPF_CORE_READ(task, thread.fsbase)
			: BPF_CORE_READ(task, thread.uw.tp_value);
}

/** Fills `to` in the order of asm/perf_regs.h, and returns a PERF_SAMPLE_REGS_ABI_*. */
static __always_inline __u32 read_registers(const struct pt_regs *regs, __u64 *to)
{
	if (is_x86()) {
		to[0] = regs->ax, to[1] = regs->bx, to[2] = regs->cx, to[3] = regs->dx;
		to[4] = regs->si, to[5] = regs->di, to[6] = regs->bp, to[7] = regs->sp,
		to[8] = regs->ip;
		to[16] = regs->r8, to[17] = regs->r9, to[18] = regs->r10, to[19] = regs->r11;
		to[20] = regs->r12, to[21] = regs->r13, to[22] = regs->r14, to[23] = regs->r15;
		return (__u16)regs->cs == USER32_CS ? PERF_SAMPLE_REGS_ABI_32
						    : PERF_SAMPLE_REGS_ABI_64;
	}
	bpf_core_read(to, MOST_REGISTERS * sizeof(*to), &regs->regs); // sp and pc follow them
	if (!(regs->pstate & PSR_MODE32_BIT))
		return PERF_SAMPLE_REGS_ABI_64;
	to[COMPAT_PC] = regs->pc;
	return PERF_SAMPLE_REGS_ABI_32;
}

/** Fills in what the registers say of the system call that the task is in. */
static __always_inline void read_syscall(struct task_struct *task, struct syscall_message *call)
{
	const struct pt_regs *regs = (const void *)bpf_task_pt_regs(task);
	call->ip = is_x86() ? regs->ip : regs->pc;
	call->number = is_x86() ? (int)regs->orig_ax : regs->syscallno;
}

static __always_inline void read_arguments(struct task_struct *task, __u64 *to)
{
	const struct pt_regs *regs = (const void *)bpf_task_pt_regs(task);
	if (!is_x86()) {
		bpf_core_read(to, SYSCALL_ARGUMENTS * sizeof(*to), &regs->regs);
	} else if (task->thread_info.status & TS_COMPAT) {
		to[0] = regs->bx, to[1] = regs->cx, to[2] = regs->dx;
		to[3] = regs->si, to[4] = regs->di, to[5] = regs->bp;
	} else {
		to[0] = regs->di, to[1] = regs->si, to[2] = regs->dx;
		to[3] = regs->r10, to[4] = regs->r8, to[5] = regs->r9;
	}
}
