/**
 * @file
 * The self-contained web page, and the data that convert/page/profile.js reads from it.
 *
 * The data is gzipped and then in base64, so no text from a trace is ever seen as markup. It holds:
 *
 *   - a JSON object, the `Header` of profile.js, and a NUL;
 *   - each node of the call tree after the root, parents first: page_add_node();
 *   - each of the header's tracks: page_add_entry() in time order, then page_end_track().
 *
 * The caller adds the header's members to `header`, and may drain `data` meanwhile.
 */
#pragma once

#include "base/json.h"
#include "base/stream.h"
#include "convert/code_kind.h"

struct page {
	struct stream data;
	struct json header; // into `data`
	int fd;
	uint32_t node_count;
	uint32_t slot;		// of the track's last entry
	uint64_t sample_period; // likewise
};

MUST_CHECK struct error *page_init(struct page *page);

/** Adds the header's `title` and `caveats`. */
void page_add_heading(struct page *page, const char *title, const char *const *caveats,
		      size_t count);

/** Adds a row of the header's `events`. */
void page_add_event(struct page *page, const char *name, const char *unit);

/** The same for its `functions`. */
void page_add_function(struct page *page, const char *name, const char *binary,
		       enum code_kind kind);

void page_end_header(struct page *page);

/** Nodes are numbered from 1. */
void page_add_node(struct page *page, uint32_t parent, uint32_t function);

/** What ended at one node during one slot of time. */
void page_add_entry(struct page *page, uint32_t slot, uint32_t node, struct weight weight);
void page_end_track(struct page *page);

/** Writes the whole page to `out`, which the caller finishes. */
MUST_CHECK struct error *page_write(struct page *page, struct stream *out);

/** For a page that page_init() was called on, whatever it returned. */
void page_deinit(struct page *page);
