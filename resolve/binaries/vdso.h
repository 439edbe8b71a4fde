/**
 * @file
 * The running kernel's vDSO, which is in no file.
 */
#pragma once

/** A descriptor for a copy of ours, or -1. */
int vdso_copy(void);
