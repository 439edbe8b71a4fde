#include "profile/select/time_bound.h"

#include <ctype.h>
#include <time.h>

#include "base/comma_list.h"
#include "base/quantity.h"

#define NS_PER_DAY (86400 * NS_PER_S)
#define DEFAULT_WIDTH_NS (2 * NS_PER_S) // a log may give whole seconds
#define NO_YEAR INT16_MAX
#define NO_SECONDS (-1)
#define DIGITS "0123456789"

/** The longest of a kind is first. */
static const char *const dates[] = {
	"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H-%M-%S",	   "%Y-%m-%dT%H:%M",
	"%Y-%m-%d %H:%M",    "%Y/%m/%d %H:%M:%S", "%Y%m%dT%H%M%S",	   "%Y%m%dT%H%M",
	"%d/%b/%Y:%H:%M:%S", "%d %b %Y %H:%M:%S", "%a, %d %b %Y %H:%M:%S", "%b %d %H:%M:%S",
	"%a %b %d %H:%M:%S", "%d-%b-%Y %H:%M:%S", "%Y-%m-%dt%H:%M:%S",	   "%Y-%m-%dT%H",
	"%Y-%m-%d",
};
static const char *const times_of_day[] = { "%H:%M:%S", "%H:%M" };

static const char *read_any(const char *text, const char *const *formats, size_t count,
			    struct tm *fields)
{
	const struct tm given = *fields;
	for (size_t i = 0; i < count; i++) {
		*fields = given;
		const char *rest = strptime(text, formats[i], fields);
		if (rest)
			return rest;
	}
	*fields = given;
	return NULL;
}

static const char *read_fraction(const char *rest, uint64_t *fraction_ns)
{
	*fraction_ns = 0;
	if (*rest == '.' || *rest == ',')
		for (uint64_t unit = NS_PER_S; isdigit((uint8_t) * ++rest);)
			*fraction_ns += (*rest - '0') * (unit /= 10);
	return rest + strspn(rest, " ");
}

/** ctime() and date(1) put the year after the time, on either side of the zone. */
static const char *read_late_year(const char *rest, struct tm *fields)
{
	rest += strspn(rest, " ");
	if (fields->tm_year == NO_YEAR && strspn(rest, DIGITS) == 4)
		rest = strptime(rest, "%Y", fields);
	return rest + strspn(rest, " ");
}

/** A name such as CST means several zones, so only this machine's own is known. */
static bool read_zone(const char *zone, const struct tm *when, long *offset_s)
{
	struct tm fields = { 0 };
	const char *rest = strptime(zone, "%z", &fields);
	*offset_s = fields.tm_gmtoff;
	if (rest)
		return !*rest;
	if (!*zone || !strcasecmp(zone, "UTC") || !strcasecmp(zone, "GMT") || !strcmp(zone, "z"))
		return true;
	// An hour comes twice when summer time ends, and the name tells which is meant.
	for (int is_summer = 0; is_summer <= 1 && when->tm_year != NO_YEAR; is_summer++) {
		fields = *when;
		fields.tm_isdst = is_summer;
		if (mktime(&fields) != -1 && !strcmp(fields.tm_zone, zone)) {
			*offset_s = fields.tm_gmtoff;
			return true;
		}
	}
	return false;
}

/** Reads what follows the seconds. Returns false if anything unknown is there. */
static bool read_rest(const char *rest, struct tm *fields, struct time_bound *bound, long *offset_s)
{
	if (fields->tm_sec == NO_SECONDS && (*rest == '.' || *rest == ','))
		return false;
	fields->tm_sec = MAX(fields->tm_sec, 0);
	rest = read_fraction(rest, &bound->ns);
	if (fields->tm_mday)
		rest = read_late_year(rest, fields);
	int length = strcspn(rest, " ");
	AUTO_FREE char *zone = mem_printf("%.*s", length, rest);
	rest += length;
	if (fields->tm_mday)
		rest = read_late_year(rest, fields);
	// Go gives a zone's name after its offset.
	if (*zone == '+' || *zone == '-')
		rest += strspn(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
	bound->is_local = !*zone;
	return !*rest && read_zone(zone, fields, offset_s);
}

static time_t seconds_of(struct tm fields, bool is_local)
{
	fields.tm_isdst = -1;
	return is_local ? mktime(&fields) : timegm(&fields);
}

static bool parse_clock_time(const char *text, struct time_bound *bound)
{
	// A date without a year is the latest that is not still to come.
	time_t now = time(NULL);
	struct tm fields = { .tm_year = NO_YEAR, .tm_sec = NO_SECONDS };
	const char *date = read_any(text, dates, ARRAY_SIZE(dates), &fields);
	const char *rest = date ?: read_any(text, times_of_day, ARRAY_SIZE(times_of_day), &fields);
	long offset_s;
	if (!rest || !read_rest(rest, &fields, bound, &offset_s))
		return false;
	if (!date) {
		long seconds =
			fields.tm_hour * 3600L + fields.tm_min * 60L + fields.tm_sec - offset_s;
		bound->kind = TIME_OF_DAY;
		bound->ns += (seconds + 86400) % 86400 * NS_PER_S;
		return true;
	}
	if (fields.tm_year == NO_YEAR) {
		fields.tm_year = gmtime_r(&now, &(struct tm){ 0 })->tm_year + 1;
		while (seconds_of(fields, bound->is_local) > now + 86400)
			fields.tm_year--;
	}
	struct tm normal = fields;
	timegm(&normal);
	time_t seconds = seconds_of(fields, bound->is_local) - offset_s;
	bound->kind = TIME_WALL;
	bound->ns += seconds * NS_PER_S;
	return normal.tm_mon == fields.tm_mon && seconds >= 0 &&
	       seconds < (time_t)(INT64_MAX / NS_PER_S);
}

static struct error *parse_bound(char *text, struct time_bound *bound)
{
	text = comma_list_trim(text);
	size_t length = strlen(text);
	if (length && *text == '[' && text[length - 1] == ']')
		text++ [length - 1] = 0;
	*bound = (struct time_bound){ !*text	     ? TIME_OPEN
				      : *text == '+' ? TIME_RELATIVE
				      : *text == '-' ? TIME_FROM_END
				      : *text == '@' ? TIME_WALL
						     : TIME_ABSOLUTE };
	if (bound->kind != TIME_ABSOLUTE)
		return *text ? quantity_parse(text + 1, QUANTITY_DURATION, NS_PER_S, &bound->ns)
			     : NULL;
	if (!strpbrk(text, ":-/T"))
		return quantity_parse(text, QUANTITY_DURATION, NS_PER_S, &bound->ns);
	return parse_clock_time(text, bound)
		       ? NULL
		       : error_new(ERR_USAGE, "'%s' is not a time that is known here", text);
}

/** Ends the text at the comma that divides it, and returns the rest. Some have their own. */
static char *split(char *text)
{
	for (char *comma = text; (comma = strchr(comma, ',')); comma++) {
		size_t digits = strspn(comma + 1, DIGITS);
		bool is_in_seconds = comma - text >= 3 && comma[-3] == ':' && digits &&
				     digits % 3 == 0 && strchr(", Z+-]", comma[1 + digits]);
		bool follows_weekday = comma - text == 3 && isalpha((uint8_t)*text);
		if (!is_in_seconds && !follows_weekday) {
			*comma = 0;
			return comma + 1;
		}
	}
	return text + strlen(text);
}

static struct error *with_examples(struct error *err)
{
	return error_hint(
		err,
		"a time is such as 2027-01-02T17:58:45.7Z, 17:58:45, @1798912725, -30s from the end, "
		"+2.5 from the first sample, or 1052.5 on the trace's clock; "
		"give another zone than this machine's as an offset, such as +01:00");
}

struct error *time_range_parse(const char *text, struct time_range *range)
{
	AUTO_FREE char *first = mem_strdup(text);
	char *second = split(first);
	TRY(with_examples(parse_bound(first, &range->from) ?: parse_bound(second, &range->to)));
	const struct time_bound *from = &range->from, *to = &range->to;
	// A range of the day may pass midnight.
	if (from->kind == to->kind && from->kind != TIME_OF_DAY &&
	    (from->kind == TIME_FROM_END ? from->ns < to->ns : from->ns > to->ns))
		return error_new(ERR_USAGE, "'%s' ends before it starts", text);
	return NULL;
}

struct error *time_range_parse_around(const char *text, struct time_range *range)
{
	AUTO_FREE char *time = mem_strdup(text);
	const char *width = split(time);
	uint64_t width_ns = DEFAULT_WIDTH_NS;
	TRY(with_examples(parse_bound(time, &range->from)));
	if (range->from.kind == TIME_OPEN)
		return with_examples(error_new(ERR_USAGE, "no time is given"));
	if (*width)
		TRY(quantity_parse(width, QUANTITY_DURATION, NS_PER_S, &width_ns));
	range->to = range->from;
	range->from.shift_ns = -(range->to.shift_ns = (int64_t)(width_ns / 2));
	return NULL;
}

/** On the day of `wall_ns`, or so many days later. */
static uint64_t on_day(struct time_bound bound, uint64_t wall_ns, int days)
{
	struct tm day = { 0 };
	(bound.is_local ? localtime_r : gmtime_r)(&(time_t){ wall_ns / NS_PER_S }, &day);
	int seconds = bound.ns / NS_PER_S;
	day.tm_mday += days;
	day.tm_hour = seconds / 3600;
	day.tm_min = seconds / 60 % 60;
	day.tm_sec = seconds % 60;
	return seconds_of(day, bound.is_local) * NS_PER_S + bound.ns % NS_PER_S;
}

/** `after` is the range's start if that was a time of the wall, and else 0. */
static uint64_t find_day(struct time_bound bound, const struct trace_row *trace, uint64_t after)
{
	uint64_t first = trace->first_record_time + trace->wall_offset_ns,
		 last = trace->last_record_time + trace->wall_offset_ns;
	if (after)
		return on_day(bound, after, on_day(bound, after, 0) < after);
	int days = -(on_day(bound, last, 0) > last);
	uint64_t before = on_day(bound, last, days), next = on_day(bound, last, days + 1);
	return before >= first || first - before <= next - last ? before : next;
}

/** A time may lie outside the trace's clock, on either side. */
static int64_t add_saturating(int64_t time, int64_t ns)
{
	int64_t sum;
	return time == INT64_MAX			 ? time
	       : !__builtin_add_overflow(time, ns, &sum) ? sum
	       : ns < 0					 ? INT64_MIN
							 : INT64_MAX;
}

static int64_t place(struct time_bound bound, const struct trace_row *trace, uint64_t *wall_ns)
{
	int64_t ns = MIN(bound.ns, INT64_MAX);
	switch (bound.kind) {
	case TIME_RELATIVE:
		return add_saturating(MIN(trace->origin ?: UINT64_MAX, INT64_MAX), ns);
	case TIME_FROM_END:
		return add_saturating(trace->last_record_time, -ns);
	case TIME_WALL:
	case TIME_OF_DAY:
		*wall_ns =
			bound.kind == TIME_WALL ? (uint64_t)ns : find_day(bound, trace, *wall_ns);
		return add_saturating(*wall_ns, 0 - (uint64_t)trace->wall_offset_ns);
	default:
		return ns;
	}
}

static uint64_t on_clock(struct time_bound bound, const struct trace_row *trace, uint64_t *wall_ns)
{
	int64_t time = add_saturating(place(bound, trace, wall_ns), bound.shift_ns);
	return time == INT64_MAX ? UINT64_MAX : (uint64_t)MAX(time, 0);
}

struct time_window time_range_window(const struct time_range *range, const struct trace_row *trace)
{
	uint64_t wall_ns = 0, from = on_clock(range->from, trace, &wall_ns);
	return (struct time_window){ from, range->to.kind == TIME_OPEN
						   ? UINT64_MAX
						   : on_clock(range->to, trace, &wall_ns) };
}
