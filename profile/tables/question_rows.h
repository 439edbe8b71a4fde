/**
 * @file
 * The producers of the tables of schemas/questions.sql.
 */
#pragma once

#include "profile/tables/producer.h"

row_producer_create_fn wait_rows_create;
row_producer_create_fn counter_rows_create;
row_producer_create_fn syscall_rows_create;
row_producer_create_fn call_rows_create;
