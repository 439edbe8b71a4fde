/**
 * @file
 * The kinds of code that viewers tell apart by colour. convert/page/palette.js has the same order.
 */
#pragma once

#include "profile/model/profile.h"

enum code_kind {
	CODE_PROGRAM,
	CODE_LIBRARY,
	CODE_KERNEL,
	CODE_JIT,
	CODE_UNKNOWN,
	CODE_KIND_COUNT,
};

static inline enum code_kind code_kind_of(const struct profile *profile, uint32_t dso_id,
					  bool in_kernel)
{
	const struct dso_row *dso = &profile->dsos.items[dso_id];
	if (in_kernel)
		return CODE_KERNEL;
	if (!dso_id || dso->kind == BINARY_ANONYMOUS)
		return CODE_UNKNOWN;
	if (dso->kind == BINARY_JIT || dso->kind == BINARY_RUNTIME)
		return CODE_JIT;
	const char *suffix = strstr(dso->name, ".so");
	bool is_shared = suffix && (!suffix[3] || suffix[3] == '.');
	return is_shared || dso->kind == BINARY_VDSO ? CODE_LIBRARY : CODE_PROGRAM;
}
