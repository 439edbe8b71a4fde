/**
 * @file
 * The FUNCTION that a report is about: a name as reports show it, or a mangled one.
 *
 * If no function has exactly that name, it may lack its scope and template arguments, and a star
 * stands for any text. Functions of one name are taken together, and a label such as `f(int)` or
 * `f@a.c` picks one of them.
 */
#pragma once

#include "analyze/report.h"

/** For the `show_reads` of a report that calls function_operand_introduce(). */
#define SQL_FUNCTION_READS "SELECT * FROM functions_view"

/** Fills a template that uses the shared part `wanted`. It may also ask which `report` this is. */
MUST_CHECK struct error *function_operand_fill(const struct analysis *analysis, struct buffer *sql,
					       const char *template);

/** Shows the function's own shares, or fails with the nearest names if no sample has it. */
MUST_CHECK struct error *function_operand_introduce(struct analysis *analysis);
