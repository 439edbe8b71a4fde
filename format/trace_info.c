#include "format/trace_info.h"

void trace_info_add_property(struct trace_info *info, const char *key, const char *value)
{
	vector_push(&info->properties,
		    (struct trace_property){ arena_strdup(&info->arena, key),
					     arena_strdup(&info->arena, value) });
}

const char *trace_info_property(const struct trace_info *info, const char *key)
{
	vector_for_each(property, &info->properties)
		if (!strcmp(property->key, key))
			return property->value;
	return NULL;
}

const struct event *trace_info_find_event(const struct trace_info *info, const char *name)
{
	vector_for_each(event, &info->events.all)
		if (name && !strcmp((*event)->name, name))
			return *event;
	return NULL;
}

const struct event *trace_info_named_event(const struct trace_info *info, const char *key)
{
	return trace_info_find_event(info, trace_info_property(info, key));
}

void trace_info_deinit(struct trace_info *info)
{
	event_list_deinit(&info->events);
	vector_deinit(&info->command);
	vector_deinit(&info->build_ids);
	vector_deinit(&info->perf_features);
	vector_deinit(&info->properties);
	arena_deinit(&info->arena);
}
