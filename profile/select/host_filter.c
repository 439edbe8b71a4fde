#include "profile/select/host_filter.h"

#include "base/text.h"
#include "profile/select/name_lists.h"

struct error *host_filter_parse_label(const char *text, void *field)
{
	if (*text == '=' || !strchr(text, '='))
		return error_new(ERR_USAGE, "'%s' is not KEY=VALUE", text);
	vector_push((cli_words *)field, mem_strdup(text));
	return NULL;
}

static const char *label_value(const struct profile *profile, uint32_t trace_id, const char *key)
{
	const struct label_row *labels = profile->labels.items;
	size_t count = profile->labels.count;
	for (size_t id = BISECT(labels, count, label, label->trace_id < trace_id);
	     id < count && labels[id].trace_id == trace_id; id++)
		if (!strcmp(labels[id].key, key))
			return labels[id].value;
	return NULL;
}

static bool takes_value(const cli_words *labels, const char *key, const char *value)
{
	size_t length = strlen(key);
	vector_for_each(label, labels)
		if (value && text_starts_with(*label, key) && (*label)[length] == '=' &&
		    name_matches(*label + length + 1, value))
			return true;
	return false;
}

bool host_filter_takes_row(const struct host_filter *filter, const struct profile *profile,
			   uint32_t trace_id)
{
	vector_for_each(label, &filter->labels) {
		AUTO_FREE char *key = mem_strndup(*label, strcspn(*label, "="));
		if (!takes_value(&filter->labels, key, label_value(profile, trace_id, key)))
			return false;
	}
	return name_lists_take(&filter->hosts, profile->traces.items[trace_id].hostname,
			       name_matches);
}

bool host_filter_takes_trace(const struct host_filter *filter, const struct trace *trace)
{
	if (host_filter_takes_all(filter))
		return true;
	CLEANUP(profile_deinit) struct profile alone;
	profile_init(&alone);
	return host_filter_takes_row(filter, &alone, profile_add_trace(&alone, trace));
}

struct error *host_filter_error(const struct host_filter *filter)
{
	AUTO_BUFFER options = { 0 };
	vector_for_each(list, &filter->hosts)
		buffer_printf(&options, " --host '%s'", *list);
	vector_for_each(label, &filter->labels)
		buffer_printf(&options, " --label '%s'", *label);
	return error_hint(error_new(ERR_USAGE, "no trace matches%s", buffer_text(&options)),
			  "'xrep info' shows the host and the labels of each");
}
