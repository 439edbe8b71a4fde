#include "base/md5.h"

#include "base/buffer.h"
#include "tests/support/unit.h"

TEST(digests_are_those_of_md5sum_around_the_ends_of_blocks)
{
	static const struct {
		size_t size; // of a run of `x`
		const char *hex;
	} cases[] = {
		{ 0, "d41d8cd98f00b204e9800998ecf8427e" },
		{ 55, "04364420e25c512fd958a70738aa8f72" },
		{ 56, "668a72d5ba17f08e62dabcafad6db14b" },
		{ 64, "c1bb4f81d892b2d57947682aeb252456" },
		{ 200, "30a83621ce5422fbdfdd539777458c78" },
	};
	uint8_t text[200], digest[MD5_SIZE];
	memset(text, 'x', sizeof(text));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		md5_digest((struct span){ text, cases[i].size }, digest);
		AUTO_BUFFER hex = { 0 };
		for (size_t at = 0; at < MD5_SIZE; at++)
			buffer_printf(&hex, "%02x", digest[at]);
		assert_string_equal(buffer_text(&hex), cases[i].hex);
	}
}

RUN_TESTS(cmocka_unit_test(digests_are_those_of_md5sum_around_the_ends_of_blocks))
