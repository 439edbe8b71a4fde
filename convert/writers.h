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
format_writer parquet_write, parquet_write_table;
format_writer csv_write_table, jsonl_write_table; // in table_text.c

bool parquet_owns_file(const char *name);
