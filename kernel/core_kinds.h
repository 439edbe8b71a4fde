/**
 * @file
 * The names of events on a CPU with several kinds of core, each of which has a PMU of its own.
 *
 * There `cycles:u` is opened once for each kind, as `cpu_core/cycles/u` and `cpu_atom/cycles/u`.
 */
#pragma once

/**
 * The name less its kind of core, which the caller frees. NULL if it has no kind, or is a raw code,
 * which may mean something else on another kind.
 */
char *core_kind_strip(const char *event_name);
