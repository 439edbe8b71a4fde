/* Grows its stack by a few pages, and first touches each with the stack pointer already in it. */
__attribute__((noinline)) static int grow(int depth)
{
	volatile char frame[1000];
	frame[0] = 1;
	return (depth ? grow(depth - 1) : 0) + frame[0];
}

int main(void)
{
	return grow(27) != 28;
}
