#include "profile/select/piece_window.h"

#include "base/clock.h"
#include "format/open.h"

/** Finds the recording's clock and its first sample. Returns false if it cannot. */
static bool read_origin(const piece_list *pieces, struct trace_row *times)
{
	vector_for_each(piece, pieces) {
		CLEANUP(trace_destroy_at) struct trace *trace = NULL;
		error_destroy(trace_open(piece->path, &trace)); // the reading will tell of it
		if (!trace)
			return false;
		times->wall_offset_ns = trace->info.wall_ns - trace->info.clock_ns;
		if ((times->origin = trace->first_sample_time))
			return true;
	}
	return false;
}

/** The time of a file's last record, on its own clock and on the wall's. Zero if it has none. */
static struct file_end {
	uint64_t time, wall_ns;
} read_end(const char *path)
{
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	error_destroy(trace_open(path, &trace)); // as above
	uint64_t time = trace ? trace_last_time(trace) : NO_TIME;
	return (struct file_end){ time,
				  time ? time + trace->info.wall_ns - trace->info.clock_ns : 0 };
}

/** A flight recorder's saves may overlap. In a folder, each gives what the one before it lacks. */
static void cut_overlaps(struct input_list *list)
{
	vector_for_each(input, &list->all) {
		if (!input->folder || !input->save.wall_ns)
			continue;
		for (const struct listed_input *before = input; before > list->all.items;)
			if ((--before)->folder == input->folder && before->save.wall_ns &&
			    before->save.recording == input->save.recording) {
				input->seen_until = read_end(before->name).time;
				break;
			}
	}
}

/**
 * The recordings in a folder are one history, so -30s and 17:58:45 are not looked for in each.
 * Given a folder's first input, returns a time of the wall before which the range does not start,
 * or 0.
 */
static uint64_t earliest_in_folder(const struct listed_input *input,
				   const struct listed_input *last_input,
				   const struct time_range *range)
{
	const char *folder = input->folder;
	if (!folder || (range->from.kind != TIME_FROM_END && range->from.kind != TIME_OF_DAY))
		return 0;
	struct trace_row wall = { .first_record_time = UINT64_MAX };
	for (; input <= last_input && input->folder == folder; input++) {
		const piece_list *pieces = &input->pieces;
		uint64_t first =
			pieces->count ? pieces->items[0].name.wall_ns : input->save.wall_ns;
		uint64_t last = pieces->count ? vector_last(pieces)->name.wall_ns : first;
		if (!first)
			continue;
		wall.first_record_time = MIN(wall.first_record_time, first);
		wall.last_record_time = MAX(wall.last_record_time, last);
	}
	return time_range_window(range, &wall).from;
}

/** The pieces from `first` up to `end` meet the range. */
struct piece_range {
	size_t first, end;
	uint64_t origin; // or NO_TIME
};

static struct piece_range find_pieces(const piece_list *pieces, struct time_range range,
				      uint64_t earliest)
{
	struct trace_row times = { 0 };
	struct stat status;
	const struct trace_piece *last = vector_last(pieces);
	bool needs_clock =
		time_range_has(&range, TIME_ABSOLUTE) || time_range_has(&range, TIME_RELATIVE);
	if (stat(last->path, &status) || (needs_clock && !read_origin(pieces, &times)))
		return (struct piece_range){ 0, pieces->count };

	// The end is between the last piece's start and its last write, which may have been a
	// copy's.
	uint64_t offset = times.wall_offset_ns,
		 written = MAX(timespec_ns(status.st_mtim), last->name.wall_ns) + NS_PER_S;
	if (last->name.wall_ns < earliest &&
	    (written < earliest || (read_end(last->path).wall_ns ?: written) < earliest))
		return (struct piece_range){ 0 };
	bool needs_end = time_range_has(&range, TIME_FROM_END);
	times.first_record_time = pieces->items[0].name.wall_ns - offset;
	times.last_record_time = (needs_end ? last->name.wall_ns
					    : MIN(written, last->name.wall_ns + 3600 * NS_PER_S)) -
				 offset;
	struct time_window window = time_range_window(&range, &times);

	struct piece_range found = { 0, pieces->count, times.origin };
	while (found.first < found.end &&
	       (found.first + 1 < found.end
			? pieces->items[found.first + 1].name.wall_ns + NS_PER_MS
			: written) -
			       offset <=
		       window.from)
		found.first++;
	while (!needs_end && found.first < found.end &&
	       pieces->items[found.end - 1].name.wall_ns - offset > window.to)
		found.end--;
	return found;
}

void piece_window_apply(struct input_list *list, const struct time_range *range)
{
	cut_overlaps(list);
	if (range->from.kind == TIME_OPEN && range->to.kind == TIME_OPEN)
		return;
	AUTO_FREE bool *is_missed = NEW_ARRAY(bool, list->all.count);
	size_t missed = 0, kept = 0;
	const char *folder = NULL; // its inputs follow each other
	uint64_t earliest = 0;
	vector_for_each(input, &list->all) {
		piece_list *pieces = &input->pieces;
		if (input->folder != folder)
			earliest = earliest_in_folder(input, vector_last(&list->all), range);
		folder = input->folder;
		// A save is named for its end.
		if (range->from.kind == TIME_FROM_END && input->save.wall_ns &&
		    input->save.wall_ns + NS_PER_MS < earliest)
			missed += is_missed[input - list->all.items] = true;
		if (!pieces->count)
			continue;
		struct piece_range found = find_pieces(pieces, *range, earliest);
		if (found.first == found.end) {
			missed += is_missed[input - list->all.items] = true;
			continue;
		}
		pieces->count = found.end - found.first;
		memmove(pieces->items, pieces->items + found.first,
			pieces->count * sizeof(*pieces->items));
		input->first_sample_time = found.origin;
	}
	if (missed == list->all.count)
		return;
	vector_for_each(input, &list->all)
		if (is_missed[input - list->all.items])
			vector_deinit(&input->pieces);
		else
			list->all.items[kept++] = *input;
	list->all.count = kept;
}
