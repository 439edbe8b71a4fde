/**
 * @file
 * One line of progress on standard error, shown only on a terminal and only after a short
 * delay. For the main thread.
 */
#pragma once

#include "base/compiler.h"

/** Shows `what` with the share that is done. Cheap enough to call thousands of times a second. */
void progress_show(const char *what, uint64_t done, uint64_t total);

void progress_clear(void);

/** How a library reports progress without printing: programs pass progress_show. */
typedef void progress_fn(const char *what, uint64_t done, uint64_t total);
