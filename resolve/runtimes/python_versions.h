/**
 * @file
 * Recognizes CPython in a program or a library, stripped or not, and knows the layout of each
 * version.
 */
#pragma once

#include "resolve/binaries/elf_image.h"
#include "resolve/runtimes/python_layout.h"

enum python_verdict {
	PYTHON_ABSENT,
	PYTHON_UNKNOWN, // a version, or a 32-bit build, whose layout we do not have
	PYTHON_KNOWN,
};

#define PYTHON_VERSIONS_TEXT "64-bit CPython 3.8 to 3.14"

/** If it is known, fills in the process, with the file's own addresses. */
enum python_verdict python_recognize(const struct elf_image *image, struct python_process *process);
