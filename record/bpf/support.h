/**
 * @file
 * Whether this user, on this kernel, can have our BPF programs, and safely.
 */
#pragma once

#include <sys/utsname.h>

#include "base/error.h"

/** The error names what is lacking. */
MUST_CHECK struct error *bpf_check_support(void);

/** Why the programs did not load. Call it with the errno of that. */
MUST_CHECK struct error *bpf_explain_refusal(void);

/** Whether /proc/PID/map_files is open to us. */
bool may_open_mapped_files(void);

/**
 * From Linux 5.19 to 6.3, reading user memory at an interrupt takes a lock that the interrupted
 * code may hold, and the machine stops. Later releases of 6.1 are mended.
 */
bool kernel_may_hang_in_user_read(const struct utsname *system);
