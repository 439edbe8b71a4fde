/**
 * @file
 * How much of a binary's debug information is wanted, and how many threads may read it at once.
 */
#pragma once

/** Less is quicker. A source may still have more, where that costs nothing. */
enum source_detail {
	DETAIL_LINES,	  // inlined functions, files and lines
	DETAIL_INLINES,	  // inlined functions
	DETAIL_FUNCTIONS, // only the names of real functions that have no symbol
};

enum {
	MAX_SOURCE_SHARDS = 8
};
