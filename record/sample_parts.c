#include "record/sample_parts.h"

#include "resolve/runtimes/runtime_message.h"

void sample_parts_take(struct sample_parts *parts, const struct stack_piece *piece,
		       struct batch *batch)
{
	if (piece->offset == PIECE_OF_RUNTIME) {
		const struct runtime_message *message = (const void *)piece->bytes;
		if (message->is_of_sample)
			buffer_add(&parts->runtime, piece->bytes, piece->size);
		else
			batch_add_runtime_reading(
				batch, (struct runtime_reading){ { piece->bytes, piece->size } });
		return;
	}
	struct buffer *stack = &parts->stack;
	parts->runtime.size = 0;
	stack->size = MIN(stack->size, piece->offset);
	buffer_add_repeated(stack, 0xff, piece->offset - stack->size);
	buffer_add(stack, piece->bytes, piece->size);
}

void sample_parts_add(const struct sample_parts *parts, struct batch *batch,
		      const struct record *sample, bool synthesized)
{
	struct sample_fields fields;
	if (parts->runtime.size && sample_decode(sample, &fields))
		batch_add_runtime_reading(
			batch, (struct runtime_reading){ buffer_span(&parts->runtime),
							 .time = sample->time, fields.tid });
	batch_add_with_stack(batch, sample, buffer_span(&parts->stack), synthesized);
}

void sample_parts_deinit(struct sample_parts *parts)
{
	buffer_deinit(&parts->stack);
	buffer_deinit(&parts->runtime);
}
