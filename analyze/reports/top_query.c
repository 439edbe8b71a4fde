#include "analyze/reports/top_query.h"

#include "profile/tables/query.h"

EMBED(top_sql, "analyze/reports/top.sql");

#define CODE_KEYS (BIT(BY_SYMBOL) | BIT(BY_DSO) | BIT(BY_LINE))
#define TASK_KEYS (BIT(BY_COMM) | BIT(BY_THREAD) | BIT(BY_PROCESS) | BIT(BY_CGROUP))
/** Their numbers mean something only on one host. */
#define LOCAL_KEYS (BIT(BY_THREAD) | BIT(BY_PROCESS) | BIT(BY_CPU))

struct error *top_keys_parse(const char *text, void *keys)
{
	return group_keys_parse(text, (struct key_choice){ BIT(GROUP_KEY_KINDS) - 1 }, keys);
}

static uint64_t kinds_of(const struct group_keys *keys)
{
	return group_keys_kinds(keys) ?: BIT(BY_SYMBOL);
}

bool top_keys_have(const struct group_keys *keys, enum group_key_kind kind)
{
	return kinds_of(keys) & BIT(kind);
}

/** The smallest table that tells all the keys apart. */
static struct source {
	const char *name;
	bool has_totals, has_own;
} source_of(const struct group_keys *keys)
{
	uint64_t kinds = kinds_of(keys);
	if (kinds & BIT(BY_CPU))
		return (struct source){ kinds & (CODE_KEYS | TASK_KEYS) ? "samples" : "cpus" };
	if (!(kinds & CODE_KEYS))
		return (struct source){ kinds & TASK_KEYS ? "comms" : "events" };
	if (kinds & TASK_KEYS)
		return kinds & BIT(BY_SYMBOL) && !(kinds & BIT(BY_LINE))
			       ? (struct source){ "functions", true }
			       : (struct source){ "stacks" };
	if (kinds & BIT(BY_LINE))
		return (struct source){ "lines", true, true };
	return kinds & BIT(BY_SYMBOL) ? (struct source){ "symbols", true, true }
				      : (struct source){ "dsos", true };
}

bool top_query_has_totals(const struct group_keys *keys)
{
	return source_of(keys).has_totals;
}

bool top_query_has_own(const struct group_keys *keys)
{
	return source_of(keys).has_own;
}

/** Whether another key's columns hold this one's. */
static bool is_implied(enum group_key_kind kind, uint64_t kinds)
{
	return (kind == BY_SYMBOL && kinds & BIT(BY_LINE)) ||
	       (kind == BY_DSO && kinds & BIT(BY_SYMBOL) && !(kinds & BIT(BY_LINE))) ||
	       (kind == BY_PROCESS && kinds & BIT(BY_THREAD));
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

static void add_key(struct clauses *c, struct group_key key, size_t index, uint64_t kinds)
{
	AUTO_FREE char *label = mem_strndup((const char *)key.label.data ?: "", key.label.size);
	AUTO_FREE char *alias = mem_printf("label_%zu", index);
	AUTO_BUFFER quoted = { 0 };
	AUTO_BUFFER column = { 0 };
	query_printf(&quoted, "%Q", label);
	AUTO_FREE char *name = group_key_column(key);
	query_printf(&column, "\"%w\"", name);
	bool has_comm = kinds & (BIT(BY_THREAD) | BIT(BY_PROCESS));
	const struct sql_setting *settings = SQL_SETTINGS(
		{ "by", group_key_kind_name(key.kind) }, { "label", buffer_text(&quoted) },
		{ "label_table", alias }, { "label_column", buffer_text(&column) },
		{ "comm_column", has_comm ? "thread_name" : "comm" });
	add_part(&c->key, " || ',' || ", "key", settings);
	add_part(&c->names, ", ", "names", settings);
	add_part(&c->ties, ", ", "ties", settings);
	if (key.kind == BY_HOST || key.kind == BY_LABEL)
		add_part(&c->joins, "\n", "trace_tables", settings);
}

void top_query_write(struct buffer *sql, const struct group_keys *keys, bool by_total)
{
	uint64_t kinds = kinds_of(keys);
	CLEANUP(clauses_deinit) struct clauses c = { 0 };
	if (kinds & CODE_KEYS)
		add_part(&c.joins, "\n",
			 kinds & (BIT(BY_SYMBOL) | BIT(BY_LINE)) ? "symbol_tables" : "dso_tables",
			 NULL);
	if (kinds & TASK_KEYS)
		add_part(&c.joins, "\n",
			 kinds & BIT(BY_PROCESS) ? "process_tables" : "thread_tables", NULL);
	if (!keys->count)
		add_key(&c, (struct group_key){ BY_SYMBOL }, 0, kinds);
	for (size_t i = 0; i < keys->count; i++)
		if (!is_implied(keys->all[i].kind, kinds))
			add_key(&c, keys->all[i], i, kinds);
	if (kinds & LOCAL_KEYS && !(kinds & BIT(BY_HOST)))
		add_key(&c, (struct group_key){ BY_HOST }, 0, kinds);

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
