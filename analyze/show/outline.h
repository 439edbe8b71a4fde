/**
 * @file
 * Draws the lines of a tree ahead of the names in a result.
 */
#pragma once

#include "profile/tables/result.h"

/**
 * The rows are a forest in preorder, with a column `depth` that is 0 for roots. With `flat_chains`,
 * an only child stands straight below a parent that is no root, which keeps deep stacks narrow.
 */
void outline_draw(struct result *result, const char *name_column, bool flat_chains);
