/**
 * @file
 * The names of system calls and of their errors, for any architecture. libseccomp knows the calls.
 */
#pragma once

#include "base/compiler.h"

/**
 * `arch` is as `uname -m` has it, or NULL. `narrow` says that the caller is a 32-bit process. The
 * result, which the caller frees, is "syscall_N" if the name is not known.
 */
char *syscall_name(const char *arch, bool narrow, int64_t number);

static inline bool syscall_failed(int64_t result)
{
	return result < 0 && result >= -4095;
}

/** For the result of a call that failed: such as "ENOENT", or "error_N". The caller frees it. */
char *syscall_error_name(const char *arch, int64_t result);
