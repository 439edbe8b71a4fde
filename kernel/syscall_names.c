#include "kernel/syscall_names.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <seccomp.h>
#include <string.h>

#include "base/memory.h"

enum {
	X32_BIT = 0x40000000,
	FIRST_KERNEL_ERROR = 512,
};

static const struct architecture {
	const char *glob;
	uint32_t wide, narrow;
} architectures[] = {
	{ "x86_64", SCMP_ARCH_X86_64, SCMP_ARCH_X86 },
	{ "i?86", SCMP_ARCH_X86, SCMP_ARCH_X86 },
	{ "aarch64*", SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
	{ "arm64", SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
	{ "arm*", SCMP_ARCH_ARM, SCMP_ARCH_ARM },
	{ "ppc64*", SCMP_ARCH_PPC64, SCMP_ARCH_PPC },
	{ "ppc*", SCMP_ARCH_PPC, SCMP_ARCH_PPC },
	{ "s390x", SCMP_ARCH_S390X, SCMP_ARCH_S390 },
	{ "riscv64", SCMP_ARCH_RISCV64, SCMP_ARCH_RISCV64 },
};

static const struct architecture *find_architecture(const char *arch)
{
	for (size_t i = 0; arch && i < ARRAY_SIZE(architectures); i++)
		if (!fnmatch(architectures[i].glob, arch, 0))
			return &architectures[i];
	return NULL;
}

char *syscall_name(const char *arch, bool narrow, int64_t number)
{
	const struct architecture *known = find_architecture(arch);
	char *name = NULL;
	if (known && number >= 0 && number <= INT32_MAX) {
		uint32_t token = narrow ? known->narrow : known->wide;
		if (known->wide == SCMP_ARCH_X86_64 && number & X32_BIT)
			token = SCMP_ARCH_X32;
		name = seccomp_syscall_resolve_num_arch(token, (int)number);
	}
	return name ? name : mem_printf("syscall_%" PRId64, number);
}

char *syscall_error_name(const char *arch, int64_t result)
{
	// A tracepoint sees these before the kernel restarts the call or turns them into EINTR.
	static const char *const kernel_errors[] = {
		"ERESTARTSYS", "ERESTARTNOINTR",	"ERESTARTNOHAND",
		"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK",
	};
	int number = (int)-result;
	const char *name = NULL;
	if ((size_t)number - FIRST_KERNEL_ERROR < ARRAY_SIZE(kernel_errors))
		name = kernel_errors[number - FIRST_KERNEL_ERROR];
	else if (number <= ERANGE || find_architecture(arch)) // others number the rest differently
		name = strerrorname_np(number);
	return name ? mem_strdup(name) : mem_printf("error_%d", number);
}
