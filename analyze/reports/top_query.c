#include "analyze/reports/top_query.h"

#include <strings.h>

#include "analyze/sql_template.h"
#include "base/comma_list.h"
#include "profile/tables/query.h"

EMBED(top_sql, "analyze/reports/top.sql");

#define LABEL_PREFIX "label:"

static const char *const key_names[] = {
	[TOP_SYMBOL] = "symbol",
	[TOP_DSO] = "dso",
	[TOP_COMM] = "comm",
	[TOP_THREAD] = "thread",
	[TOP_PROCESS] = "process",
	[TOP_LINE] = "line",
	[TOP_CPU] = "cpu",
	[TOP_CORE] = "core",
	[TOP_HOST] = "host",
	[TOP_CGROUP] = "cgroup",
	[TOP_LABEL] = (LABEL_PREFIX "KEY"),
};

#define CODE_KEYS (BIT(TOP_SYMBOL) | BIT(TOP_DSO) | BIT(TOP_LINE))
#define TASK_KEYS (BIT(TOP_COMM) | BIT(TOP_THREAD) | BIT(TOP_PROCESS) | BIT(TOP_CGROUP))
/** Their numbers mean something only on one host. */
#define LOCAL_KEYS (BIT(TOP_THREAD) | BIT(TOP_PROCESS) | BIT(TOP_CPU))

/** `original` is where the item stands in the option's text. */
static struct error *parse_key(const char *item, const char *original, struct top_key *key)
{
	size_t prefix = strlen(LABEL_PREFIX), kind = TOP_SYMBOL;
	if (!strncasecmp(item, LABEL_PREFIX, prefix) && item[prefix]) {
		*key = (struct top_key){
			TOP_LABEL, { (const uint8_t *)original + prefix, strlen(item) - prefix }
		};
		return NULL;
	}
	if (strcasecmp(item, "function") != 0)
		TRY(CLI_CHOOSE(item, key_names, &kind));
	*key = (struct top_key){ kind };
	return NULL;
}

static bool is_listed(const struct top_keys *keys, struct top_key key)
{
	for (const struct top_key *at = keys->all; at < keys->all + keys->count; at++)
		if (at->kind == key.kind && at->label.size == key.label.size &&
		    (!key.label.size || !memcmp(at->label.data, key.label.data, key.label.size)))
			return true;
	return false;
}

struct error *top_keys_parse(const char *text, void *field)
{
	struct top_keys *keys = field;
	keys->count = 0;
	AUTO_FREE char *copy = mem_strdup(text);
	for (char *rest = copy, *item; (item = comma_list_next(&rest, NAME_SEPARATORS));) {
		struct top_key key;
		TRY(parse_key(item, text + (item - copy), &key));
		if (is_listed(keys, key))
			continue;
		if (keys->count == MOST_TOP_KEYS)
			return error_new(ERR_USAGE, "there are over %d keys", MOST_TOP_KEYS);
		keys->all[keys->count++] = key;
	}
	return keys->count ? NULL : error_new(ERR_USAGE, "no key is given");
}

/** A bit for each. */
static uint64_t kinds_of(const struct top_keys *keys)
{
	uint64_t kinds = 0;
	for (size_t i = 0; i < keys->count; i++)
		kinds |= BIT(keys->all[i].kind);
	return kinds ?: BIT(TOP_SYMBOL);
}

bool top_keys_have(const struct top_keys *keys, enum top_key_kind kind)
{
	return kinds_of(keys) & BIT(kind);
}

/** The smallest table that tells all the keys apart. */
static struct source {
	const char *name;
	bool has_totals, has_own;
} source_of(const struct top_keys *keys)
{
	uint64_t kinds = kinds_of(keys);
	if (kinds & BIT(TOP_CPU))
		return (struct source){ kinds & (CODE_KEYS | TASK_KEYS) ? "samples" : "cpus" };
	if (!(kinds & CODE_KEYS))
		return (struct source){ kinds & TASK_KEYS ? "comms" : "events" };
	if (kinds & TASK_KEYS)
		return kinds & BIT(TOP_SYMBOL) && !(kinds & BIT(TOP_LINE))
			       ? (struct source){ "functions", true }
			       : (struct source){ "stacks" };
	if (kinds & BIT(TOP_LINE))
		return (struct source){ "lines", true, true };
	return kinds & BIT(TOP_SYMBOL) ? (struct source){ "symbols", true, true }
				       : (struct source){ "dsos", true };
}

bool top_query_has_totals(const struct top_keys *keys)
{
	return source_of(keys).has_totals;
}

bool top_query_has_own(const struct top_keys *keys)
{
	return source_of(keys).has_own;
}

/** Whether another key's columns hold this one's. */
static bool is_implied(enum top_key_kind kind, uint64_t kinds)
{
	return (kind == TOP_SYMBOL && kinds & BIT(TOP_LINE)) ||
	       (kind == TOP_DSO && kinds & BIT(TOP_SYMBOL) && !(kinds & BIT(TOP_LINE))) ||
	       (kind == TOP_PROCESS && kinds & BIT(TOP_THREAD));
}

/** What the keys add to the query. */
struct clauses {
	struct buffer key, names, ties, joins;
};

static void clauses_deinit(struct clauses *c)
{
	buffer_deinit(&c->key);
	buffer_deinit(&c->names);
	buffer_deinit(&c->ties);
	buffer_deinit(&c->joins);
}

static void add_part(struct buffer *clause, const char *separator, const char *part,
		     const struct sql_setting *settings)
{
	buffer_add_text(clause, clause->size ? separator : "");
	sql_template_fill_part(clause, top_sql, part, settings);
}

static void add_key(struct clauses *c, struct top_key key, size_t index, uint64_t kinds)
{
	AUTO_FREE char *label = mem_strndup((const char *)key.label.data ?: "", key.label.size);
	AUTO_FREE char *alias = mem_printf("label_%zu", index);
	AUTO_BUFFER quoted = { 0 };
	AUTO_BUFFER column = { 0 };
	query_printf(&quoted, "%Q", label);
	query_printf(&column, "\"" LABEL_PREFIX "%w\"", label);
	bool has_comm = kinds & (BIT(TOP_THREAD) | BIT(TOP_PROCESS));
	const struct sql_setting *settings =
		SQL_SETTINGS({ "by", key_names[key.kind] }, { "label", buffer_text(&quoted) },
			     { "label_table", alias }, { "label_column", buffer_text(&column) },
			     { "comm_column", has_comm ? "thread_name" : "comm" });
	add_part(&c->key, " || ',' || ", "key", settings);
	add_part(&c->names, ", ", "names", settings);
	add_part(&c->ties, ", ", "ties", settings);
	if (key.kind == TOP_HOST || key.kind == TOP_LABEL)
		add_part(&c->joins, "\n", "trace_tables", settings);
}

void top_query_write(struct buffer *sql, const struct top_keys *keys, bool by_total)
{
	uint64_t kinds = kinds_of(keys);
	CLEANUP(clauses_deinit) struct clauses c = { 0 };
	if (kinds & CODE_KEYS)
		add_part(&c.joins, "\n",
			 kinds & (BIT(TOP_SYMBOL) | BIT(TOP_LINE)) ? "symbol_tables" : "dso_tables",
			 NULL);
	if (kinds & TASK_KEYS)
		add_part(&c.joins, "\n",
			 kinds & BIT(TOP_PROCESS) ? "process_tables" : "thread_tables", NULL);
	if (!keys->count)
		add_key(&c, (struct top_key){ TOP_SYMBOL }, 0, kinds);
	for (size_t i = 0; i < keys->count; i++)
		if (!is_implied(keys->all[i].kind, kinds))
			add_key(&c, keys->all[i], i, kinds);
	if (kinds & LOCAL_KEYS && !(kinds & BIT(TOP_HOST)))
		add_key(&c, (struct top_key){ TOP_HOST }, 0, kinds);

	struct source source = source_of(keys);
	sql_template_fill(sql, top_sql,
			  SQL_SETTINGS({ "source", source.name },
				       { "callees", source.has_totals ? "known" : "unknown" },
				       { "own", source.has_own ? "known" : "unknown" },
				       { "sort", by_total ? "total" : "self" },
				       { "all_keys", buffer_text(&c.key) },
				       { "all_names", buffer_text(&c.names) },
				       { "all_ties", buffer_text(&c.ties) },
				       { "joins", buffer_text(&c.joins) }));
}
