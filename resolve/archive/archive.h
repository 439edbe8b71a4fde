/**
 * @file
 * The stage that makes a trace stand alone: it unwinds samples, names the addresses that they hit,
 * and writes records and names as .xtr. xrec and `xconv -o x.xtr` share it.
 *
 * One thread feeds an archive. Lines are looked up on others. After a failed write it drops
 * what it is given, and keeps the error for archive_finish().
 */
#pragma once

#include "resolve/archive/archive_file.h"
#include "resolve/archive/cpu_ledger.h"
#include "resolve/archive/detached_tasks.h"
#include "resolve/binaries/binary.h"
#include "resolve/runtimes/runtimes.h"

struct archive_config {
	int fd;		      // stays the caller's
	struct xtr_sink sink; // in place of `fd`, unless it is zeroed
	const char *name;
	const struct trace_info *info;	 // of the records as they are given, with all their ids
	const struct name_store *stored; // names that are already known, or NULL
	struct binary_set *binaries;
	struct cpu_ledger *ledger; // a recorder's, or NULL
	const int *live_clock;	   // the records', if their threads live and can be read; or NULL
	const struct binary_search *search;
	bool with_runtimes;    // a recorder adds the frames of such as Python
	bool rotates;	       // archive_rotate() may be called
	bool keep_stacks;      // else registers and stack copies are replaced by their chain
	progress_fn *progress; // for archive_finish(), or NULL
	struct cancellation cancellation; // of archive_finish()'s wait for lines
	note_fn *note; // told by archive_finish() of debug information that it could not read; or
		       // NULL
};

struct archive_totals {
	uint64_t samples;
	uint64_t lost;	      // records
	uint64_t truncated;   // stacks
	uint64_t shortened;   // those among them that the recorder cut
	uint64_t not_unwound; // stack copies that were dropped, though another machine might do
			      // better
	uint64_t gaps, late_records;
	struct detached_tasks detached;
	uint64_t bytes;
	bool cancelled; // some lines are left out, and archive_destroy() would wait for their
			// lookup
};

/** Writes the descriptors. What the configuration points to must outlive the archive. */
struct archive *archive_create(const struct archive_config *config);
void archive_destroy(struct archive *archive);
DEFINE_CLEANUP(struct archive, archive_destroy)

/**
 * Takes the next record in time order. A stack copy that is not kept may have been cut down to its
 * valid part, or further if `chain_end` says CHAIN_SHORTENED.
 */
void archive_add(struct archive *archive, const struct record *record);

/** Has the runtimes read what a sample will need, ahead of its turn: its process may end first. */
void archive_preview(struct archive *archive, const struct record *record);

/** As runtimes_take_reading(), for an archive `with_runtimes`. */
void archive_add_runtime_reading(struct archive *archive, const struct runtime_reading *reading);

/**
 * Says that all records before `time` have been added, or all of them if it is UINT64_MAX. With a
 * live clock it must be called often: a cut stack holds records back for JOIN_DELAY_NS.
 */
void archive_advance(struct archive *archive, uint64_t time);

/** Makes all that is not held back readable, with function names and whatever lines are ready. */
void archive_flush(struct archive *archive);

/**
 * The same for a recorder that has added all records before `time`. It then lets go of what no
 * process maps any more, so whoever else has pointers to binaries must have marked them: see
 * expiry.h.
 */
void archive_sweep(struct archive *archive, uint64_t time);

/**
 * Goes on from `time` in another file, which opens with a snapshot of the tasks. All earlier
 * records must have been added. Gives the caller the old file, flushed, to finish before the
 * archive is destroyed. The name must outlive the new file.
 */
struct archive_file *archive_rotate(struct archive *archive, uint64_t time, int fd,
				    const char *name);

/** The bytes that the present file has so far. */
uint64_t archive_file_size(const struct archive *archive);

/** The failure so far, or NULL. */
const struct error *archive_error(const struct archive *archive);

/** Waits for the last names and ends the file. `damage` says what its source lacked, or is NULL. */
MUST_CHECK struct error *archive_finish(struct archive *archive, const char *damage,
					struct archive_totals *totals);
