#include "record/tracing/side_effects.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "kernel/live/proc.h"
#include "kernel/live/record_clock.h"
#include "record/tracing/registers.h"

bool side_effects_is_ignored(int32_t tid, int signal)
{
	bool by_default =
		signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
	return by_default ? !proc_status_has_signal(tid, "SigCgt", signal)
			  : proc_status_has_signal(tid, "SigIgn", signal);
}

/** Leaves of an epoll's timeout what has not passed. False if that is not known. */
static bool shorten(uint64_t *timeout_ms, const struct switch_history *history)
{
	int whole_ms = (int)*timeout_ms;
	uint64_t since_ns = switch_history_sleep_ns(history);
	if (whole_ms > 0 && since_ns) {
		uint64_t slept_ms = (record_clock_now_ns(CLOCK_MONOTONIC) - since_ns) / NS_PER_MS;
		*timeout_ms = whole_ms - MIN(slept_ms, (uint64_t)whole_ms);
	}
	return whole_ms <= 0 || since_ns;
}

/** A timeout that began anew at each signal might never end, which is worse than EINTR. */
static bool prepare_restart(struct system_call *call, const struct switch_history *history)
{
	switch (call->number) {
#ifdef SYS_epoll_wait
	case SYS_epoll_wait:
#endif
	case SYS_epoll_pwait:
		return shorten(&call->arguments[3], history);
	case SYS_rt_sigtimedwait:
		return !call->arguments[2];
#if REGISTERS_ARE_KNOWN
	case SYS_epoll_pwait2:
	case SYS_semtimedop:
		return !call->arguments[3];
	case SYS_semop:
		return true;
#endif
	default:
		return false;
	}
}

void side_effects_restart_call(int32_t tid, const struct switch_history *history)
{
	struct system_call call;
	if (registers_find_interrupted(tid, &call) && prepare_restart(&call, history))
		registers_restart(tid, &call);
}

/** Where the new stack has the path that was given to exec, or 0. */
static uint64_t find_exec_path(int32_t pid)
{
	AUTO_FREE char *name = mem_printf("/proc/%d/auxv", pid);
	AUTO_CLOSE int fd = open(name, O_RDONLY | O_CLOEXEC);
	for (Elf64_auxv_t entry; read(fd, &entry, sizeof(entry)) == sizeof(entry);)
		if (entry.a_type == AT_EXECFN)
			return entry.a_un.a_val;
	return 0;
}

/** It does not for a script, or for a descriptor that the exec has closed. */
static bool leads_to(int32_t pid, uint64_t path_address, const struct stat *program)
{
	char path[PATH_MAX] = "";
	proc_read_memory(pid, path, sizeof(path) - 1, path_address);
	AUTO_FREE char *ours =
		mem_printf("/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path);
	struct stat found;
	return !stat(ours, &found) && found.st_dev == program->st_dev &&
	       found.st_ino == program->st_ino;
}

bool side_effects_repeat_exec(int32_t pid)
{
	AUTO_FREE char *link = mem_printf("/proc/%d/exe", pid);
	struct stat program;
	if (stat(link, &program) || (!(program.st_mode & (S_ISUID | S_ISGID)) &&
				     getxattr(link, "security.capability", NULL, 0) <= 0))
		return false;
	// The stack has the count of arguments, their pointers, a null, and the environment's.
	struct sampled_registers registers;
	uint64_t path = find_exec_path(pid), head[2];
	if (!registers_sample(pid, &registers) ||
	    proc_read_memory(pid, head, sizeof(head), registers.sp) != sizeof(head))
		return false;
	uint64_t count = head[0];
	if (!leads_to(pid, path, &program))
		path = head[1]; // a script's first argument is its interpreter
	if (!leads_to(pid, path, &program))
		return false;
	registers_exec(pid, path, registers.sp + sizeof(count),
		       registers.sp + (count + 2) * sizeof(count));
	return true;
}
