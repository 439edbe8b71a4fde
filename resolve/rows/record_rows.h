/**
 * @file
 * The side tables of records other than samples.
 */
#pragma once

#include "resolve/rows/producer.h"

row_producer_create_fn record_rows_create;
