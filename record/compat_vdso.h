/**
 * @file
 * The vDSO that a 64-bit kernel gives to 32-bit programs. Getting it starts a process.
 */
#pragma once

/** A descriptor for a copy of it, or -1. */
int compat_vdso_copy(void);
