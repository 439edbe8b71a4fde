#include "analyze/group_keys.h"

#include <strings.h>

#include "base/comma_list.h"
#include "profile/tables/query.h"

#define LABEL_PREFIX "label:"

static const char *const kind_names[] = {
	[BY_SYMBOL] = "symbol",
	[BY_DSO] = "dso",
	[BY_COMM] = "comm",
	[BY_THREAD] = "thread",
	[BY_PROCESS] = "process",
	[BY_LINE] = "line",
	[BY_CPU] = "cpu",
	[BY_CORE] = "core",
	[BY_HOST] = "host",
	[BY_CGROUP] = "cgroup",
	[BY_LABEL] = (LABEL_PREFIX "KEY"),
};

/** A word that a report takes. */
struct choice {
	const char *name;
	enum group_key_kind kind; // unless it is one of the report's groupings, which come first
};

typedef VECTOR(struct choice) choice_list;

static void list_choices(choice_list *choices, struct key_choice choice)
{
	for (size_t i = 0; i < choice.grouping_count; i++)
		vector_push(choices, (struct choice){ choice.groupings[i] });
	for (enum group_key_kind kind = 0; kind < GROUP_KEY_KINDS; kind++)
		if (choice.kinds & BIT(kind))
			vector_push(choices, (struct choice){ kind_names[kind], kind });
}

static bool is_listed(const struct group_keys *keys, struct group_key key)
{
	for (const struct group_key *at = keys->all; at < keys->all + keys->count; at++)
		if (at->kind == key.kind && at->label.size == key.label.size &&
		    (!key.label.size || !memcmp(at->label.data, key.label.data, key.label.size)))
			return true;
	return false;
}

static struct error *add_key(struct group_keys *keys, struct group_key key)
{
	if (is_listed(keys, key))
		return NULL;
	if (keys->count == MOST_GROUP_KEYS)
		return error_new(ERR_USAGE, "there are over %d keys", MOST_GROUP_KEYS);
	keys->all[keys->count++] = key;
	return NULL;
}

struct error *group_keys_parse(const char *text, struct key_choice choice, struct group_keys *keys)
{
	*keys = (struct group_keys){ 0 };
	AUTO_FREE choice_list choices = { 0 };
	list_choices(&choices, choice);
	AUTO_FREE char *copy = mem_strdup(text);
	const char *grouping = NULL;
	size_t prefix = strlen(LABEL_PREFIX), index;
	for (char *rest = copy, *item; (item = comma_list_next(&rest, NAME_SEPARATORS));) {
		if (!strncasecmp(item, LABEL_PREFIX, prefix) && item[prefix]) {
			struct span label = { (const uint8_t *)text + (item - copy) + prefix,
					      strlen(item) - prefix };
			TRY(add_key(keys, (struct group_key){ BY_LABEL, label }));
			continue;
		}
		TRY(cli_choose(strcasecmp(item, "function") != 0 ? item : "symbol", choices.items,
			       choices.count, sizeof(*choices.items), &index));
		if (index >= choice.grouping_count) {
			TRY(add_key(keys, (struct group_key){ choices.items[index].kind }));
			continue;
		}
		if (grouping && index != keys->grouping)
			return error_new(ERR_USAGE, "give either %s or %s, not both", grouping,
					 item);
		grouping = item;
		keys->grouping = index;
	}
	return keys->count || grouping ? NULL : error_new(ERR_USAGE, "no key is given");
}

static struct error *parse_fleet_keys(const char *text, void *keys)
{
	return group_keys_parse(text, (struct key_choice){ FLEET_KEYS }, keys);
}

const struct cli_option fleet_key_options[] = {
	{ "by", 0, "KEY,...", parse_fleet_keys, 0, "split the rows by host, cgroup or label:KEY" },
	{ 0 },
};

uint64_t group_keys_kinds(const struct group_keys *keys)
{
	uint64_t kinds = 0;
	for (size_t i = 0; i < keys->count; i++)
		kinds |= BIT(keys->all[i].kind);
	return kinds;
}

void group_keys_add_host(struct group_keys *keys)
{
	if (!(group_keys_kinds(keys) & BIT(BY_HOST)))
		keys->all[keys->count++] = (struct group_key){ BY_HOST };
}

const char *group_key_kind_name(enum group_key_kind kind)
{
	return kind_names[kind];
}

char *group_key_column(struct group_key key)
{
	return key.kind == BY_LABEL
		       ? mem_printf(LABEL_PREFIX "%.*s", (int)key.label.size, key.label.data)
		       : mem_strdup(kind_names[key.kind]);
}

static void add_value(struct buffer *sql, const char *template, struct group_key key)
{
	AUTO_FREE char *label = mem_strndup((const char *)key.label.data ?: "", key.label.size);
	AUTO_BUFFER quoted = { 0 };
	query_printf(&quoted, "%Q", label);
	sql_template_fill_part(
		sql, template, "key_value",
		SQL_SETTINGS({ "kind", kind_names[key.kind] }, { "label", buffer_text(&quoted) }));
}

void group_keys_fill(struct buffer *sql, const char *template, const struct group_keys *keys,
		     const struct sql_setting *settings)
{
	AUTO_BUFFER columns = { 0 };
	AUTO_BUFFER names = { 0 };
	AUTO_BUFFER leading = { 0 };
	AUTO_BUFFER text = { 0 };
	for (size_t i = 0; i < keys->count; i++) {
		AUTO_FREE char *name = group_key_column(keys->all[i]);
		buffer_add_text(&columns, ",\n  ");
		add_value(&columns, template, keys->all[i]);
		query_printf(&columns, " AS \"%w\"", name);
		query_printf(&names, ", \"%w\"", name);
		query_printf(&leading, "\"%w\", ", name);
		query_printf(&text, " || ',' || quote(\"%w\")", name);
	}
	AUTO_VECTOR(struct sql_setting) all = { 0 };
	vector_push(&all, (struct sql_setting){ "key_columns", buffer_text(&columns) });
	vector_push(&all, (struct sql_setting){ "key_names", buffer_text(&names) });
	vector_push(&all, (struct sql_setting){ "leading_keys", buffer_text(&leading) });
	vector_push(&all, (struct sql_setting){ "key_text", buffer_text(&text) });
	for (; settings && settings->name; settings++)
		vector_push(&all, *settings);
	vector_push(&all, (struct sql_setting){ 0 });
	sql_template_fill(sql, template, all.items);
}
