/**
 * @file
 * Gives addresses to the frames that a recorder finds in runtimes, and names them again: see
 * runtime_addresses.h. A function's address follows from its name and file, and so is as a rule the
 * same in every trace. All functions are thread-safe, and results last as long as the table.
 */
#pragma once

#include "format/names.h"
#include "format/runtime_addresses.h"

struct runtime_names *runtime_names_create(void);
void runtime_names_destroy(struct runtime_names *names);

/**
 * Returns the word for a chain. Of `source`, which is copied, it takes names, files and lines. NULL
 * stands for a frame whose name could not be read.
 */
uint64_t runtime_names_add(struct runtime_names *names, enum runtime_id runtime,
			   const struct source *source);

/* These give NULL for an address that has no name. */
const struct function *runtime_names_function(struct runtime_names *names, uint64_t address);
const struct source *runtime_names_source(struct runtime_names *names, uint64_t address);
