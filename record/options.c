#include "record/options.h"

#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "base/comma_list.h"
#include "base/quantity.h"
#include "base/text.h"

enum {
	LARGEST_STACK_COPY = 65528,
	LARGEST_RING = 1 << 30,
};

struct choice {
	const char *name;
	int value;
};

static struct error *parse_between(const char *text, uint64_t least, uint64_t most, uint64_t *value)
{
	TRY(cli_parse_u64(text, value));
	if (*value < least || *value > most)
		return error_new(ERR_USAGE, "%s is not between %ju and %ju", text, (uintmax_t)least,
				 (uintmax_t)most);
	return NULL;
}

struct error *call_graph_parse(const char *text, struct call_graph *graph)
{
	static const struct choice methods[] = {
		{ "dwarf", CALL_GRAPH_DWARF }, { "fp", CALL_GRAPH_FP },	  { "lbr", CALL_GRAPH_LBR },
		{ "none", CALL_GRAPH_NONE },   { "no", CALL_GRAPH_NONE },
	};
	AUTO_FREE char *name = mem_strndup(text, strcspn(text, ","));
	size_t index;
	TRY(CLI_CHOOSE(name, methods, &index));
	int method = methods[index].value;
	*graph = (struct call_graph){ .method = method };
	const char *comma = strchr(text, ',');
	if (!comma)
		return NULL;
	if (method != CALL_GRAPH_DWARF && method != CALL_GRAPH_FP)
		return error_new(ERR_USAGE, "%s takes no size", name);
	uint64_t size;
	const char *number = comma + 1 + strspn(comma + 1, " ");
	TRY(method == CALL_GRAPH_DWARF ? quantity_parse(number, QUANTITY_SIZE, 1, &size)
				       : cli_parse_u64(number, &size));
	if (!size || size > LARGEST_STACK_COPY)
		return error_new(ERR_USAGE, "%s is not between 1 and %d", number,
				 LARGEST_STACK_COPY);
	if (method == CALL_GRAPH_DWARF)
		graph->stack_size = size;
	else
		graph->max_stack = size;
	return NULL;
}

static struct error *parse_call_graph(const char *text, void *field)
{
	return call_graph_parse(text, field);
}

static struct error *parse_clock(const char *text, void *field)
{
	static const struct choice clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
	};
	for (const struct choice *clock = clocks; clock < clocks + ARRAY_SIZE(clocks); clock++) {
		AUTO_FREE char *number = mem_printf("%d", clock->value);
		if (!strcmp(text, number))
			text = clock->name;
	}
	size_t index;
	TRY(CLI_CHOOSE(strncasecmp(text, "CLOCK_", 6) != 0 ? text : text + 6, clocks, &index));
	*(int *)field = clocks[index].value;
	return NULL;
}

static const char *const samplers[] = {
	[SAMPLER_AUTO] = "auto",
	[SAMPLER_BPF] = "bpf",
	[SAMPLER_PERF] = "perf",
};

CLI_DEFINE_CHOICE_PARSER(parse_sampler, samplers)

static struct error *parse_ids(const char *text, void *field)
{
	id_list *ids = field;
	size_t before = ids->count;
	AUTO_FREE char *copy = mem_strdup(text);
	for (char *rest = copy, *word; (word = comma_list_next(&rest, NUMBER_SEPARATORS));) {
		uint64_t id;
		TRY(parse_between(word, 1, INT32_MAX, &id));
		vector_push(ids, id);
	}
	return ids->count > before ? NULL : error_new(ERR_USAGE, "no id is given");
}

static struct error *parse_cpus(const char *text, void *field)
{
	cpu_list *cpus = field;
	TRY(cpu_list_parse(text, cpus));
	return cpus->count ? NULL : error_new(ERR_USAGE, "no CPU is named");
}

static struct error *parse_cgroups(const char *text, void *field)
{
	char **names = field;
	AUTO_FREE char *earlier = *names;
	*names = earlier ? mem_printf("%s,%s", earlier, text) : mem_strdup(text);
	return NULL;
}

static struct error *parse_duration(const char *text, void *field)
{
	TRY(quantity_parse(text, QUANTITY_DURATION, NS_PER_S, field));
	return *(uint64_t *)field ? NULL : error_new(ERR_USAGE, "it must be more than 0");
}

static struct error *parse_size(const char *text, void *field)
{
	TRY(quantity_parse(text, QUANTITY_SIZE, 1, field));
	return *(uint64_t *)field ? NULL : error_new(ERR_USAGE, "it must be more than 0");
}

static struct error *parse_after(const char *text, void *field)
{
	return quantity_parse(text, QUANTITY_DURATION, NS_PER_S, field);
}

static struct error *parse_delay(const char *text, void *field)
{
	*(uint64_t *)field = START_PAUSED;
	if (!strcmp(text, "-1"))
		return NULL;
	TRY(quantity_parse(text, QUANTITY_DURATION, NS_PER_MS, field));
	return *(uint64_t *)field <= INT64_MAX ? NULL
					       : error_new(ERR_USAGE, "'%s' is too large", text);
}

static struct error *parse_label(const char *text, void *field)
{
	cli_words *labels = field;
	int key_length = (int)strcspn(text, "=, ");
	if (!key_length || text[key_length] != '=')
		return error_new(ERR_USAGE,
				 "'%s' is not KEY=VALUE, with no comma or space in the key", text);
	vector_for_each(label, labels)
		if (!strncmp(*label, text, key_length + 1))
			return error_new(ERR_USAGE, "%.*s is given twice", key_length, text);
	return cli_parse_texts(text, field);
}

static struct error *parse_events(const char *text, void *field)
{
	return event_specs_parse(field, text);
}

static struct error *parse_filter(const char *text, void *field)
{
	return event_specs_set_filter(field, text);
}

static struct error *parse_count(const char *text, void *field)
{
	return parse_between(text, 1, INT64_MAX, field);
}

static struct error *parse_frequency(const char *text, void *field)
{
	if (strcmp(text, "max") != 0)
		return parse_count(text, field);
	*(uint64_t *)field = UINT64_MAX;
	return NULL;
}

static struct error *parse_ring_size(const char *text, void *field)
{
	uint64_t page = getpagesize(), bytes, *size = field;
	TRY(quantity_parse(text, QUANTITY_SIZE, page, &bytes));
	if (!bytes || bytes > LARGEST_RING)
		return error_new(ERR_USAGE, "it must be more than 0, and at most %juM",
				 (uintmax_t)LARGEST_RING >> 20);
	for (*size = page; *size < bytes;)
		*size *= 2;
	return NULL;
}

#define FIELD(name) offsetof(struct record_options, name)

const struct cli_option target_options[] = {
	{ "pid", 'p', "PID,...", parse_ids, FIELD(pids), "running processes, and what they start" },
	{ "children", 0, NULL, cli_parse_flag, FIELD(with_children),
	  "and all that they have started already" },
	{ "tid", 't', "TID,...", parse_ids, FIELD(tids), "these threads alone" },
	{ "all-cpus", 'a', NULL, cli_parse_flag, FIELD(all_cpus), "the whole machine" },
	{ "cpu", 'C', "CPUS", parse_cpus, FIELD(cpus), "whatever runs on CPUs such as 0-3,8" },
	{ "cgroup", 'G', "NAME,...", parse_cgroups, FIELD(cgroups), "whatever runs in cgroups" },
	{ "duration", 0, "SECONDS", parse_duration, FIELD(duration_ns), "stop after so long" },
	{ "delay", 'D', "MS", parse_delay, FIELD(delay_ns),
	  "start late; -1 waits for SIGUSR2 (SIGUSR1 pauses)" },
	{ 0 },
};

const struct cli_option sampling_options[] = {
	{ "event", 'e', "EVENT,...", parse_events, FIELD(events),
	  "what to sample (default: cycles, else cpu-clock)" },
	{ "filter", 0, "CONDITION", parse_filter, FIELD(events),
	  "filter the tracepoints of the -e before it" },
	{ "freq", 'F', "HZ", parse_frequency, FIELD(frequency),
	  "samples a second, or 'max' (default: 999)" },
	{ "count", 'c', "N", parse_count, FIELD(period), "take a sample every N events instead" },
	{ NULL, 'g', NULL, cli_parse_flag, FIELD(stacks_for_all),
	  "stacks for all events, not just those under -F" },
	{ "call-graph", 0, "METHOD", parse_call_graph, FIELD(call_graph),
	  "dwarf[,BYTES] (default), fp[,FRAMES], lbr or none" },
	{ "no-runtimes", 0, NULL, cli_parse_flag, FIELD(no_runtimes),
	  "give Python and Java native frames only" },
	{ "data", 'd', NULL, cli_parse_flag, FIELD(data_addresses), "record data addresses" },
	{ "branch-any", 'b', NULL, cli_parse_flag, FIELD(branches), "record the latest branches" },
	{ "weight", 'W', NULL, cli_parse_flag, FIELD(weights), "record weights, such as latency" },
	{ "switch-events", 0, NULL, cli_parse_flag, FIELD(switch_events),
	  "record context switches" },
	{ "namespaces", 0, NULL, cli_parse_flag, FIELD(namespaces), "record tasks' namespaces" },
	{ "all-cgroups", 0, NULL, cli_parse_flag, FIELD(all_cgroups),
	  "record each sample's cgroup" },
	{ "clockid", 'k', "CLOCK", parse_clock, FIELD(clock),
	  "monotonic (default), raw, realtime, boottime or tai" },
	{ "sampler", 0, "WAY", parse_sampler, FIELD(sampler),
	  "bpf, perf, or auto (default): BPF where it is allowed" },
	{ 0 },
};

const struct cli_option output_options[] = {
	{ "output", 'o', "FILE", cli_parse_text, FIELD(output),
	  "the trace (default: trace.xtr; - is standard output)" },
	{ "label", 0, "KEY=VALUE", parse_label, FIELD(labels), "mark the trace; may be repeated" },
	{ "quiet", 'q', NULL, cli_parse_flag, FIELD(quiet), "print only errors" },
	{ "keep-stacks", 0, NULL, cli_parse_flag, FIELD(keep_stacks),
	  "store raw stack copies, secrets and all" },
	{ "mmap-pages", 'm', "SIZE", parse_ring_size, FIELD(ring_size),
	  "each CPU's ring buffer, in pages or such as 8M" },
	{ 0 },
};

const struct cli_option rotation_options[] = {
	{ "rotate", 0, "TIME", parse_duration, FIELD(rotation.every_ns),
	  "start a new file in -o DIR/ so often, such as 1m" },
	{ "keep", 0, "SIZE", parse_size, FIELD(rotation.keep_bytes),
	  "delete xrec's oldest files there beyond such as 2G" },
	{ "last", 0, "TIME", parse_duration, FIELD(rotation.last_ns),
	  "hold so much in memory, and save it at SIGUSR2" },
	{ "when", 0, "CONDITION", triggers_parse, FIELD(rotation.triggers),
	  "save at crash, 'wait>50ms', 'syscall:fsync>1s' or 'call:f>5ms'" },
	{ "after", 0, "TIME", parse_after, FIELD(rotation.after_ns),
	  "save what follows a trigger too" },
	{ "memory", 0, "SIZE", parse_size, FIELD(rotation.memory_bytes),
	  "the most that --last may hold (default: 64M)" },
	{ 0 },
};

struct error *record_options_finish(struct record_options *options)
{
	enum {
		SHORTEST_ROTATION_MS = 100,
		DEFAULT_MEMORY = 64 << 20,
	};
	if (options->with_children && !options->pids.count)
		return error_new(ERR_USAGE, "--children goes with -p");
	struct rotation_options *r = &options->rotation;
	if (r->every_ns && r->last_ns)
		return error_new(ERR_USAGE, "give either --rotate or --last, not both");
	if (r->every_ns && r->every_ns < SHORTEST_ROTATION_MS * NS_PER_MS)
		return error_new(ERR_USAGE, "--rotate must be at least %d ms",
				 SHORTEST_ROTATION_MS);
	if (!r->last_ns && (r->triggers.count || r->after_ns || r->memory_bytes))
		return error_new(ERR_USAGE, "--when, --after and --memory go with --last");
	if (triggers_longest_ns(&r->triggers) >= (r->last_ns ?: 1))
		return error_new(ERR_USAGE, "--last must be longer than the duration of --when");
	bool has_folder = r->every_ns || r->last_ns;
	if (r->keep_bytes && !has_folder)
		return error_new(ERR_USAGE, "--keep goes with --rotate or --last");
	if (has_folder && options->output &&
	    (!strcmp(options->output, "-") || text_ends_with(options->output, ".xtr")))
		return error_new(ERR_USAGE, "%s writes many files, so -o must name a folder",
				 r->every_ns ? "--rotate" : "--last");
	r->memory_bytes = r->memory_bytes ?: DEFAULT_MEMORY;
	options->output = options->output ?: has_folder ? "traces/" : "trace.xtr";
	return NULL;
}

struct error *record_options_init(struct record_options *options)
{
	*options = (struct record_options){ .clock = CLOCK_MONOTONIC };
	const char *sampler = getenv("XREC_SAMPLER");
	return sampler && *sampler
		       ? error_prefix(parse_sampler(sampler, &options->sampler), "XREC_SAMPLER")
		       : NULL;
}

void record_options_deinit(struct record_options *options)
{
	vector_deinit(&options->command);
	vector_deinit(&options->labels);
	vector_deinit(&options->pids);
	vector_deinit(&options->tids);
	vector_deinit(&options->cpus);
	vector_deinit(&options->search.debug_dirs);
	event_specs_deinit(&options->events);
	triggers_deinit(&options->rotation.triggers);
	free(options->cgroups);
}

bool record_options_ask_for_sampling(const struct record_options *options)
{
	return options->frequency || options->period || options->data_addresses ||
	       options->branches || options->weights;
}
