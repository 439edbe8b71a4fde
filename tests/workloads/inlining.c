/* Much nested inlining in little source. Built twice, with and without -DSECOND, for two units. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

unsigned shared_mix(unsigned x);
unsigned second_entry(unsigned x);
static volatile unsigned sink;

INLINE unsigned rotate(unsigned x)
{
	sink = x;
	return x << 5 | x >> 27;
}

INLINE unsigned stir(unsigned x)
{
	for (unsigned i = 0; i < (x & 7); i++)
		x += rotate(x + i);
	if (__builtin_expect(x == 12345, 0))
		abort();
	return rotate(x) ^ sink;
}

INLINE unsigned knead(unsigned x)
{
	return x & 1 ? stir(x) + stir(x / 3) : stir(x + sink);
}

#define DEFINE(name)                                        \
	__attribute__((noinline)) unsigned name(unsigned x) \
	{                                                   \
		return knead(knead(x) + __LINE__);          \
	}

#ifdef SECOND
DEFINE(second_entry)

unsigned shared_mix(unsigned x)
{
	return rotate(x) + 1;
}
#else
/* Once the linker discards it, its lines start at address 0 and reach over the real code. */
unsigned never_called(unsigned x)
{
	x = knead(x);
	__asm__ volatile(".skip 4200");
	x = knead(knead(x));
	__asm__ volatile(".skip 2000");
	return knead(knead(x));
}

DEFINE(first_entry)

int main(int argc, char **argv)
{
	printf("%u\n", first_entry(argc) + second_entry(strlen(argv[0])) + shared_mix(sink));
	return 0;
}
#endif
