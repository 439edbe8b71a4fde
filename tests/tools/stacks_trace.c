/**
 * @file
 * Prints a .xtr file of the stacks that its arguments spell out, for the tests of reports.
 *
 * - `event=NAME` adds an event, or goes back to one. The first is cpu-clock unless this is first.
 * - `member=NAME` adds an event to the group that the first one leads.
 * - `pid=N` and `tid=N` are of what follows. A new one is forked from the process before.
 * - `cpu=N` and `period=N` are of what follows.
 * - `comm=NAME` renames the thread.
 * - `cgroup=PATH` is of what follows.
 * - `host=NAME` and `label=KEY=VALUE` are of the trace.
 * - `lost=N` reports a loss.
 * - `COUNT A|B|C` samples a stack, outermost first. A function is NAME or NAME@BINARY.
 *
 * The first thread is 10, "app". Each sample takes a millisecond, and the first period is one too.
 */
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "format/questions.h"
#include "tests/support/unit.h"
#include "tests/support/xtr_file.h"

enum {
	FUNCTION_SIZE = 0x100
};

struct script {
	struct xtr_file file;
	struct string_pool functions;
	const struct event *event;
	int32_t pid, tid;
	uint64_t period;
	struct string_pool cgroups;
	uint64_t cgroup;
	bool samples_cgroups;
};

static const char *setting(const char *word, const char *key)
{
	return text_starts_with(word, key) ? word + strlen(key) : NULL;
}

static struct event *event_named(struct script *s, const char *name)
{
	struct event_list *events = &s->file.info.events;
	vector_for_each(event, &events->all)
		if (!strcmp((*event)->name, name))
			return *event;
	bool is_cycles = !strcmp(name, "cycles");
	struct attr attr = {
		.type = is_cycles ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = is_cycles || !strcmp(name, "cpu-clock") ? 0 : PERF_COUNT_SW_PAGE_FAULTS,
		.period = 500,
		.flags = ATTR_SAMPLE_ID_ALL | ATTR_FREQ,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_CALLCHAIN |
			       (s->samples_cgroups ? PERF_SAMPLE_CGROUP : 0),
	};
	struct event *event;
	assert_ok(event_list_add_attr(events, &attr, &event));
	event->name = name;
	event_list_add_id(events, event, event->index + 1);
	return event;
}

static void describe(struct script *s, char **words)
{
	for (const char *value; *words; words++) {
		if ((value = setting(*words, "host=")))
			s->file.info.hostname = value;
		if ((value = setting(*words, "label=")))
			trace_info_add_property(&s->file.info, PROPERTY_LABEL, value);
		s->samples_cgroups |= setting(*words, "cgroup=") != NULL;
	}
}

static void declare_events(struct script *s, char **words)
{
	struct event *first = event_named(s, setting(*words ?: "", "event=") ?: "cpu-clock");
	for (const char *name; *words; words++) {
		if ((name = setting(*words, "event=")))
			event_named(s, name);
		if ((name = setting(*words, "member="))) {
			event_join_group(first, first);
			event_join_group(event_named(s, name), first);
		}
	}
	s->event = first;
}

static void map_function(struct script *s, const char *spelling, uint64_t start)
{
	AUTO_FREE char *name = mem_strndup(spelling, strcspn(spelling, "@"));
	AUTO_FREE char *path =
		mem_printf("/%s", strchr(spelling, '@') ? strchr(spelling, '@') + 1 : "app");
	struct mmap_record mmap = { s->pid,	      s->pid, start,
				    FUNCTION_SIZE,    start,  .file.path = path,
				    .prot = PROT_EXEC };
	const struct function *function = &(struct function){ start, FUNCTION_SIZE, .name = name };
	xtr_writer_add_names(s->file.writer,
			     &(struct name_group){ &mmap.file, .quality = NAMES_EXPORTS_ONLY,
						   .functions = &function,
						   .function_count = !!*name });
	record_build_mmap(&s->file.made, &mmap, PERF_RECORD_MISC_USER);
	xtr_file_add(&s->file);
}

/** Maps each function that is new, and lists their addresses. */
static void parse_stack(struct script *s, const char *text, struct buffer *addresses)
{
	AUTO_FREE char *copy = mem_strdup(text);
	for (char *rest = copy, *function; (function = strsep(&rest, "|"));) {
		bool known = string_pool_find(&s->functions, function);
		uint64_t start = (uint64_t)FUNCTION_SIZE * string_pool_add(&s->functions, function);
		if (!known)
			map_function(s, function, start);
		buffer_add_u64(addresses, start + FUNCTION_SIZE / 2, HOST_BIG_ENDIAN);
	}
}

static void add_samples(struct script *s, const char *word)
{
	char *stack;
	long count = strtol(word, &stack, 10);
	AUTO_BUFFER addresses = { 0 };
	parse_stack(s, stack + 1, &addresses);
	const uint64_t *outermost_first = (const uint64_t *)addresses.data;
	size_t depth = addresses.size / sizeof(uint64_t);
	struct xtr_file *file = &s->file;
	while (count--) {
		file->made.time = (file->made.time / NS_PER_MS + 1) * NS_PER_MS;
		record_build_start(&file->made, RECORD_SAMPLE, PERF_RECORD_MISC_USER);
		const uint64_t head[] = { s->event->index + 1,
					  outermost_first[depth - 1],
					  (uint64_t)s->tid << 32 | s->pid,
					  file->made.time,
					  file->made.cpu,
					  s->period,
					  depth + 1,
					  PERF_CONTEXT_USER };
		buffer_add(&file->record, head, sizeof(head));
		for (size_t i = depth; i--;)
			buffer_add_u64(&file->record, outermost_first[i], false);
		if (s->samples_cgroups)
			buffer_add_u64(&file->record, s->cgroup, false);
		record_build_finish(&file->made, 0, s->pid, s->tid);
		xtr_file_add(file);
	}
}

static void switch_task(struct script *s, int32_t pid, int32_t tid)
{
	xtr_file_add_task(&s->file, RECORD_FORK,
			  (struct task_record){ pid, s->pid, tid, s->pid, s->file.made.time });
	s->pid = pid;
	s->tid = tid;
}

static void enter_cgroup(struct script *s, const char *path)
{
	s->cgroup = string_pool_add(&s->cgroups, path);
	record_build_start(&s->file.made, RECORD_CGROUP, 0);
	buffer_add_u64(&s->file.record, s->cgroup, false);
	buffer_add(&s->file.record, path, strlen(path) + 1);
	record_build_finish(&s->file.made, 0, NO_ID, NO_ID);
	xtr_file_add(&s->file);
}

static void follow(struct script *s, const char *word)
{
	const char *value;
	if ((value = setting(word, "event=") ?: setting(word, "member="))) {
		s->event = event_named(s, value);
	} else if ((value = setting(word, "pid="))) {
		switch_task(s, atoi(value), atoi(value));
	} else if ((value = setting(word, "tid="))) {
		switch_task(s, s->pid, atoi(value));
	} else if ((value = setting(word, "cpu="))) {
		s->file.made.cpu = atoi(value);
	} else if ((value = setting(word, "period="))) {
		s->period = atoi(value);
	} else if ((value = setting(word, "comm="))) {
		xtr_file_add_comm(&s->file, (struct comm_record){ s->pid, s->tid, value });
	} else if ((value = setting(word, "lost="))) {
		record_build_lost(&s->file.made, 1, atoi(value));
		xtr_file_add(&s->file);
	} else if ((value = setting(word, "cgroup="))) {
		enter_cgroup(s, value);
	} else if (!setting(word, "host=") && !setting(word, "label=")) {
		add_samples(s, word);
	}
}

int main(UNUSED int argc, char **argv)
{
	struct script s = { .pid = 10, .tid = 10, .period = NS_PER_MS };
	describe(&s, argv + 1);
	declare_events(&s, argv + 1);
	xtr_file_start(&s.file, 0);
	follow(&s, "comm=app");
	for (char **word = argv + 1; *word; word++)
		follow(&s, *word);
	struct span bytes = xtr_file_finish(&s.file);
	bool written = file_write_all(STDOUT_FILENO, bytes.data, bytes.size);
	xtr_file_deinit(&s.file);
	string_pool_deinit(&s.functions);
	string_pool_deinit(&s.cgroups);
	return !written;
}
