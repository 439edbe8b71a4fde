/* Two ways in which GCC inlines a function into itself. It is a library, and is never run. */
void work(int step);

int recurse(int depth)
{
	return depth < 2 ? depth : recurse(depth - 1) + recurse(depth - 2);
}

/* The quick test is split from the rest, which nothing else calls and so is inlined back. */
void guarded(int wanted)
{
	if (__builtin_expect(!wanted, 1))
		return;
	for (int step = 0; step < wanted; step++) {
		work(step);
		work(wanted);
		work(step + wanted);
	}
}

void (*const pointer)(int) = guarded;
void call(void (*function)(int));

void pass_it_on(void)
{
	call(guarded);
}
