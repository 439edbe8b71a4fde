#include "profile/select/selection.h"

#include <fnmatch.h>

#include "base/nearest.h"
#include "base/text.h"
#include "kernel/core_kinds.h"

/** The kernel keeps this many bytes of a thread's name. */
enum {
	KERNEL_COMM_LENGTH = 15
};

static struct error *parse_bound(const char *text, struct time_bound *bound)
{
	bound->kind = !*text ? TIME_OPEN : *text == '+' ? TIME_RELATIVE : TIME_ABSOLUTE;
	return *text ? cli_parse_seconds(text + (*text == '+'), &bound->ns) : NULL;
}

static struct error *parse_time(const char *text, void *field)
{
	struct time_range *range = field;
	AUTO_FREE char *from = mem_strdup(text);
	char *to = from;
	strsep(&to, ",");
	struct error *err = parse_bound(from, &range->from) ?: parse_bound(to ?: "", &range->to);
	if (!err && range->from.kind == range->to.kind && range->from.ns > range->to.ns)
		return error_new(ERR_USAGE, "'%s' ends before it starts", text);
	return error_hint(
		err,
		"give START,END in seconds: 1052.5,1053 on the trace's clock, or +1,+2.5 from its first sample");
}

static struct error *parse_ids(const char *text, void *field)
{
	AUTO_FREE char *copy = mem_strdup(text);
	char *rest = copy;
	for (char *last; (last = strsep(&rest, ","));) {
		const char *first = strsep(&last, "-");
		uint32_t low, high;
		struct error *err =
			cli_parse_u32(first, &low) ?: cli_parse_u32(last ?: first, &high);
		if (err || low > high || high > INT32_MAX) {
			error_destroy(err);
			return error_new(ERR_USAGE, "'%s' is not a list of numbers such as 0,4-7",
					 text);
		}
		vector_push((id_ranges *)field, (struct id_range){ low, high });
	}
	return NULL;
}

/** The whole text counts as a name too, since a name may hold a comma. */
static struct error *parse_names(const char *text, void *field)
{
	cli_words *names = field;
	vector_push(names, mem_strdup(text));
	for (const char *part = text; strchr(text, ',') && *part; part += *part == ',') {
		size_t length = strcspn(part, ",");
		vector_push(names, mem_strndup(part, length));
		part += length;
	}
	return NULL;
}

#define OPTION(name_, value_, parse_, member, help_)                        \
	{                                                                   \
		.name = name_, .value = value_, .parse = parse_,            \
		.offset = offsetof(struct selection, member), .help = help_ \
	}

const struct cli_option selection_options[] = {
	OPTION("time", "START,END", parse_time, time,
	       "seconds on the trace's clock; +N is from the first sample"),
	OPTION("pid", "PID,...", parse_ids, pids, "only these processes"),
	OPTION("tid", "TID,...", parse_ids, tids, "only these threads"),
	OPTION("comm", "NAME,...", parse_names, comms,
	       "only threads with these names (globs work)"),
	OPTION("cpu", "CPU,...", parse_ids, cpus, "only these CPUs, such as 0,4-7"),
	OPTION("event", "NAME,...", parse_names, events, "only these events (globs work)"),
	{ 0 },
};

void selection_deinit(struct selection *selection)
{
	vector_deinit(&selection->pids);
	vector_deinit(&selection->tids);
	vector_deinit(&selection->cpus);
	vector_for_each(name, &selection->comms)
		free(*name);
	vector_deinit(&selection->comms);
	vector_for_each(name, &selection->events)
		free(*name);
	vector_deinit(&selection->events);
}

bool selection_takes_all_samples(const struct selection *s)
{
	return s->time.from.kind == TIME_OPEN && s->time.to.kind == TIME_OPEN && !s->pids.count &&
	       !s->tids.count && !s->cpus.count && !s->comms.count;
}

static bool name_matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || (strpbrk(pattern, "*?[") && !fnmatch(pattern, name, 0));
}

/** `cpu/cycles/` also stands for `cpu/cycles/u` and `cpu/cycles:ppp/`. */
static bool spelling_matches(const char *pattern, const char *name)
{
	size_t length = strlen(pattern) - text_ends_with(pattern, "/");
	return name_matches(pattern, name) || (length && !strncmp(name, pattern, length) &&
					       name[length] && strchr(":/", name[length]));
}

static bool event_matches(const char *pattern, const char *name)
{
	AUTO_FREE char *without_kind = core_kind_strip(name);
	return spelling_matches(pattern, name) ||
	       (without_kind && spelling_matches(pattern, without_kind));
}

bool selection_merges_kinds(const struct selection *selection, const char *name_without_kind)
{
	return selection_takes_event(selection, name_without_kind);
}

bool selection_takes_event(const struct selection *selection, const char *name)
{
	vector_for_each(pattern, &selection->events)
		if (event_matches(*pattern, name))
			return true;
	return !selection->events.count;
}

static bool takes_id(const id_ranges *ranges, int32_t id)
{
	vector_for_each(range, ranges)
		if (range->first <= id && id <= range->last)
			return true;
	return !ranges->count;
}

static bool takes_comm(const struct selection *selection, const char *comm)
{
	vector_for_each(pattern, &selection->comms)
		if (comm && (name_matches(*pattern, comm) || (strlen(comm) == KERNEL_COMM_LENGTH &&
							      text_starts_with(*pattern, comm))))
			return true;
	return !selection->comms.count;
}

bool selection_takes_task(const struct selection *selection, int32_t pid, int32_t tid,
			  const char *comm, int32_t cpu)
{
	return takes_id(&selection->pids, pid) && takes_id(&selection->tids, tid) &&
	       takes_id(&selection->cpus, cpu) && takes_comm(selection, comm);
}

bool selection_takes_time(const struct selection *selection, uint64_t time,
			  uint64_t first_sample_time)
{
	const struct time_range *range = &selection->time;
	if (time == NO_TIME)
		return range->from.kind == TIME_OPEN && range->to.kind == TIME_OPEN;
	return time >= time_bound_resolve(range->from, first_sample_time, 0) &&
	       time <= time_bound_resolve(range->to, first_sample_time, UINT64_MAX);
}

void selection_narrow(const struct selection *selection, struct trace *trace)
{
	// A counter's change, a wait and a call each depend on a sample that came before.
	vector_for_each(event, &trace->info.events.all)
		if (event_samples(*event, PERF_SAMPLE_READ))
			return;
	if (!trace->first_sample_time || trace->info.properties.count)
		return;
	trace->wanted_from = time_bound_resolve(selection->time.from, trace->first_sample_time, 0);
	trace->wanted_to =
		time_bound_resolve(selection->time.to, trace->first_sample_time, UINT64_MAX);
}

static bool any_event_matches(const char *pattern, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (event_matches(pattern, names[i]))
			return true;
	return false;
}

static struct error *no_such_event(const char *pattern, const char *const *names, size_t count)
{
	enum {
		LISTED = 8
	};
	struct nearest nearest = { .wanted = pattern };
	AUTO_BUFFER list = { 0 };
	for (size_t i = 0; i < count; i++) {
		nearest_offer(&nearest, names[i]);
		if (i <= LISTED)
			buffer_printf(&list, "%s%s", i ? ", " : "", i < LISTED ? names[i] : "...");
	}
	struct error *err = error_new(ERR_USAGE, "--event: no event is named '%s'", pattern);
	return nearest_hint(&nearest, error_hint(err, "the events are: %s", buffer_text(&list)));
}

struct error *selection_check_events(const struct selection *selection, const char *const *names,
				     size_t count)
{
	const char *whole = ""; // a name with commas that matched, whose parts follow it
	vector_for_each(pattern, &selection->events) {
		bool matches = any_event_matches(*pattern, names, count);
		if (strchr(*pattern, ','))
			whole = matches ? *pattern : "";
		else if (!matches && !strstr(whole, *pattern))
			return no_such_event(*pattern, names, count);
	}
	return NULL;
}
