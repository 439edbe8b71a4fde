#include "resolve/unwind/architecture.h"

#include <fnmatch.h>
#include <sys/utsname.h>

static const struct {
	const char *machine; // a pattern
	const struct architecture *narrow, *wide;
} machines[] = {
	{ "x86_64", &i386_architecture, &x86_64_architecture },
	{ "i[3-6]86", &i386_architecture, NULL },
	{ "aarch64", &arm_architecture, &aarch64_architecture },
	{ "arm64", &arm_architecture, &aarch64_architecture },
	{ "arm*", &arm_architecture, NULL },
	{ "ppc64le", NULL, &ppc64le_architecture },
};

const struct architecture *architecture_find(const char *machine, bool is_64_bit)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (!fnmatch(machines[i].machine, machine, 0))
			return is_64_bit ? machines[i].wide : machines[i].narrow;
	return NULL;
}

const struct architecture *architecture_of_host(bool is_64_bit)
{
	struct utsname host = { 0 };
	uname(&host);
	return HOST_BIG_ENDIAN ? NULL : architecture_find(host.machine, is_64_bit);
}
