/* Makes 1,000 calls of getppid, 3 that fail, and one that takes 50 ms. */
#include <sys/syscall.h>
#include <unistd.h>

volatile long watched; // written once for each getppid

int main(void)
{
	for (int i = 0; i < 1000; i++)
		watched = syscall(SYS_getppid);
	for (int i = 0; i < 3; i++)
		syscall(SYS_dup, 4242);
	usleep(50000);
	return 0;
}
