/**
 * @file
 * One run of xconv, as an output format sees it.
 *
 * A format is one file that defines a `format_writer`, and one row in formats.c. It pulls the
 * inputs in whichever way suits it, and writes to `stream`, `file` or `folder`. Its caller
 * finishes the stream, commits the output and reports damage.
 */
#pragma once

#include "base/output_file.h"
#include "base/output_folder.h"
#include "base/stream.h"
#include "format/input_list.h"
#include "profile/model/caveats.h"
#include "profile/select/reading.h"
#include "schemas/table.h"

struct convert_options {
	const char *output;
	const char *format;
	const char *table;
	bool append, force;
	bool index;
	bool keep_stacks, drop_stacks;
	bool with_command;
	struct profile_options profile;
};

struct conversion {
	const struct convert_options *options;
	struct input_list listed;
	VECTOR(struct input) inputs; // a trace takes its input over
	struct output_file file;
	struct stream stream; // into `file`, compressed as the format or the file's name says
	struct output_folder folder; // instead of those two, for a format of many files
	struct profile profile;
	caveat_list notes;     // for standard error
	bool without_lines;    // as the format says
	bool has_quick_writer; // its thread leaves a core mostly idle
	bool is_part;	       // of the inputs, so that the selection need not match anything in it
	bool damaged;
};

void conversion_deinit(struct conversion *conversion);

typedef struct error *format_writer(struct conversion *conversion);

/** Reads every input into the profile. The configuration's options and progress are filled in. */
MUST_CHECK struct error *conversion_read(struct conversion *conversion,
					 struct reading_config config);

/** Reads every input into the rows of a sink, which the caller then finishes. */
MUST_CHECK struct error *conversion_fill(struct conversion *conversion, struct row_sink *sink);

/** As conversion_read(), for the usual case of one observer or none. */
MUST_CHECK struct error *conversion_observe(struct conversion *conversion, enum naming naming,
					    struct observer *observer);

/**
 * For a format that holds one event, once the inputs are read: leaves `selected` set only on the
 * first event that has samples and on its namesakes in other traces, and notes the choice if there
 * was one. Returns that event's id, or 0 if there are no events.
 */
uint32_t conversion_pick_event(struct conversion *conversion);

/**
 * After that: the period that counts as one sample, in a format that counts them. Periods vary when
 * an event is sampled by frequency, and between inputs. It is 0 if no sample has a period.
 */
double conversion_mean_period(const struct conversion *conversion);

/** For a format that copies records: opens the only input, or says that there must be one. */
MUST_CHECK struct error *conversion_open_only_input(struct conversion *conversion,
						    struct trace **trace);

/** For such a format, once the records are read: passes on the trace's damage. */
void conversion_note_damage(struct conversion *conversion, const struct trace *trace);

void conversion_note(struct conversion *conversion, const char *format, ...) PRINTF(2);
void conversion_print_notes(const struct conversion *conversion);
