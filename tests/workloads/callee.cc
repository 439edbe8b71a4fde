// Functions that are entered and left in every way. It prints what it computed.
#include <cstdio>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#define CALLED __attribute__((noipa))

static volatile int sink;

CALLED int descend(int depth)
{
	if (depth > 1)
		sink = descend(depth - 1);
	return depth;
}

CALLED int leaf(int x)
{
	return x + 1;
}

CALLED int tail(int x)
{
	return leaf(2 * x);
}

CALLED int choose(int x)
{
	switch (x) {
	case 0: return sink + 3;
	case 1: return sink * 5;
	case 2: return sink - 7;
	case 3: return sink ^ 11;
	case 4: return sink | 13;
	case 5: return sink & 17;
	default: return 0;
	}
}

namespace risky {

CALLED int thrower(int x)
{
	if (x % 2)
		throw std::runtime_error("odd");
	return x;
}

CALLED int recover(int x)
{
	volatile char room[256] = { 1 };
	sink = leaf(x + room[0]);
	return -1;
}

CALLED int catcher(int x)
{
	try {
		sink = thrower(x);
	} catch (const std::exception &) {
		return recover(x);
	}
	return x;
}

}

CALLED int spawn()
{
	std::thread([] { sink = leaf(1); }).join();
	if (!fork())
		_exit(leaf(6));
	int status;
	wait(&status);
	return WEXITSTATUS(status);
}

CALLED void slow()
{
	usleep(30000);
	sink = 0;
}

int main()
{
	int sum = descend(200) + tail(4);
	for (int i = 0; i < 6; i++)
		sum += choose(i) + risky::catcher(i);
	sum += spawn();
	slow();
	printf("%d\n", sum);
}
