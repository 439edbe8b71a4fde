/* All that runs in the kernel, as one object. Each part builds on those before it. */
#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "record/bpf/kernel_types.h"
#include "record/bpf/shared.h"

/* The kernel lends its helpers that read memory only to code that may be had under the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";

struct bpf_settings settings;

// clang-format off
#include "record/bpf/membership.bpf.h"
#include "record/bpf/user_registers.bpf.h"
#include "record/bpf/stack_copy.bpf.h"
#include "record/bpf/python.bpf.h"
#include "record/bpf/samples.bpf.h"
#include "record/bpf/hooks.bpf.h"
