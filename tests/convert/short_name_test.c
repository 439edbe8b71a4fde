#include "convert/short_name.h"
#include "tests/support/unit.h"

static void check(const char *name, size_t longest, const char *wanted)
{
	AUTO_BUFFER out = { 0 };
	short_name_add(&out, name, longest);
	assert_string_equal(buffer_text(&out), wanted);
}

TEST(only_a_long_name_loses_its_arguments)
{
	check("max<int>", 8, "max<int>");
	check("std::map<int, std::less<int> >::find<K>", 8, "std::map<…>::find<…>");
	check("call<fn() -> u8>::run", 8, "call<…>::run");
}

TEST(other_brackets_stay)
{
	check("box<T>::operator<< <int>", 0, "box<…>::operator<< <…>");
	check("box<T>::operator->", 0, "box<…>::operator->");
	check("<Vec<T> as Drop>::drop", 0, "<Vec<…> as Drop>::drop");
	check("<u64 as Debug>::fmt | <Id<T> as Debug>::fmt", 0,
	      "<u64 as Debug>::fmt | <Id<…> as Debug>::fmt");
	check("operator| <int>", 0, "operator| <…>");
	check("a < f<T> < b", 0, "a < f<…> < b");
	check("cut<short", 0, "cut<short");
	check("", 0, "");
}

RUN_TESTS(cmocka_unit_test(only_a_long_name_loses_its_arguments),
	  cmocka_unit_test(other_brackets_stay))
