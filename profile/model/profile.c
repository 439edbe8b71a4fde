#include "profile/model/profile.h"

#include "base/text.h"
#include "format/perf_off_cpu.h"
#include "format/questions.h"

#define FOR_EACH_TABLE(apply)                                                              \
	apply(traces) apply(events) apply(dsos) apply(symbols) apply(frames) apply(stacks) \
		apply(stack_totals) apply(cpu_totals) apply(stack_ends) apply(losses)      \
			apply(record_counts) apply(thread_times) apply(program_times)      \
				apply(labels)

void profile_init(struct profile *profile)
{
	*profile = (struct profile){ 0 };
	task_history_init(&profile->tasks);
#define ADD_ROW_ZERO(table) vector_at(&profile->table, 0);
	FOR_EACH_TABLE(ADD_ROW_ZERO)
}

void profile_deinit(struct profile *profile)
{
	task_history_deinit(&profile->tasks);
	string_pool_deinit(&profile->strings);
	hash_map_deinit(&profile->dso_ids);
	hash_map_deinit(&profile->symbol_ids);
	vector_deinit(&profile->notes);
	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		vector_deinit(&profile->left_out[id]);
#define RELEASE(table) vector_deinit(&profile->table);
	FOR_EACH_TABLE(RELEASE)
}

uint32_t profile_add_text(struct profile *profile, const char *text)
{
	if (!text)
		return 0;
	AUTO_BUFFER valid = { 0 };
	text_add_utf8(&valid, text, strlen(text));
	return string_pool_add(&profile->strings, buffer_text(&valid));
}

const char *profile_text(struct profile *profile, const char *text)
{
	return string_pool_text(&profile->strings, profile_add_text(profile, text));
}

uint32_t profile_add_dso(struct profile *profile, const struct dso_row *row, struct hash_key key)
{
	uint32_t *id = hash_map_slot(&profile->dso_ids, key.wide, key.narrow);
	if (!*id) {
		*id = profile->dsos.count;
		vector_push(&profile->dsos, *row);
	}
	return *id;
}

uint32_t profile_add_symbol(struct profile *profile, const struct symbol_row *row)
{
	struct hash_key key = hash_key_with((struct hash_key){ (uintptr_t)row->name, row->dso_id },
					    (uintptr_t)row->linkage_name);
	uint32_t *id = hash_map_slot(&profile->symbol_ids, key.wide, key.narrow);
	if (*id && row->has_address && profile->dsos.items[row->dso_id].kind != BINARY_JIT) {
		const struct symbol_row *first = &profile->symbols.items[*id];
		if (first->has_address && first->address != row->address) {
			key = hash_key_with(key, row->address);
			id = hash_map_slot(&profile->symbol_ids, key.wide, key.narrow);
		}
	}
	if (!*id)
		*id = profile->symbols.count;
	struct symbol_row *symbol = vector_at(&profile->symbols, *id);
	if (!symbol->has_address)
		*symbol = *row;
	return *id;
}

static const char *command_text(struct profile *profile, const struct trace_info *info)
{
	AUTO_BUFFER line = { 0 };
	vector_for_each(word, &info->command) {
		if (line.size)
			buffer_add_byte(&line, ' ');
		text_add_shell_word(&line, *word);
	}
	return line.size ? profile_text(profile, buffer_text(&line)) : NULL;
}

static void add_event(struct profile *profile, uint32_t trace_id, const struct event *event)
{
	const struct attr *attr = &event->attr;
	uint32_t first_id = profile->traces.items[trace_id].first_event_id;
	bool is_clock = attr_is_clock(attr);
	bool is_wait = !strcmp(event->name, PERF_OFF_CPU_EVENT);
	// A unit with a scale is not the unit of raw counts.
	bool has_unit = event->unit && *event->unit && (event->scale == 0 || event->scale == 1);
	struct event_row row = {
		.trace_id = trace_id,
		.leader_id = event->leader ? first_id + event->leader->index : 0,
		.name = profile_text(profile, event->name),
		.unit = profile_text(profile, is_clock || is_wait ? "nanoseconds"
					      : has_unit	  ? event->unit
								  : "events"),
		.group_name =
			event->leader ? profile_text(profile, event->leader->group_name) : NULL,
		.in_nanoseconds = is_clock || is_wait,
		.kind = is_wait ? EVENT_WAITS : EVENT_SAMPLED,
		.user_only = !!(attr->flags & ATTR_EXCLUDE_KERNEL),
		.type = attr->type,
		.config = attr->config,
		.frequency = attr->flags & ATTR_FREQ ? attr->period : 0,
	};
	vector_push(&profile->events, row);
}

/** Of a key that was given twice, the last value holds. */
static void add_labels(struct profile *profile, uint32_t trace_id, const struct trace_info *info)
{
	AUTO_HASH_MAP ids = { 0 };
	vector_for_each(property, &info->properties) {
		if (strcmp(property->key, PROPERTY_LABEL) != 0)
			continue;
		AUTO_FREE char *copy = mem_strdup(property->value);
		char *value = copy;
		const char *key = profile_text(profile, strsep(&value, "="));
		uint32_t *id = hash_map_slot(&ids, (uintptr_t)key, 0);
		*id = *id ?: profile->labels.count;
		*vector_at(&profile->labels, *id) =
			(struct label_row){ trace_id, key, profile_text(profile, value ?: "") };
	}
}

uint32_t profile_add_trace(struct profile *profile, const struct trace *trace)
{
	const struct trace_info *info = &trace->info;
	uint32_t id = profile->traces.count;
	struct trace_row row = {
		.path = profile_text(profile, trace->input.name),
		.hostname = profile_text(profile, info->hostname),
		.arch = profile_text(profile, info->arch),
		.kernel = profile_text(profile, info->kernel),
		.command = command_text(profile, info),
		.recorder = profile_text(profile, info->recorder),
		.sampler = profile_text(profile, trace_info_property(info, PROPERTY_SAMPLER)),
		.saved_by = profile_text(profile, trace_info_property(info, PROPERTY_TRIGGER)),
		.recording = profile_text(profile, trace_info_property(info, PROPERTY_RECORDING)),
		.cpu_count = info->cpu_count,
		.started_at_ns = info->wall_ns,
		.wall_offset_ns =
			info->wall_ns && info->clock_ns ? info->wall_ns - info->clock_ns : 0,
		.first_event_id = profile->events.count,
	};
	vector_push(&profile->traces, row);
	add_labels(profile, id, info);
	vector_for_each(event, &info->events.all)
		add_event(profile, id, *event);
	return id;
}
