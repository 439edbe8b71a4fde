#include "record/merge.h"

#include <assert.h>

static bool precedes(const struct merge_cursor *a, const struct merge_cursor *b)
{
	return a->record.time != b->record.time ? a->record.time < b->record.time
						: a->arrival < b->arrival;
}

static void sift_up(struct merge *merge, struct merge_cursor *cursor)
{
	size_t at = vector_push(&merge->heap, cursor) - merge->heap.items;
	struct merge_cursor **heap = merge->heap.items;
	for (; at && precedes(cursor, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = cursor;
}

static void sift_down(struct merge *merge, struct merge_cursor *cursor)
{
	struct merge_cursor **heap = merge->heap.items;
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
		child += child + 1 < merge->heap.count && precedes(heap[child + 1], heap[child]);
		if (precedes(cursor, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = cursor;
}

void merge_add(struct merge *merge, struct batch *batch)
{
	batch->unread_runs = batch->runs.count;
	vector_for_each(run, &batch->runs) {
		struct merge_cursor *cursor = NEW(struct merge_cursor);
		*cursor = (struct merge_cursor){ .made_up = run->made_up,
						 .batch = batch,
						 .end = batch->bytes.data + run->end,
						 .arrival = merge->arrivals++ };
		batch_read(batch, merge->events, run->start, &cursor->record);
		sift_up(merge, cursor);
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
		sift_down(merge, cursor);
		return;
	}
	free(cursor);
	if (--merge->heap.count)
		sift_down(merge, merge->heap.items[merge->heap.count]);
	if (!--batch->unread_runs)
		merge->release(merge->context, batch);
}

void merge_deinit(struct merge *merge)
{
	assert(!merge->heap.count);
	vector_deinit(&merge->heap);
}
