/* The input is a list of operations, each an opcode and two signed bytes as its operands. */
#include "base/memory.h"
#include "resolve/unwind/expression.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t count = size / 3;
	AUTO_FREE struct dwarf_expression *expression =
		mem_alloc(sizeof(*expression) + count * sizeof(Dwarf_Op));
	expression->count = count;
	for (size_t i = 0; i < count; i++) {
		const uint8_t *at = data + 3 * i;
		expression->ops[i] = (Dwarf_Op){ at[0], (int8_t)at[1], (int8_t)at[2], 3 * i };
	}
	struct registers registers = { .known = 0xffff };
	for (unsigned word_size = 4; word_size <= 8; word_size += 4) {
		struct stack_copy stack = { 0, { data, size }, word_size };
		uint64_t cfa = 16, result;
		expression_evaluate(expression, &registers, &stack, size % 2 ? &cfa : NULL,
				    &result);
	}
	return 0;
}
