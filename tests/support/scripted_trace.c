#include "tests/support/scripted_trace.h"

#include "format/questions.h"
#include "tests/support/xtr_file.h"

/** An event's id, and a tracepoint's, is its number here. */
enum script_event {
	CLOCK = 1,
	SWITCH_STACKS,
	WAKEUPS,
	SYS_ENTER,
	SYS_EXIT,
	PROBES,
	BIG_CYCLES,
	LITTLE_CYCLES,
	EVENT_END,
};

enum {
	FUNCTIONS = 4,
	FUNCTION_SIZE = 0x1000,
	CODE_START = 0x400000,
	MAX_STEPS = 400,
};

static const struct {
	const char *name, *property;
	const char *system, *fields[3]; // of a tracepoint: a word each, or six for an array
} events[EVENT_END] = {
	[CLOCK] = { "cpu-clock", PROPERTY_COUNTERS },
	[SWITCH_STACKS] = { "off-cpu-stacks", PROPERTY_OFF_CPU },
	[WAKEUPS] = { "sched_wakeup", PROPERTY_WAKEUPS, "sched", { "pid" } },
	[SYS_ENTER] = { "sys_enter", PROPERTY_SYSCALLS, "raw_syscalls", { "id", "args[6]" } },
	[SYS_EXIT] = { "sys_exit", NULL, "raw_syscalls", { "id", "ret" } },
	[PROBES] = { "probes", PROPERTY_CALLS, "xtr", { "sp", "function", "role" } },
	[BIG_CYCLES] = { "cpu_core/cycles/" },
	[LITTLE_CYCLES] = { "cpu_atom/cycles/" },
};

/** What a sound script has said of a thread so far. */
struct thread_state {
	bool is_alive, is_running, in_syscall;
	uint8_t syscall_argument;
	int32_t cpu;
};

struct scripted {
	struct xtr_file file;
	struct cursor script;
	enum script_kind kind;
	uint64_t time, counted;
	struct thread_state threads[4];
	// Of the present step.
	int32_t pid, tid;
	uint8_t argument;
	char name[16];
};

static void add_format(struct buffer *out, enum script_event id)
{
	AUTO_BUFFER text = { 0 };
	buffer_printf(&text, "name: %s\nID: %d\nformat:\n", events[id].name, id);
	const char *const *fields = events[id].fields;
	for (size_t i = 0; i < ARRAY_SIZE(events[id].fields) && fields[i]; i++)
		buffer_printf(&text, "\tfield:long %s;\toffset:%zu;\tsize:%d;\tsigned:1;\n",
			      fields[i], 8 * i, strchr(fields[i], '[') ? 48 : 8);
	buffer_add(out, events[id].system, strlen(events[id].system) + 1);
	buffer_add_u32(out, 1, false);
	buffer_add_u64(out, text.size, false);
	buffer_add_span(out, buffer_span(&text));
}

static void add_tracing_data(struct trace_info *info)
{
	static const char head[] = "\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0"
				   "header_page\0\0\0\0\0\0\0\0\0header_event\0\0\0\0\0\0\0\0\0"
				   "\0\0\0\0";
	AUTO_BUFFER data = { 0 };
	buffer_add(&data, head, sizeof(head) - 1);
	buffer_add_u32(&data, PROBES - WAKEUPS + 1, false);
	for (enum script_event id = WAKEUPS; id <= PROBES; id++)
		add_format(&data, id);
	buffer_add_repeated(&data, 0, 16);
	info->tracing_data =
		(struct span){ arena_copy(&info->events.arena, data.data, data.size), data.size };
}

/** Bit N of `modes` leaves out the property of event N. Bit 0 leaves out the probes' stacks. */
static void describe(struct trace_info *info, uint8_t modes)
{
	info->arch = "x86_64";
	for (enum script_event id = CLOCK; id < EVENT_END; id++) {
		struct attr attr = {
			.type = events[id].system ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE,
			.config = events[id].system ? id : PERF_COUNT_SW_CPU_CLOCK,
			.period = 1,
			.flags = ATTR_SAMPLE_ID_ALL | (id == CLOCK ? ATTR_CONTEXT_SWITCH : 0),
			.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID,
			.sample_type = PERF_FILE_SAMPLE_TYPE | PERF_SAMPLE_CPU |
				       PERF_SAMPLE_PERIOD |
				       (id == PROBES && modes & 1 ? 0 : PERF_SAMPLE_CALLCHAIN) |
				       (events[id].system ? PERF_SAMPLE_RAW : 0),
		};
		struct event *event;
		if (event_list_add_attr(&info->events, &attr, &event))
			abort();
		event->name = events[id].name;
		event_list_add_id(&info->events, event, id);
		if (events[id].property && !(modes >> id & 1))
			trace_info_add_property(info, events[id].property, event->name);
	}
	add_tracing_data(info);
}

/** In a wild script, an argument of 255 stands for the eight bytes that follow it. */
static uint64_t number(struct scripted *s)
{
	return s->kind == SCRIPT_WILD && s->argument == UINT8_MAX ? cursor_u64(&s->script)
								  : s->argument;
}

static const char *name(struct scripted *s)
{
	memset(s->name, 0, sizeof(s->name));
	s->name[0] = 'a' + s->argument % 4;
	for (size_t i = 0; s->kind == SCRIPT_WILD && i < s->argument / 16u; i++)
		s->name[i] = cursor_u8(&s->script);
	return s->name;
}

static uint64_t code_address(unsigned function)
{
	return CODE_START + function % FUNCTIONS * FUNCTION_SIZE + 16;
}

static void add_words(struct scripted *s, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_add_u64(&s->file.record, words[i], false);
}

#define WORDS(...) \
	(const uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ }))

static uint64_t task_word(const struct scripted *s)
{
	return (uint64_t)s->tid << 32 | (uint32_t)s->pid;
}

static void finish_record(struct scripted *s)
{
	record_build_finish(&s->file.made, 0, s->pid, s->tid);
	xtr_file_add(&s->file);
}

static void add_sample(struct scripted *s, enum script_event id, const uint64_t *raw, size_t count)
{
	const struct record_builder *b = &s->file.made;
	uint64_t ip = code_address(s->argument), period = id == CLOCK ? number(s) : 1;
	record_build_start(b, RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	add_words(s, WORDS(id, ip, task_word(s), b->time, b->cpu, period));
	if (event_samples(event_list_find(b->events, id), PERF_SAMPLE_CALLCHAIN))
		add_words(s, WORDS(4, PERF_CONTEXT_USER, ip, code_address(s->argument >> 2),
				   code_address(s->argument >> 4)));
	if (count) {
		buffer_add_u32(b->out, 8 * count + 4, false);
		add_words(s, raw, count);
	}
	finish_record(s);
}

static void add_switch(struct scripted *s, uint16_t misc)
{
	record_build_start(&s->file.made, RECORD_SWITCH, misc);
	finish_record(s);
}

static int64_t syscall_number(const struct scripted *s)
{
	static const int64_t numbers[] = { 0, 202, 59, -1 }; // read, futex, execve, after sigreturn
	return numbers[s->argument % ARRAY_SIZE(numbers)];
}

static void add_probe_hit(struct scripted *s, unsigned role)
{
	uint64_t sp = 0x7000 - (s->argument >> 2 & 3) * 64;
	add_sample(s, PROBES, WORDS(sp, s->argument % FUNCTIONS, role));
}

static void add_reading(struct scripted *s)
{
	static const enum script_event counters[] = { CLOCK, BIG_CYCLES, LITTLE_CYCLES };
	s->counted += number(s);
	record_build_start(&s->file.made, RECORD_READ, 0);
	add_words(s, WORDS(task_word(s), s->counted, 2 * s->counted, s->counted,
			   counters[s->argument % ARRAY_SIZE(counters)]));
	finish_record(s);
}

static void add_code(struct scripted *s, unsigned function, const char *text)
{
	AUTO_FREE char *path = mem_printf("/nonexistent/%u%s", function, text);
	xtr_file_add_code(&s->file, s->pid, CODE_START + function * FUNCTION_SIZE, FUNCTION_SIZE,
			  path, text);
}

static void add_any_record(struct scripted *s)
{
	record_build_start(&s->file.made, s->argument % 100, cursor_u16(&s->script));
	buffer_add_span(&s->file.record, cursor_span(&s->script, cursor_u8(&s->script), 1));
	finish_record(s);
}

enum action {
	SAMPLE,
	SWITCH_IN,
	SWITCH_STACK,
	BLOCK,
	PREEMPT,
	WAKE,
	ENTER_SYSCALL,
	LEAVE_SYSCALL,
	ENTER_FUNCTION,
	LEAVE_FUNCTION,
	ANY_PROBE,
	READ_COUNTER,
	RENAME,
	MAP_CODE,
	FORK,
	EXIT,
	LOSE,
	PAUSE,
	SOUND_ACTIONS,
	ANY_RECORD = SOUND_ACTIONS,
	ANY_TIME,
	WILD_ACTIONS,
};

static void act(struct scripted *s, enum action action)
{
	struct xtr_file *file = &s->file;
	struct task_record task = { s->pid, s->pid == s->tid ? SCRIPT_FIRST_TID : s->pid, s->tid,
				    s->pid == s->tid ? SCRIPT_FIRST_TID : s->pid, s->time };
	switch (action) {
	case SAMPLE:
		return add_sample(s, s->argument / 32 == 2 ? BIG_CYCLES + s->argument % 2 : CLOCK,
				  NULL, 0);
	case SWITCH_IN:
		return add_switch(s, 0);
	case SWITCH_STACK:
		return add_sample(s, SWITCH_STACKS, NULL, 0);
	case BLOCK:
		return add_switch(s, PERF_RECORD_MISC_SWITCH_OUT);
	case PREEMPT:
		return add_switch(s, PERF_RECORD_MISC_SWITCH_OUT |
					     PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	case WAKE:
		return add_sample(s, WAKEUPS, WORDS(SCRIPT_FIRST_TID + s->argument % 4));
	case ENTER_SYSCALL:
		return add_sample(s, SYS_ENTER, WORDS(syscall_number(s), number(s), 2, 3, 4, 5, 6));
	case LEAVE_SYSCALL:
		return add_sample(s, SYS_EXIT, WORDS(syscall_number(s), 128 - number(s)));
	case ENTER_FUNCTION:
		return add_probe_hit(s, PROBE_ENTRY);
	case LEAVE_FUNCTION:
		return add_probe_hit(s, PROBE_RETURN);
	case ANY_PROBE:
		return add_probe_hit(s, cursor_u8(&s->script) % (2 * PROBE_CATCH));
	case READ_COUNTER:
		return add_reading(s);
	case RENAME:
		return xtr_file_add_comm(
			file, (struct comm_record){ s->pid, s->tid, name(s),
						    s->argument & 4 && s->pid == s->tid });
	case MAP_CODE:
		return add_code(s, s->argument / 4 % FUNCTIONS, name(s));
	case FORK:
		return xtr_file_add_task(file, RECORD_FORK, task);
	case EXIT:
		return xtr_file_add_task(file, RECORD_EXIT, task);
	case LOSE:
		record_build_lost(&file->made, s->argument & 1 ? CLOCK : 0, number(s) / 2);
		return xtr_file_add(file);
	case PAUSE:
		record_build_pause(&file->made);
		return xtr_file_add(file);
	case ANY_RECORD:
		return add_any_record(s);
	default:
		s->time = s->argument == UINT8_MAX ? number(s) : s->time - s->argument * NS_PER_US;
	}
}

/** Acts as a real thread could: it is first started and switched in, if need be. */
static void act_soundly(struct scripted *s, enum action action)
{
	struct thread_state *thread = &s->threads[s->tid - SCRIPT_FIRST_TID];
	bool is_main = s->tid == s->pid;
	if (!is_main && !thread[-1].is_alive)
		return;
	if (!thread->is_alive)
		act(s, FORK);
	thread->is_alive = true;
	if (action == FORK ||
	    (action == EXIT && is_main && (s->pid == SCRIPT_FIRST_TID || thread[1].is_alive)))
		return;
	if (!thread->is_running) {
		thread->cpu = s->file.made.cpu;
		act(s, SWITCH_IN);
	}
	s->file.made.cpu = thread->cpu;
	thread->is_running = action != BLOCK && action != PREEMPT;
	if (action == ENTER_SYSCALL || action == LEAVE_SYSCALL) {
		action = thread->in_syscall ? LEAVE_SYSCALL : ENTER_SYSCALL;
		s->argument = thread->syscall_argument =
			thread->in_syscall ? thread->syscall_argument : s->argument;
		thread->in_syscall ^= true;
	}
	if (action != SWITCH_IN)
		act(s, action);
	if (action == EXIT)
		*thread = (struct thread_state){ 0 };
	// Anything may have happened in a pause or a loss.
	if (action == PAUSE || (action == LOSE && s->argument > 1))
		for (size_t i = 0; i < ARRAY_SIZE(s->threads); i++)
			s->threads[i] = (struct thread_state){ s->threads[i].is_alive };
}

void scripted_trace_build(struct cursor script, enum script_kind kind, struct buffer *out)
{
	struct scripted s = {
		.script = script, .kind = kind, .time = SCRIPT_START_NS, .pid = SCRIPT_FIRST_TID
	};
	s.threads[0].is_alive = true;
	describe(&s.file.info, cursor_u8(&s.script));
	xtr_file_start(&s.file, 16);
	for (unsigned function = 0; function < FUNCTIONS; function++)
		add_code(&s, function, (const char[]){ 'f' + function, 0 });
	for (unsigned step = 0; s.script.left && step < MAX_STEPS; step++) {
		uint8_t action = cursor_u8(&s.script), task = cursor_u8(&s.script);
		// Two processes of two threads each, on two CPUs.
		s.pid = SCRIPT_FIRST_TID + (task & 2);
		s.tid = SCRIPT_FIRST_TID + (task & 3);
		s.file.made.cpu = task >> 2 & 1;
		s.file.made.time = s.time += (cursor_u8(&s.script) + 1) * NS_PER_US;
		s.argument = cursor_u8(&s.script);
		if (kind == SCRIPT_WILD)
			act(&s, action % WILD_ACTIONS);
		else
			act_soundly(&s, action % SOUND_ACTIONS);
	}
	buffer_add_span(out, xtr_file_finish(&s.file));
	xtr_file_deinit(&s.file);
}
