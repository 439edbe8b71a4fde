#include "analyze/show/by_event.h"

#include "analyze/show/cell.h"
#include "base/string_pool.h"
#include "base/text.h"

enum {
	MOST_SIDE_BY_SIDE = 8 // events; a larger group takes several tables
};

struct section {
	const char *event;
	size_t first, end; // rows of the result
	size_t about;	   // the row in `events`
	int64_t leader_id; // or 0
};

struct sections {
	const struct result *result;
	struct result events;
	VECTOR(struct section) all;
};

static void sections_deinit(struct sections *sections)
{
	result_deinit(&sections->events);
	vector_deinit(&sections->all);
}

static const char *event_of(const struct result *result, size_t row)
{
	return value_as_text(result_row(result, row)[0]) ?: "";
}

size_t by_event_section_end(const struct result *result, size_t row)
{
	size_t end = row + 1;
	while (end < result_rows(result) && !strcmp(event_of(result, end), event_of(result, row)))
		end++;
	return end;
}

struct error *by_event_list(sqlite3 *db, struct result *events)
{
	AUTO_BUFFER sql = { 0 };
	sql_template_fill(&sql, "{events_by_name}", NULL);
	return query_run(db, buffer_text(&sql), events);
}

static struct error *find_sections(struct sections *sections, sqlite3 *db)
{
	TRY(by_event_list(db, &sections->events));
	AUTO_HASH_MAP rows = { 0 };
	for (size_t i = 0; i < result_rows(&sections->events); i++) {
		const char *name = event_of(&sections->events, i);
		struct hash_key key = hash_key_of(name, strlen(name));
		hash_map_set(&rows, key.wide, key.narrow, i + 1);
	}
	for (size_t row = 0, end; row < result_rows(sections->result); row = end) {
		const char *name = event_of(sections->result, row);
		struct hash_key key = hash_key_of(name, strlen(name));
		uint32_t about = hash_map_get(&rows, key.wide, key.narrow);
		end = by_event_section_end(sections->result, row);
		if (about)
			vector_push(&sections->all,
				    (struct section){ name, row, end, about - 1,
						      result_int(&sections->events, about - 1,
								 "leader_id") });
	}
	return NULL;
}

void by_event_add_amount(struct buffer *out, uint64_t samples, double period, const char *unit)
{
	text_add_count(out, samples);
	buffer_add_text(out, samples == 1 ? " sample" : " samples");
	if (period == samples)
		return;
	bool is_time = unit && !strcmp(unit, "nanoseconds");
	buffer_add_text(out, ", ");
	cell_add(out, period < 1000 ? value_int(MAX(period, 0)) : value_real(period),
		 is_time ? CELL_DURATION : CELL_NUMBER);
	if (unit && !is_time)
		buffer_printf(out, " %s", unit);
}

static void show_title(struct output *output, const struct sections *sections,
		       const struct section *section)
{
	const struct result *events = &sections->events;
	AUTO_BUFFER amount = { 0 };
	by_event_add_amount(&amount, result_int(events, section->about, "samples"),
			    result_real(events, section->about, "period"),
			    result_text(events, section->about, "unit"));
	output_title(output, "%s: %s", section->event, buffer_text(&amount));
}

static void add_columns(struct result *to, const struct result *from, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		result_add_column(to, from->columns.items[i]);
}

static void add_values(struct result *to, const struct value *values, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		result_add(to, values[i]);
}

static void show_alone(struct analysis *analysis, const struct sections *sections,
		       const struct section *section)
{
	const struct result *result = sections->result;
	AUTO_RESULT table = { 0 };
	add_columns(&table, result, 1, result->columns.count);
	for (size_t row = section->first; row < section->end; row++)
		add_values(&table, result_row(result, row), 1, result->columns.count);
	show_title(&analysis->output, sections, section);
	output_result(&analysis->output, &table, analysis->options.limit);
}

/** A row of a group's table. */
struct line {
	double largest; // of its shares
	size_t order;
	size_t row; // one that has its names
};

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	return COMPARE(b->largest, a->largest) ?: COMPARE(a->order, b->order);
}

/** One column of shares for each event, and then what they are shares of. */
static void show_group(struct analysis *analysis, const struct sections *sections,
		       const struct section *members, size_t count, const char *share)
{
	const struct result *result = sections->result;
	size_t names = result_column(result, "key") + 1, columns = result->columns.count;
	AUTO_RESULT table = { 0 };
	AUTO_VECTOR(struct line) lines = { 0 };
	AUTO_VECTOR(double) shares = { 0 };
	struct string_pool keys = { 0 };
	for (size_t m = 0; m < count; m++) {
		show_title(&analysis->output, sections, &members[m]);
		AUTO_FREE char *heading = mem_printf("%s_percent", members[m].event);
		result_add_column(&table, heading);
		for (size_t row = members[m].first; row < members[m].end; row++) {
			size_t i =
				string_pool_add(&keys, result_text(result, row, "key") ?: "") - 1;
			if (i == lines.count)
				vector_push(&lines, (struct line){ .order = i, .row = row });
			double value = result_real(result, row, share);
			*vector_at(&shares, i * count + m) = value;
			lines.items[i].largest = MAX(lines.items[i].largest, value);
		}
	}
	string_pool_deinit(&keys);
	add_columns(&table, result, names, columns);
	vector_sort(&lines, compare_lines);
	vector_for_each(line, &lines) {
		for (size_t m = 0; m < count; m++)
			result_add(&table,
				   value_real(*vector_at(&shares, line->order * count + m)));
		add_values(&table, result_row(result, line->row), names, columns);
	}
	output_result(&analysis->output, &table, analysis->options.limit);
}

/** `key` is the column to leave out, if it is in range. */
static void show_for_programs(struct analysis *analysis, const struct result *result, size_t key)
{
	size_t limit = analysis->options.limit ?: SIZE_MAX, columns = result->columns.count;
	AUTO_RESULT kept = { 0 };
	add_columns(&kept, result, 0, key);
	add_columns(&kept, result, key + 1, columns);
	for (size_t first = 0, end; first < result_rows(result); first = end) {
		end = by_event_section_end(result, first);
		for (size_t row = first; row < end && row - first < limit; row++) {
			add_values(&kept, result_row(result, row), 0, key);
			add_values(&kept, result_row(result, row), key + 1, columns);
		}
	}
	output_result(&analysis->output, &kept, 0);
}

struct error *by_event_show_groups(struct analysis *analysis, const struct result *result,
				   const char *share)
{
	if (analysis->output.format != OUTPUT_TABLE) {
		show_for_programs(analysis, result,
				  share ? result_column(result, "key") : result->columns.count);
		return NULL;
	}
	CLEANUP(sections_deinit) struct sections sections = { .result = result };
	TRY(find_sections(&sections, analysis->database.db));
	for (size_t first = 0, count; first < sections.all.count; first += count) {
		const struct section *members = &sections.all.items[first];
		size_t most = share && members->leader_id
				      ? MIN(sections.all.count - first, MOST_SIDE_BY_SIDE)
				      : 1;
		for (count = 1; count < most && members[count].leader_id == members->leader_id;)
			count++;
		if (count > 1)
			show_group(analysis, &sections, members, count, share);
		else
			show_alone(analysis, &sections, members);
	}
	return NULL;
}

struct error *by_event_show(struct analysis *analysis, const struct result *result)
{
	return by_event_show_groups(analysis, result, NULL);
}
