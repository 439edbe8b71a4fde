/**
 * @file
 * The running kernel's vDSOs, which are in no file.
 */
#pragma once

#include "base/compiler.h"

/** A descriptor for a copy of ours, or of the one that 32-bit programs get. Or -1. */
int vdso_open(bool compat);
