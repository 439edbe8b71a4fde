/* Code that has several names, or none but that of the IFUNC that selects it. */
#define KEPT __attribute__((noinline))

typedef int function(int);
void run_once(function *callback);
extern volatile int level;

KEPT static int narrow(int x)
{
	return x * 3;
}
KEPT static int wide(int x)
{
	return x * 5;
}
KEPT static int either_way(int x)
{
	return x * 7;
}
KEPT static int callback(int x)
{
	return x * 11;
}

static function *select_scale(void)
{
	run_once(callback);
	return level > 1 ? wide : narrow;
}

static function *select_copy(void)
{
	return level ? either_way : 0;
}
static function *select_move(void)
{
	return either_way;
}

int scale(int) __attribute__((ifunc("select_scale")));
int copy(int) __attribute__((ifunc("select_copy")));
int move(int) __attribute__((ifunc("select_move")));

int apples(int x)
{
	return x * 13;
}
int pears(int x)
{
	return x * 13;
}

int __lib_fetch(int x)
{
	return x * 17;
}
int fetch(int) __attribute__((alias("__lib_fetch")));
int _fetch(int) __attribute__((weak, alias("__lib_fetch")));

int plums(int x)
{
	return x * 19;
}
__attribute__((weak)) int quinces(int x)
{
	return x * 19;
}
