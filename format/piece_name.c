#include "format/piece_name.h"

#include <string.h>
#include <time.h>

#include "base/memory.h"

#define TIME_FORMAT "%Y-%m-%dT%H-%M-%S"

char *piece_name_format(const struct piece_name *name)
{
	char time[64];
	struct tm utc;
	strftime(time, sizeof(time), TIME_FORMAT,
		 gmtime_r(&(time_t){ name->wall_ns / NS_PER_S }, &utc));
	// A precision of 0 prints nothing for the number 0.
	return mem_printf("%s.%03uZ-%08x%s%.0u.xtr", time,
			  (unsigned)(name->wall_ns % NS_PER_S / NS_PER_MS), name->recording,
			  name->number ? "-" : "", name->number);
}

bool piece_name_parse(const char *text, struct piece_name *name)
{
	struct tm utc = { 0 };
	char *at = strptime(text, TIME_FORMAT ".", &utc);
	if (!at)
		return false;
	name->wall_ns = timegm(&utc) * NS_PER_S + strtoul(at, &at, 10) * NS_PER_MS;
	if (strncmp(at, "Z-", 2) != 0)
		return false;
	name->recording = strtoul(at + 2, &at, 16);
	name->number = *at == '-' ? strtoul(at + 1, NULL, 10) : 0;
	AUTO_FREE char *again = piece_name_format(name);
	return !strcmp(text, again);
}
