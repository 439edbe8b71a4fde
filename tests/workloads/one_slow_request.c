/* Serves 3,000 requests of a millisecond. Every Nth of them also meets the trouble that is named.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

FRAME static void rebuild_index(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC * 4 / 10; clock() < end;)
		for (volatile int i = 0; i < 10000; i++)
			continue;
}

FRAME static int await_disk(void)
{
	return !!sleep(1);
}

FRAME static void follow(volatile char *pointer)
{
	*pointer = 0;
}

FRAME static int serve(const char *trouble)
{
	if (!strcmp(trouble, "work"))
		rebuild_index();
	else if (!strcmp(trouble, "wait"))
		await_disk();
	else if (!strcmp(trouble, "crash"))
		follow(NULL);
	return !!usleep(1000);
}

int main(int argc, char **argv)
{
	for (int i = 1; argc == 3 && i <= 3000; i++)
		serve(i % atoi(argv[2]) ? "" : argv[1]);
}
