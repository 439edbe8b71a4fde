/**
 * @file
 * Spares a reading the files of a folder that lie outside its range of time, and what they repeat.
 */
#pragma once

#include "format/input_list.h"
#include "profile/select/time_bound.h"

/**
 * The pieces' names tell their times, so it opens at most the first and the last of a recording.
 * If the range misses every input, all stay, so that their times can be told.
 */
void piece_window_apply(struct input_list *list, const struct time_range *range);
