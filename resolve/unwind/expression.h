/**
 * @file
 * Evaluates the DWARF expressions that call frame information may hold. They come from files that
 * we do not trust, so depth and running time are bounded.
 */
#pragma once

#include <elfutils/libdw.h>

#include "resolve/unwind/frame.h"

struct dwarf_expression {
	size_t count;
	Dwarf_Op ops[];
};

enum evaluation {
	EVALUATED,
	OUTSIDE_COPY, // it needs memory that the sample lacks
	UNEVALUABLE,
};

/** `cfa` is NULL while the CFA itself is sought. The result is what is left on top. */
enum evaluation expression_evaluate(const struct dwarf_expression *expression,
				    const struct registers *registers,
				    const struct stack_copy *stack, const uint64_t *cfa,
				    uint64_t *result);
