#include "resolve/unwind/expression.h"

#include <dwarf.h>

#include "base/memory.h"
#include "tests/support/unit.h"

enum {
	STACK = 0x1000
};

/** Each operation counts as three bytes long, as a branch is. */
static enum evaluation evaluate(const Dwarf_Op *ops, size_t count, unsigned word_size,
				uint64_t *result)
{
	AUTO_FREE struct dwarf_expression *expression =
		mem_alloc(sizeof(*expression) + count * sizeof(*ops));
	expression->count = count;
	for (size_t i = 0; i < count; i++)
		expression->ops[i] = (Dwarf_Op){ ops[i].atom, ops[i].number, 0, 3 * i };
	struct registers registers = { 0 };
	registers_set(&registers, 7, STACK);
	struct stack_copy stack = { STACK, { (const uint8_t *)"\1\2\3\4\5\6\7\10", 8 }, word_size };
	return expression_evaluate(expression, &registers, &stack, NULL, result);
}

#define CHECK(word_size, status, value, ...)                                                  \
	do {                                                                                  \
		const Dwarf_Op ops[] = { __VA_ARGS__ };                                       \
		uint64_t result = 0;                                                          \
		assert_int_equal(evaluate(ops, ARRAY_SIZE(ops), word_size, &result), status); \
		assert_true((status) != EVALUATED || result == (uint64_t)(value));            \
	} while (0)

TEST(operations_follow_the_standard)
{
	CHECK(8, EVALUATED, 0x0807060504030201, { DW_OP_breg7 }, { DW_OP_deref });
	CHECK(4, EVALUATED, 0x0605, { DW_OP_breg7, 4 }, { DW_OP_deref_size, 2 });
	CHECK(8, EVALUATED, -3, { DW_OP_lit2 }, { DW_OP_lit5 }, { DW_OP_minus });
	CHECK(4, EVALUATED, 1, { DW_OP_const1s, -1 }, { DW_OP_lit0 }, { DW_OP_lt });
	CHECK(8, EVALUATED, 2, { DW_OP_lit1 }, { DW_OP_lit2 }, { DW_OP_lit3 }, { DW_OP_rot });
	CHECK(8, EVALUATED, 0, { DW_OP_lit3 }, { DW_OP_lit1 }, { DW_OP_minus }, { DW_OP_dup },
	      { DW_OP_bra, -12 });
	CHECK(8, EVALUATED, INT64_MIN, { DW_OP_const8s, INT64_MIN }, { DW_OP_const1s, -1 },
	      { DW_OP_div });
}

TEST(a_bad_expression_fails_soon)
{
	CHECK(8, OUTSIDE_COPY, 0, { DW_OP_breg7, 1 }, { DW_OP_deref });
	CHECK(8, UNEVALUABLE, 0, { DW_OP_breg6 });
	CHECK(8, UNEVALUABLE, 0, { DW_OP_call_frame_cfa });
	CHECK(8, UNEVALUABLE, 0, { DW_OP_lit1 }, { DW_OP_plus });
	CHECK(8, UNEVALUABLE, 0, { DW_OP_lit1 }, { DW_OP_lit0 }, { DW_OP_mod });
	CHECK(8, UNEVALUABLE, 0, { DW_OP_skip, -3 });
	CHECK(8, UNEVALUABLE, 0, { DW_OP_lit1 }, { DW_OP_skip, -6 });
}

RUN_TESTS(cmocka_unit_test(operations_follow_the_standard),
	  cmocka_unit_test(a_bad_expression_fails_soon))
