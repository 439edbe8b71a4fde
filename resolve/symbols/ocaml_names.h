/**
 * @file
 * Demangles the symbols of OCaml's native compiler.
 *
 *	camlStdlib__List__map_482	Stdlib.List.map		up to 5.0
 *	camlStdlib__List.map_482	Stdlib.List.map		from 5.1
 *	camlShapes.$2b$7c_12		Shapes.+|
 *	camlShapes.fun_31		Shapes.fun_31		anonymous
 */
#pragma once

#include "base/buffer.h"

bool ocaml_is_mangled(const char *symbol);

/** Appends the name of a symbol for which ocaml_is_mangled() holds. */
void ocaml_demangle(const char *symbol, struct buffer *name);
