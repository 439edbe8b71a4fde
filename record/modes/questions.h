/**
 * @file
 * The modes that each answer one question. format/questions.h says what they tell readers.
 */
#pragma once

#include "record/modes.h"

extern const struct mode off_cpu_mode, stat_mode, syscalls_mode, calls_mode;
