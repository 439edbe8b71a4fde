#include "convert/omissions.h"

void omissions_note(struct conversion *c, const struct output_format *format)
{
	const struct profile *profile = &c->profile;
	if (format->holds == HOLDS_ALL)
		return;
	bool has_counts = profile->row_counts[TABLE_COUNTERS];
	bool holds_counts = format->holds == HOLDS_SAMPLES_AND_COUNTS;
	// Reading has said so already if a filter by task, CPU or time left nothing.
	if (!profile->sample_count && !(has_counts && holds_counts) &&
	    selection_takes_all_samples(&c->options->profile.selection))
		conversion_note(c, "there are no samples, so the output is empty");
	if (has_counts && !holds_counts)
		conversion_note(c, "%s has no place for counters; sqlite, json and jsonl have",
				format->name);
}
