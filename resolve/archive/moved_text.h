/**
 * @file
 * Recognizes a program's text after it was replaced by a copy at the same address, which is how
 * programs move it to huge pages.
 *
 * The kernel reports such a copy as it does generated code. A recorder compares it with the file,
 * and follows the kernel's record with one that maps the file again, so readers need know nothing.
 */
#pragma once

#include "resolve/tasks/tasks.h"

/**
 * Appends an MMAP2 for each part of the file that the record replaces with equal bytes. It takes
 * any side-band record, before `tasks` does.
 */
void moved_text_build_records(const struct record_builder *b, struct tasks *tasks,
			      const struct record *record);
