/**
 * @file
 * Spares a reading the pieces of a rotated recording that lie outside its range of time.
 */
#pragma once

#include "format/input_list.h"
#include "profile/select/time_bound.h"

/**
 * The pieces' names tell their times, so only a range that is not one of the wall clock opens any,
 * and then the first. If the range misses every input, all stay, so that their times can be told.
 */
void piece_window_apply(struct input_list *list, const struct time_range *range);
