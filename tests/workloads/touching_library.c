/* A library for puppet, whose function is named by -DNAME=. */
#include "burn.h"
#include "touch.h"

FRAME static void NAME(long count)
{
	TOUCH_PAGES(count);
}

void entry(long count)
{
	NAME(count);
}
