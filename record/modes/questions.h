/**
 * @file
 * The modes --off-cpu, --stat, --syscalls and --calls. format/questions.h says what they tell
 * readers.
 */
#pragma once

extern const struct mode off_cpu_mode, stat_mode, syscalls_mode, calls_mode, crashes_mode;
