#include "record/merge.h"

#include "base/heap.h"

static inline bool precedes(struct merge_cursor *const *left, struct merge_cursor *const *right)
{
	const struct merge_cursor *a = *left, *b = *right;
	if (likely(a->record.time != b->record.time))
		return a->record.time < b->record.time;
	// A message must reach the archive before its sample.
	bool a_is_message = a->record.type == RECORD_RUNTIME_MESSAGE;
	return a_is_message != (b->record.type == RECORD_RUNTIME_MESSAGE) ? a_is_message
									  : a->arrival < b->arrival;
}

void merge_add(struct merge *merge, struct batch *batch)
{
	batch->unread_runs = batch->runs.count;
	vector_for_each(run, &batch->runs) {
		assert(run->start < run->end);
		struct merge_cursor *cursor = NEW(struct merge_cursor);
		*cursor = (struct merge_cursor){ .synthesized = run->synthesized,
						 .batch = batch,
						 .end = batch->bytes.data + run->end,
						 .arrival = merge->arrivals++ };
		batch_read(batch, merge->events, run->start, &cursor->record);
		heap_push(&merge->heap, cursor, precedes);
	}
	if (!batch->unread_runs)
		merge->release(merge->context, batch);
}

void merge_advance(struct merge *merge)
{
	struct merge_cursor *cursor = merge->heap.items[0];
	struct batch *batch = cursor->batch;
	const uint8_t *next = cursor->record.bytes + cursor->record.size;
	if (likely(next < cursor->end)) {
		batch_read(batch, merge->events, next - batch->bytes.data, &cursor->record);
		heap_replace_first(&merge->heap, cursor, precedes);
		return;
	}
	heap_remove_first(&merge->heap, precedes);
	free(cursor);
	if (!--batch->unread_runs)
		merge->release(merge->context, batch);
}

void merge_deinit(struct merge *merge)
{
	assert(!merge->heap.count);
	vector_deinit(&merge->heap);
}
