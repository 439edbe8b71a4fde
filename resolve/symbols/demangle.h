/**
 * @file
 * Turns a linker's name for a function into the programmer's.
 *
 * Results live in the caller's arena and are cut at MAX_NAME_SIZE. All functions are thread-safe.
 */
#pragma once

#include "format/names.h"

/** A copy of at most `size` bytes of a name or a path. */
const char *name_copy(struct arena *arena, const char *text, size_t size);

/** A C++, Rust, D or OCaml name without parameters, return type or hash. Otherwise NULL. */
const char *demangle(struct arena *arena, const char *mangled);

/** A C++ name with its parameters and qualifiers, such as `List::at(int) const`, or NULL. */
const char *demangle_signature(struct arena *arena, const char *mangled);

/** Sets `name`, `linkage_name` and `is_clone` from a symbol such as `_Z1fv.cold` or `f@plt`. */
void demangle_function(struct arena *arena, const char *symbol, struct function *function);

/** The same in place, for a `name` that is free text unless it is mangled: a JIT's, or Go's. */
void demangle_if_mangled(struct arena *arena, struct function *function);
