/**
 * @file
 * The kernel reports a library that is mapped from inside an archive as a part of that archive.
 * A trace must be readable without the archive, so a record that names the member follows.
 */
#pragma once

#include "resolve/tasks/tasks.h"

/** Appends that record, if `record` is such a mapping. Call it once the tasks have applied it. */
void member_mapping_build_record(const struct record_builder *b, struct tasks *tasks,
				 const struct record *record);
