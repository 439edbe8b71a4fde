/**
 * @file
 * The raw data of samples: a table `tp_SYSTEM_NAME` for each tracepoint, and `sample_payloads` for
 * what no format describes.
 */
#pragma once

#include "profile/tables/producer.h"

row_producer_create_fn tracepoint_rows_create;
