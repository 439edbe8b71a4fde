#include "resolve/symbols/demangle.h"

#include "base/buffer.h"
#include "tests/support/unit.h"

TEST(symbols_become_what_was_written)
{
	static const struct {
		const char *symbol, *name, *linkage_name;
		bool is_clone;
	} cases[] = {
		{ "main", "main", "" },
		{ "_Zebra", "_Zebra", "" },
		{ "step.2", "step.2", "" },
		{ "wheel.part", "wheel.part", "" },
		{ ".cold", ".cold", "" },
		{ "f.constprop.0.isra.12.cold", "f", "", true },
		{ "f.__uniq.1234.llvm.567", "f", "", true },
		{ "_Z1fi.cold.1", "f", "_Z1fi", true },
		{ "_Z3maxIiET_S0_S0_", "max<int>", "_Z3maxIiET_S0_S0_" },
		{ "_ZNK1a1bclEv", "a::b::operator()", "_ZNK1a1bclEv" },
		{ "camlStdlib__List__map_482", "Stdlib.List.map", "camlStdlib__List__map_482" },
		{ "camlStdlib__List.map_482", "Stdlib.List.map", "camlStdlib__List.map_482" },
		{ "camlShapes__$2b$7c_12", "Shapes.+|", "camlShapes__$2b$7c_12" },
		{ "camlMy_io.read__all_2_77", "My_io.read__all_2", "camlMy_io.read__all_2_77" },
		{ "camlShapes___hidden_9", "Shapes._hidden", "camlShapes___hidden_9" },
		{ "camlShapes.fun_31", "Shapes.fun_31", "camlShapes.fun_31" },
		{ "camlShapes.entry", "Shapes.entry", "camlShapes.entry" },
		{ "_Dmain", "D main", "_Dmain" },
		{ "_D3geo4Grid3sumMxFiZi", "geo.Grid.sum", "_D3geo4Grid3sumMxFiZi" },
		{ "_D3geo__T3maxTiZQhFiiZi", "geo.max!(int).max", "_D3geo__T3maxTiZQhFiiZi" },
		{ "caml_call_gc", "caml_call_gc", "" },
		{ "camlCase", "camlCase", "" },
		{ "_DYNAMIC", "_DYNAMIC", "" },
		{ "_D9x", "_D9x", "" },
		{ "_Znwm@plt", "operator new@plt", "_Znwm@plt" },
		{ "_ZN3app4main17h0123456789abcdefE.llvm.42", "app::main",
		  "_ZN3app4main17h0123456789abcdefE", true },
		{ "_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example",
		  "_RNvCs15kBYyAo9fc_7mycrate7example" },
	};
	struct arena arena = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct function function;
		demangle_function(&arena, cases[i].symbol, &function);
		assert_string_equal(function.name, cases[i].name);
		assert_string_equal(function.linkage_name ?: "", cases[i].linkage_name);
		assert_int_equal(function.is_clone, cases[i].is_clone);
	}
	arena_deinit(&arena);
}

TEST(a_long_name_is_demangled)
{
	AUTO_BUFFER symbol = { 0 };
	buffer_add_text(&symbol, "_Z5000");
	buffer_add_repeated(&symbol, 'x', 5000);
	buffer_add_text(&symbol, "v");
	struct arena arena = { 0 };
	assert_int_equal(strlen(demangle(&arena, buffer_text(&symbol))), 5000);
	arena_deinit(&arena);
}

TEST(a_name_that_doubles_at_each_step_is_cut)
{
	AUTO_BUFFER symbol = { 0 };
	buffer_add_text(&symbol, "_Z1fI1PIiiE");
	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *last; last++)
		buffer_printf(&symbol, "S0_IS%c_S%c_E", *last, *last);
	buffer_add_text(&symbol, "Evv");
	struct arena arena = { 0 };
	assert_int_equal(strlen(demangle(&arena, buffer_text(&symbol))), MAX_NAME_SIZE);
	arena_deinit(&arena);
}

TEST(a_rust_name_with_countless_lifetimes_is_left_alone)
{
	struct arena arena = { 0 };
	assert_null(demangle(&arena, "_RNvC1a1fIC1bFGzzzzzzzzzz_EuE"));
	assert_string_equal(demangle(&arena, "_RNvCsaFGzzzzzzzz_1a10CFGBuilder"), "a::CFGBuilder");
	arena_deinit(&arena);
}

RUN_TESTS(cmocka_unit_test(a_rust_name_with_countless_lifetimes_is_left_alone),
	  cmocka_unit_test(symbols_become_what_was_written),
	  cmocka_unit_test(a_long_name_is_demangled),
	  cmocka_unit_test(a_name_that_doubles_at_each_step_is_cut))
