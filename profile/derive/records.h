/**
 * @file
 * The side tables of records other than samples.
 */
#pragma once

#include "profile/tables/producer.h"

row_producer_create_fn record_rows_create;
