#include "profile/model/stretches.h"

static int compare_stretches(const void *left, const void *right)
{
	const struct trace_row *a = *(struct trace_row *const *)left;
	const struct trace_row *b = *(struct trace_row *const *)right;
	return strcmp(a->recording ?: "", b->recording ?: "")
		       ?: COMPARE(a->start_time, b->start_time) ?: COMPARE(a, b);
}

/** Pieces share the moment of the cut, and a selection starts just after the one before it. */
static bool follows(const struct trace_row *before, const struct trace_row *after)
{
	return before->recording && before->recording == after->recording &&
	       after->start_time - before->end_time <= 1;
}

void stretches_join(struct profile *profile, uint32_t first_id)
{
	AUTO_VECTOR(struct trace_row *) sorted = { 0 };
	for (size_t id = first_id; id < profile->traces.count; id++)
		vector_push(&sorted, &profile->traces.items[id]);
	vector_sort(&sorted, compare_stretches);
	struct trace_row **all = sorted.items;
	for (size_t first = 0, end; first < sorted.count; first = end) {
		uint64_t origin = all[first]->origin;
		for (end = first + 1; end < sorted.count && follows(all[end - 1], all[end]); end++)
			origin = origin ?: all[end]->origin;
		for (size_t i = first; i < end; i++) {
			all[i]->first_record_time = all[first]->start_time;
			all[i]->last_record_time = all[end - 1]->end_time;
			all[i]->origin = origin;
		}
	}
}
