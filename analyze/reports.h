/**
 * @file
 * The list of reports.
 */
#pragma once

#include "analyze/report.h"

/** In the order of --help, up to a NULL. */
extern const struct report *const reports[];
