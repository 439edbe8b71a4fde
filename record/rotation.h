/**
 * @file
 * Cuts a recording into pieces that each stand alone: files in a folder for --rotate, or files in
 * memory for the flight recorder of --last.
 *
 *     writer thread    ... piece 3 ...|cut|... piece 4 ...|cut|... piece 5 ...
 *     its own thread                      | last lines of 3, prune |    | of 4, save 2-4 |
 *
 * A cut is at a time of the records, so none is lost or stored twice. Times are on their clock.
 */
#pragma once

#include "record/options.h"
#include "resolve/archive/archive.h"

struct rotation;

/** Leaves `rotation` NULL if the options ask for one file. They must outlive it. */
MUST_CHECK struct error *rotation_create(const struct record_options *options,
					 struct rotation **rotation);
void rotation_destroy(struct rotation *rotation);

/** Makes the first piece, and sends there the archive of the configuration, whose info is whole. */
MUST_CHECK struct error *rotation_start(struct rotation *rotation, struct archive_config *config);

/**
 * Has the flight recorder save, once what follows `time` is in too. Any thread may call it.
 * Triggers that come before that save join it.
 */
void rotation_trigger(struct rotation *rotation, uint64_t time, const char *trigger);

/* For the thread that feeds the archive. */

/** When the present piece is to end, given that records have been added until `now`. */
uint64_t rotation_next_cut(struct rotation *rotation, const struct archive *archive, uint64_t now);
void rotation_cut(struct rotation *rotation, struct archive *archive, uint64_t time);

/** Whether a piece could not be made or written. */
bool rotation_failed(struct rotation *rotation);

/**
 * Call it once the archive is finished, and before it is destroyed. It waits for the last files.
 * With a flight recorder, the totals' samples and bytes become those that were saved.
 */
MUST_CHECK struct error *rotation_finish(struct rotation *rotation, struct archive_totals *totals);
