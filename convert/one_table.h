/**
 * @file
 * The table or view that --table names, with the rows and ids that a database would have.
 */
#pragma once

#include "convert/conversion.h"
#include "profile/tables/row_pipe.h"

/** Reads every input. The writer is given that one table, even if it has no rows. */
MUST_CHECK struct error *one_table_write(struct conversion *conversion,
					 struct batch_writer *writer);
