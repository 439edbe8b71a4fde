#include "record/interpreters.h"

#include <bpf/bpf.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/queue.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/binaries/expiry.h"
#include "resolve/runtimes/elf_exports.h"
#include "resolve/runtimes/python_versions.h"

enum {
	// A program is mapped a moment before its exec is over.
	EXEC_WAITS = 50,
	EXEC_WAIT_US = 200,
	// Most children exec at once, and must not be traced then: a set-user-ID program that we
	// cannot read, as sudo often is, would lose its privilege.
	CHILD_GRACE_MS = 20,
	MOST_EXAMINED = 4096, // that are remembered
};

struct news {
	enum {
		CODE_WAS_MAPPED,
		PROCESS_WAS_FORKED,
		ALL_WAS_TOLD, // post `settled`
	} kind;
	int32_t pid, parent;
	struct binary *binary; // held
	uint64_t start, file_offset;
};

struct child {
	int32_t pid;
	uint64_t due_ns;
};

struct examined_binary {
	enum python_verdict verdict;
	struct python_process process;
	uint64_t unbuffered_flag;
};

struct interpreters {
	const struct plan *plan;
	struct binary_set *binaries;
	bool has_bpf_reader;
	bool lacks_reader; // for samples of CPU time, and that has yet to be said
	struct python_processes known;
	struct tracer *tracer;		      // or NULL
	struct python_reader *sleeper_reader; // NULL until it is needed
	struct queue queue, children;
	pthread_t thread, children_thread; // the second only with a tracer
	sem_t settled;

	// The thread's own.
	VECTOR(struct examined_binary) examined;
	struct hash_map examined_numbers; // by a binary's id: the index, plus 1
	struct hash_map noted_paths;
};

static const struct examined_binary *examine(struct interpreters *all, struct binary *binary)
{
	uint32_t number = hash_map_get(&all->examined_numbers, binary->id, 0);
	if (number)
		return &all->examined.items[number - 1];
	if (all->examined.count == MOST_EXAMINED) {
		all->examined.count = 0;
		hash_map_clear(&all->examined_numbers);
	}
	struct examined_binary *known = vector_push(&all->examined, (struct examined_binary){ 0 });
	hash_map_set(&all->examined_numbers, binary->id, 0, all->examined.count);
	const struct elf_image *image = binary_image(binary);
	known->verdict = image ? python_recognize(image, &known->process) : PYTHON_ABSENT;
	if (known->verdict == PYTHON_KNOWN)
		elf_find_exports(image, &(const char *){ "Py_UnbufferedStdioFlag" }, 1,
				 &known->unbuffered_flag);
	struct hash_key path = hash_key_of(binary->file.path, strlen(binary->file.path));
	if (known->verdict == PYTHON_UNKNOWN &&
	    !(*hash_map_slot(&all->noted_paths, path.wide, path.narrow))++)
		cli_note("%s gets native frames only: Python's are read in " PYTHON_VERSIONS_TEXT,
			 binary->file.path);
	return known;
}

static void tell_readers(struct interpreters *all, const struct python_program *program)
{
	if (all->lacks_reader)
		cli_note(
			"Python gets native frames only: with -a, -C, -G, a group or so short a period, "
			"its own need BPF");
	all->lacks_reader = false;
	python_processes_add(&all->known, program);
	tracer_add(all->tracer, program->pid);
	if (all->has_bpf_reader)
		bpf_map_update_elem(
			bpf_programs_map(all->plan->bpf, "python_processes"),
			&(struct program_key){ program->start_code, program->start_stack },
			&program->process, BPF_ANY);
}

static void take_process(struct interpreters *all, struct python_program *program)
{
	struct task_stat task;
	for (int i = 0; i < EXEC_WAITS && proc_read_stat(program->pid, &task);
	     i++, usleep(EXEC_WAIT_US))
		if (task.start_code) {
			program->start_code = task.start_code;
			program->start_stack = task.start_stack;
			tell_readers(all, program);
			return;
		} else if (task.state != 'R' && task.state != 'D') {
			return;
		}
}

static void take_code(struct interpreters *all, const struct news *code)
{
	const struct examined_binary *known = examine(all, code->binary);
	uint64_t bias;
	if (known->verdict != PYTHON_KNOWN ||
	    !elf_load_bias(binary_image(code->binary), code->start, code->file_offset, &bias))
		return;
	struct python_program program = { code->pid, .process = known->process };
	program.process.runtime += bias;
	program.process.code_type += bias;
	program.unbuffered_flag = known->unbuffered_flag ? known->unbuffered_flag + bias : 0;
	take_process(all, &program);
}

static void take_child(struct interpreters *all, int32_t pid)
{
	struct child child = { pid, clock_now_ns(CLOCK_MONOTONIC) + CHILD_GRACE_MS * NS_PER_MS };
	queue_push(&all->children, mem_copy(&child, sizeof(child)));
}

static void *trace_children(void *argument)
{
	struct interpreters *all = argument;
	for (struct child *child; (child = queue_pop(&all->children)); free(child)) {
		struct timespec due = { child->due_ns / NS_PER_S, child->due_ns % NS_PER_S };
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		tracer_add(all->tracer, child->pid);
	}
	return NULL;
}

static void *work(void *argument)
{
	struct interpreters *all = argument;
	for (struct news *news; (news = queue_pop(&all->queue)); free(news))
		if (news->kind == CODE_WAS_MAPPED) {
			take_code(all, news);
			binary_release(news->binary);
		} else if (news->kind == ALL_WAS_TOLD) {
			sem_post(&all->settled);
		} else if (python_processes_fork(&all->known, news->parent, news->pid)) {
			take_child(all, news->pid);
		}
	return NULL;
}

static void send_news(struct interpreters *all, struct news news)
{
	if (news.binary)
		binary_hold(news.binary);
	queue_push(&all->queue, mem_copy(&news, sizeof(news)));
}

struct interpreters *interpreters_create(const struct plan *plan, const struct event_list *events,
					 struct binary_set *binaries)
{
	bool has_bpf_reader = false, has_stacks = false, samples_time = false;
	vector_for_each(event, &plan->events) {
		has_bpf_reader |= job_copies(event->bpf_job) || event->bpf_job == JOB_SWITCH;
		has_stacks |= event->wants_whole_stacks;
		samples_time |= event->wants_whole_stacks && attr_measures_cpu_time(&event->attr) &&
				!(event->attr.flags & ATTR_EXCLUDE_USER);
	}
	if (!(has_bpf_reader || has_stacks) || plan->options->no_runtimes)
		return NULL;
	struct interpreters *all = NEW(struct interpreters);
	*all = (struct interpreters){ plan, binaries, has_bpf_reader };
	python_processes_init(&all->known);
	all->tracer = tracer_create(plan, events, &all->known);
	all->lacks_reader = samples_time && !has_bpf_reader && !all->tracer;
	queue_init(&all->queue, 0);
	queue_init(&all->children, 0);
	sem_init(&all->settled, 0, 0);
	all->thread = thread_start("xrec-runtimes", work, all);
	if (all->tracer)
		all->children_thread = thread_start("xrec-children", trace_children, all);
	return all;
}

void interpreters_destroy(struct interpreters *all)
{
	if (!all)
		return;
	queue_close(&all->queue);
	pthread_join(all->thread, NULL);
	queue_close(&all->children);
	if (all->tracer)
		pthread_join(all->children_thread, NULL);
	tracer_destroy(all->tracer);
	python_reader_destroy(all->sleeper_reader);
	python_processes_deinit(&all->known);
	queue_deinit(&all->queue);
	queue_deinit(&all->children);
	sem_destroy(&all->settled);
	vector_deinit(&all->examined);
	hash_map_deinit(&all->examined_numbers);
	hash_map_deinit(&all->noted_paths);
	free(all);
}

struct tracer *interpreters_tracer(const struct interpreters *all)
{
	return all ? all->tracer : NULL;
}

struct span interpreters_read_sleeper(struct interpreters *all, int32_t pid, int32_t tid,
				      struct batch *batch)
{
	struct python_program program;
	void *head;
	size_t size;
	// Only a stop would give its thread pointer, but glibc keeps this list in struct pthread.
	if (!all || !python_processes_find(&all->known, pid, &program) ||
	    syscall(SYS_get_robust_list, tid, &head, &size) || !head)
		return (struct span){ 0 };
	all->sleeper_reader = all->sleeper_reader ?: python_reader_create();
	struct python_thread thread = { &program.process, tid, (uintptr_t)head };
	return python_reader_read(all->sleeper_reader, &thread, batch);
}

void interpreters_take(struct interpreters *all, const struct record *record)
{
	struct task_record task;
	if (all && all->tracer && record->type == RECORD_FORK &&
	    record_decode_task(record, &task) && task.pid == task.tid)
		send_news(all, (struct news){ PROCESS_WAS_FORKED, task.pid, task.parent_pid });
	struct mmap_record mmap;
	if (!all || record->type != RECORD_MMAP2 ||
	    record_cpumode(record) != PERF_RECORD_MISC_USER || !record_decode_mmap(record, &mmap) ||
	    !(mmap.prot & PROT_EXEC) || mmap_is_memory(&mmap))
		return;
	struct binary *binary = binary_set_add_mapped(all->binaries, &mmap, PERF_RECORD_MISC_USER);
	if (binary && binary->kind == BINARY_FILE)
		send_news(all, (struct news){ CODE_WAS_MAPPED, mmap.pid, .binary = binary,
					      mmap.start, mmap.file_offset });
}

void interpreters_settle(struct interpreters *all)
{
	if (!all)
		return;
	send_news(all, (struct news){ ALL_WAS_TOLD });
	while (sem_wait(&all->settled))
		continue;
}
