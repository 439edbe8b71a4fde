#include "record/tracing/registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "base/file.h"
#include "kernel/live/proc.h"

#if REGISTERS_ARE_KNOWN
/** A 32-bit thread's set has another size. */
static bool transfer(int request, int32_t tid, long set, void *values, size_t size)
{
	struct iovec vector = { values, size };
	return !ptrace(request, tid, set, &vector) && vector.iov_len == size;
}

static bool get(int32_t tid, struct user_regs_struct *r)
{
	return transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, r, sizeof(*r));
}

static void set(int32_t tid, struct user_regs_struct *r)
{
	transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, r, sizeof(*r));
}
#endif

#if defined(__x86_64__)

enum {
	RESTART_UNLESS_HANDLED = 514 // the kernel's ERESTARTNOHAND
};

bool registers_sample(int32_t tid, struct sampled_registers *sampled)
{
	struct user_regs_struct r;
	if (!get(tid, &r))
		return false;
	*sampled = (struct sampled_registers){ r.rip,
					       r.rsp,
					       r.fs_base,
					       { r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp,
						 r.rsp, r.rip, [16] = r.r8, r.r9, r.r10, r.r11,
						 r.r12, r.r13, r.r14, r.r15 } };
	return true;
}

bool registers_find_interrupted(int32_t tid, struct system_call *call)
{
	struct user_regs_struct r;
	if (!get(tid, &r))
		return false;
	*call = (struct system_call){ r.orig_rax, { r.rdi, r.rsi, r.rdx, r.r10 } };
	return call->number >= 0 && (long)r.rax == -EINTR;
}

void registers_restart(int32_t tid, const struct system_call *call)
{
	struct user_regs_struct r;
	if (!get(tid, &r))
		return;
	r.rax = -RESTART_UNLESS_HANDLED;
	r.r10 = call->arguments[3];
	set(tid, &r);
}

void registers_exec(int32_t tid, uint64_t path, uint64_t arguments, uint64_t environment)
{
	// mov $SYS_execve, %eax; syscall; hlt
	const uint64_t code = 0xf4050f00000000b8 | SYS_execve << 8;
	struct user_regs_struct r;
	if (!get(tid, &r) || ptrace(PTRACE_POKETEXT, tid, r.rip, code))
		return;
	r.rdi = path, r.rsi = arguments, r.rdx = environment;
	set(tid, &r);
}

#elif defined(__aarch64__)

static const uint32_t SVC = 0xd4000001, MOV_X0_X3 = 0xaa0303e0;

bool registers_sample(int32_t tid, struct sampled_registers *sampled)
{
	struct user_regs_struct r;
	if (!get(tid, &r))
		return false;
	*sampled = (struct sampled_registers){ r.pc, r.sp, 0, { [31] = r.sp, r.pc } };
	memcpy(sampled->by_perf_bit, r.regs, sizeof(r.regs));
	return transfer(PTRACE_GETREGSET, tid, NT_ARM_TLS, &sampled->thread_pointer,
			sizeof(sampled->thread_pointer));
}

static bool set_call_number(int32_t tid, int number)
{
	return transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
}

/**
 * The result has replaced the first argument. The kernel has a copy, which /proc shows only for a
 * thread that is in a call, and by now this one counts as being in none.
 */
bool registers_find_interrupted(int32_t tid, struct system_call *call)
{
	struct user_regs_struct r;
	uint32_t last = 0;
	if (!get(tid, &r) || (long)r.regs[0] != -EINTR ||
	    !proc_read_memory(tid, &last, sizeof(last), r.pc - sizeof(last)) || last != SVC ||
	    !set_call_number(tid, r.regs[8]))
		return false;
	AUTO_FREE char *text = file_read_text("/proc/%d/syscall", tid);
	const char *first = text ? strchr(text, ' ') : NULL;
	if (!set_call_number(tid, -1) || !first)
		return false;
	*call = (struct system_call){
		r.regs[8], { strtoull(first, NULL, 16), r.regs[1], r.regs[2], r.regs[3] }
	};
	return true;
}

void registers_restart(int32_t tid, const struct system_call *call)
{
	struct user_regs_struct r;
	if (!get(tid, &r))
		return;
	r.pc -= sizeof(SVC);
	r.regs[0] = call->arguments[0], r.regs[3] = call->arguments[3];
	set(tid, &r);
}

void registers_exec(int32_t tid, uint64_t path, uint64_t arguments, uint64_t environment)
{
	struct user_regs_struct r;
	// The first exec has yet to put its result in x0.
	if (!get(tid, &r) || ptrace(PTRACE_POKETEXT, tid, r.pc, (uint64_t)SVC << 32 | MOV_X0_X3))
		return;
	r.regs[3] = path, r.regs[1] = arguments, r.regs[2] = environment, r.regs[8] = SYS_execve;
	set(tid, &r);
}

#else

bool registers_sample(UNUSED int32_t tid, UNUSED struct sampled_registers *sampled)
{
	return false;
}

bool registers_find_interrupted(UNUSED int32_t tid, UNUSED struct system_call *call)
{
	return false;
}

void registers_restart(UNUSED int32_t tid, UNUSED const struct system_call *call)
{
}

void registers_exec(UNUSED int32_t tid, UNUSED uint64_t path, UNUSED uint64_t arguments,
		    UNUSED uint64_t environment)
{
}

#endif
