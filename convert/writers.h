/**
 * @file
 * The writer of each output format, which the file of the same name defines.
 */
#pragma once

#include "convert/conversion.h"

format_writer firefox_write;
format_writer folded_write;
format_writer html_write;
format_writer json_write;
format_writer jsonl_write;
format_writer perf_write;
format_writer pprof_write;
format_writer sqlite_write;
format_writer svg_write;
format_writer trace_event_write;
format_writer xtr_write;
format_writer perf_script_write, perf_json_write, perf_db_write;
