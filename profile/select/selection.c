#include "profile/select/selection.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/comma_list.h"
#include "base/nearest.h"
#include "base/text.h"
#include "format/questions.h"
#include "kernel/core_kinds.h"
#include "profile/select/name_lists.h"

/** The kernel keeps this many bytes of a thread's name. */
enum {
	KERNEL_COMM_LENGTH = 15
};

static struct error *parse_time(const char *text, void *field)
{
	return time_range_parse(text, field);
}

static struct error *parse_around(const char *text, void *field)
{
	return time_range_parse_around(text, field);
}

static struct error *parse_ids(const char *text, void *field)
{
	AUTO_FREE char *copy = mem_strdup(text);
	char *rest = copy;
	if (!text[strspn(text, NUMBER_SEPARATORS)])
		return error_new(ERR_USAGE, "no number is given");
	for (char *last; (last = comma_list_next(&rest, NUMBER_SEPARATORS));) {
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

/** Where a list divides depends on the name that is sought in it, so it is kept as it was typed. */
static struct error *parse_names(const char *text, void *field)
{
	if (!*text)
		return error_new(ERR_USAGE, "no name is given");
	vector_push((cli_words *)field, mem_strdup(text));
	return NULL;
}

#define OPTION(name_, value_, parse_, member, help_)                        \
	{                                                                   \
		.name = name_, .value = value_, .parse = parse_,            \
		.offset = offsetof(struct selection, member), .help = help_ \
	}

const struct cli_option selection_options[] = {
	OPTION("time", "START,END", parse_time, time,
	       "17:58:45, an ISO date, @EPOCH, +2s, -30s or the trace's clock"),
	OPTION("around", "TIME[,WIDTH]", parse_around, time,
	       "2s, or WIDTH, around a time from a log"),
	OPTION("pid", "PID,...", parse_ids, pids, "only these processes"),
	OPTION("tid", "TID,...", parse_ids, tids, "only these threads"),
	OPTION("comm", "NAME,...", parse_names, comms,
	       "only threads with these names (globs work)"),
	OPTION("cpu", "CPU,...", parse_ids, cpus, "only these CPUs, such as 0,4-7"),
	OPTION("event", "NAME,...", parse_names, events, "only these events (globs work)"),
	OPTION("cgroup", "PATH,...", parse_names, cgroups,
	       "only in or under these cgroups (globs work)"),
	OPTION("host", "NAME,...", parse_names, traces.hosts,
	       "only traces of these hosts (globs work)"),
	OPTION("label", "KEY=VALUE", host_filter_parse_label, traces.labels,
	       "only traces with this label; may be repeated"),
	{ 0 },
};

static void words_deinit(cli_words *words)
{
	vector_for_each(word, words)
		free(*word);
	vector_deinit(words);
}

void selection_deinit(struct selection *selection)
{
	vector_deinit(&selection->pids);
	vector_deinit(&selection->tids);
	vector_deinit(&selection->cpus);
	words_deinit(&selection->comms);
	words_deinit(&selection->cgroups);
	words_deinit(&selection->events);
	words_deinit(&selection->traces.hosts);
	words_deinit(&selection->traces.labels);
}

#define for_each_selection(s, first) for (const struct selection *s = (first); s; s = s->also)

bool selection_has_times(const struct selection *selection)
{
	for_each_selection(s, selection)
		if (s->time.from.kind != TIME_OPEN || s->time.to.kind != TIME_OPEN)
			return true;
	return false;
}

bool selection_has_cpus(const struct selection *selection)
{
	return !selection_takes_cpu(selection, NO_ID);
}

bool selection_has_cgroups(const struct selection *selection)
{
	for_each_selection(s, selection)
		if (s->cgroups.count)
			return true;
	return false;
}

bool selection_takes_all_samples(const struct selection *selection)
{
	return !selection_has_times(selection) && !selection_has_cpus(selection) &&
	       selection_takes_task(selection, NO_ID, NO_ID, NULL);
}

bool selection_takes_everything(const struct selection *selection)
{
	for_each_selection(s, selection)
		if (s->events.count)
			return false;
	return selection_takes_all_samples(selection);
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

bool selection_takes_event(const struct selection *selection, const char *name)
{
	for_each_selection(s, selection)
		if (!name_lists_take(&s->events, name, event_matches))
			return false;
	return true;
}

void selection_label_events(const struct selection *selection, struct profile *profile,
			    uint32_t first_id)
{
	struct event_row *events = profile->events.items;
	CLEANUP(core_kind_groups_deinit) struct core_kind_groups groups = { 0 };
	for (uint32_t id = first_id; id < profile->events.count; id++) {
		struct event_row *event = &events[id];
		event->label = event->name;
		event->first_kind_id = id;
		event->selected = selection_takes_event(selection, event->name);
		AUTO_FREE char *stripped = core_kind_strip(event->name);
		// Kinds of core that are asked for by their own names stay apart.
		if (!stripped || !selection_takes_event(selection, stripped))
			continue;
		event->first_kind_id =
			core_kind_groups_add(&groups, event->name, stripped, event->trace_id, id);
		if (event->first_kind_id != id)
			event->label = events[event->first_kind_id].label =
				profile_text(profile, stripped);
	}
}

static bool takes_id(const id_ranges *ranges, int32_t id)
{
	vector_for_each(range, ranges)
		if (range->first <= id && id <= range->last)
			return true;
	return !ranges->count;
}

static bool comm_matches(const char *pattern, const char *comm)
{
	return name_matches(pattern, comm) ||
	       (strlen(comm) == KERNEL_COMM_LENGTH && text_starts_with(pattern, comm));
}

/** A cgroup holds those below it. The slashes at either end of a pattern may be left out. */
static bool cgroup_matches(const char *pattern, const char *path)
{
	if (!*pattern)
		return false;
	pattern += *pattern == '/';
	path += *path == '/';
	size_t length = strlen(pattern) - text_ends_with(pattern, "/");
	AUTO_FREE char *bare = mem_strndup(pattern, length);
	return !length ||
	       (text_starts_with(path, bare) && (!path[length] || path[length] == '/')) ||
	       (strpbrk(bare, "*?[") && !fnmatch(bare, path, FNM_LEADING_DIR));
}

bool selection_takes_task(const struct selection *selection, int32_t pid, int32_t tid,
			  const struct comm_row *comm)
{
	for_each_selection(s, selection)
		if (!takes_id(&s->pids, pid) || !takes_id(&s->tids, tid) ||
		    !name_lists_take(&s->comms, comm ? comm->comm : NULL, comm_matches) ||
		    !name_lists_take(&s->cgroups, comm ? comm->cgroup : NULL, cgroup_matches))
			return false;
	return true;
}

bool selection_takes_cpu(const struct selection *selection, int32_t cpu)
{
	for_each_selection(s, selection)
		if (!takes_id(&s->cpus, cpu))
			return false;
	return true;
}

struct time_window selection_window(const struct selection *selection,
				    const struct trace_row *trace)
{
	struct time_window window = { 0, UINT64_MAX };
	for_each_selection(s, selection) {
		struct time_window own = time_range_window(&s->time, trace);
		window = (struct time_window){ MAX(window.from, own.from), MIN(window.to, own.to) };
	}
	return window;
}

bool selection_needs_end(const struct selection *selection)
{
	for_each_selection(s, selection)
		if (time_range_has(&s->time, TIME_FROM_END) ||
		    time_range_has(&s->time, TIME_OF_DAY))
			return true;
	return false;
}

void selection_note_times(const struct selection *selection, struct profile *profile)
{
	enum {
		MOST_NOTES = 3
	};
	for (size_t id = 1;
	     !profile->sample_count && id < MIN(profile->traces.count, 1 + MOST_NOTES); id++) {
		const struct trace_row *trace = &profile->traces.items[id];
		uint64_t first = trace->first_record_time, last = trace->last_record_time;
		if (!selection_has_times(selection) || !last)
			continue;
		AUTO_BUFFER note = { 0 };
		buffer_printf(&note, "%s runs for %.3f s, from ", trace->path,
			      (double)(last - first) / NS_PER_S);
		if (trace->wall_offset_ns) {
			text_add_wall_time(&note, first + trace->wall_offset_ns);
			buffer_add_text(&note, " to ");
			text_add_wall_time(&note, last + trace->wall_offset_ns);
			buffer_add_text(&note, ", which is ");
		}
		buffer_printf(&note, "%.3f to %.3f on its own clock", (double)first / NS_PER_S,
			      (double)last / NS_PER_S);
		vector_push(&profile->notes, profile_text(profile, buffer_text(&note)));
	}
}

void selection_note_cgroups(const struct selection *selection, struct profile *profile)
{
	bool lacks_cgroups = selection->cgroups.count;
	vector_for_each(comm, &profile->tasks.comms)
		lacks_cgroups &= !comm->cgroup;
	if (lacks_cgroups)
		vector_push(&profile->notes,
			    "no sample tells its cgroup; record with xrec --all-cgroups");
}

static struct error *check_wall_clocks(const struct time_range *range,
				       const struct profile *profile)
{
	for (size_t id = 1; id < profile->traces.count; id++)
		if (!profile->traces.items[id].wall_offset_ns &&
		    (time_range_has(range, TIME_WALL) || time_range_has(range, TIME_OF_DAY)))
			return error_hint(
				error_new(ERR_USAGE, "%s does not hold the time of day",
					  profile->traces.items[id].path),
				"count from its start or its end, as in +2s or -30s; perf stores it with -k monotonic");
	return NULL;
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

static struct error *check_event_list(const char *list, const char *const *names, size_t count)
{
	AUTO_FREE bool *used = NEW_ARRAY(bool, strlen(list));
	bool any = false;
	for (size_t i = 0; i < count; i++)
		any |= comma_list_has(list, names[i], event_matches, used);
	AUTO_FREE char *copy = mem_strdup(list);
	for (char *rest = copy, *item; (item = comma_list_next(&rest, NAME_SEPARATORS));)
		if (!used[item - copy])
			return no_such_event(item, names, count);
	return any ? NULL : no_such_event(list, names, count);
}

struct error *selection_check(const struct selection *selection, const struct profile *profile)
{
	if (profile->traces.count == 1 && !host_filter_takes_all(&selection->traces))
		return host_filter_error(&selection->traces);
	size_t count = profile->events.count - 1;
	AUTO_FREE const char **names = NEW_ARRAY(const char *, count);
	for (size_t i = 0; i < count; i++)
		names[i] = profile->events.items[i + 1].name;
	vector_for_each(list, &selection->events)
		TRY(check_event_list(*list, names, count));
	return check_wall_clocks(&selection->time, profile);
}

static void store_ids(struct trace_info *info, const char *key, const id_ranges *ranges)
{
	vector_for_each(range, ranges) {
		AUTO_FREE char *text =
			mem_printf("%" PRId32 "-%" PRId32, range->first, range->last);
		trace_info_add_property(info, key, text);
	}
}

/** Starts a selection that has one bound: the start if `is_start`, or else the end. */
static void store_bound(struct trace_info *info, uint64_t time, bool is_start)
{
	uint64_t ns = MIN(time, INT64_MAX);
	AUTO_FREE char *text = mem_printf("%s%" PRIu64 ".%09" PRIu64 "%s", is_start ? "" : ",",
					  ns / NS_PER_S, ns % NS_PER_S, is_start ? "," : "");
	trace_info_add_property(info, PROPERTY_SELECTION, "");
	trace_info_add_property(info, PROPERTY_SELECTION ".time", text);
}

void selection_store(const struct selection *selection, const struct trace_row *trace,
		     struct trace_info *info)
{
	// Apart, since a relative bound may turn out to lie beyond the other, which --time refuses.
	struct time_window window = time_range_window(&selection->time, trace);
	if (selection->time.from.kind != TIME_OPEN)
		store_bound(info, window.from, true);
	if (selection->time.to.kind != TIME_OPEN)
		store_bound(info, window.to, false);
	trace_info_add_property(info, PROPERTY_SELECTION, "");
	store_ids(info, PROPERTY_SELECTION ".pid", &selection->pids);
	store_ids(info, PROPERTY_SELECTION ".tid", &selection->tids);
	store_ids(info, PROPERTY_SELECTION ".cpu", &selection->cpus);
	vector_for_each(name, &selection->comms)
		trace_info_add_property(info, PROPERTY_SELECTION ".comm", *name);
	vector_for_each(name, &selection->cgroups)
		trace_info_add_property(info, PROPERTY_SELECTION ".cgroup", *name);
	vector_for_each(name, &selection->events)
		trace_info_add_property(info, PROPERTY_SELECTION ".event", *name);
}

static struct error *load_option(struct selection *selection, const char *name, const char *value)
{
	for (const struct cli_option *option = selection_options; option->name; option++)
		if (!strcmp(option->name, name))
			return option->parse(value, (char *)selection + option->offset);
	return error_new(ERR_UNSUPPORTED, "this release has no --%s", name);
}

const struct selection *selection_list_load(selection_list *list, struct trace *trace,
					    const struct selection *own)
{
	static const char prefix[] = PROPERTY_SELECTION ".";
	enum {
		MOST_PROPERTIES = 4096 // each may be tried on every row
	};
	size_t count = 0;
	vector_for_each(property, &trace->info.properties) {
		if (!text_starts_with(property->key, PROPERTY_SELECTION))
			continue;
		CLEANUP(error_destroy_at) struct error *err = NULL;
		if (++count > MOST_PROPERTIES)
			err = error_new(ERR_UNSUPPORTED, "it has over %d parts", MOST_PROPERTIES);
		else if (!strcmp(property->key, PROPERTY_SELECTION))
			vector_push(list, (struct selection){ 0 });
		else if (list->count && text_starts_with(property->key, prefix))
			err = load_option(vector_last(list), property->key + strlen(prefix),
					  property->value);
		if (err) {
			trace_note_damage(trace, "its stored selection is not applied in full: %s",
					  err->message);
			break;
		}
	}
	vector_for_each(selection, list)
		selection->also = selection == vector_last(list) ? own : selection + 1;
	return list->count ? list->items : own;
}

void selection_list_deinit(selection_list *list)
{
	vector_for_each(selection, list)
		selection_deinit(selection);
	vector_deinit(list);
}
