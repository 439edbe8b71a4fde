#include "record/bpf/stack_pieces.h"

#include "base/cursor.h"

void stack_pieces_add(struct stack_pieces *pieces, struct span record)
{
	struct cursor c = cursor_of(record.data, record.size, HOST_BIG_ENDIAN);
	// The header and each field are a word, but for the raw data, which starts with its size.
	cursor_span(&c, __builtin_popcountll(STACK_PIECE_FIELDS), sizeof(uint64_t));
	cursor_u32(&c);
	uint32_t offset = cursor_u32(&c);
	struct span bytes = cursor_span(&c, cursor_u32(&c), 1);
	struct buffer *stack = &pieces->stack;
	stack->size = MIN(stack->size, offset);
	buffer_add_repeated(stack, 0xff, offset - stack->size);
	buffer_add_span(stack, bytes);
}
