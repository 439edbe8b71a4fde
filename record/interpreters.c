#include "record/interpreters.h"

#include <bpf/bpf.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/queue.h"
#include "record/python_reader.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/binaries/expiry.h"
#include "resolve/runtimes/elf_exports.h"
#include "resolve/runtimes/python_versions.h"

enum {
	// A program is mapped a moment before its exec is over.
	EXEC_WAITS = 50,
	EXEC_WAIT_US = 200,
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

struct examined_binary {
	enum python_verdict verdict;
	struct python_process process;
};

struct interpreters {
	const struct plan *plan;
	struct binary_set *binaries;
	bool has_bpf_reader;
	struct python_processes known;
	struct cpu_readers *cpu_readers;      // or NULL
	struct python_reader *sleeper_reader; // NULL until it is needed
	struct queue queue;
	pthread_t thread;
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
	struct hash_key path = hash_key_of(binary->file.path, strlen(binary->file.path));
	if (known->verdict == PYTHON_UNKNOWN &&
	    !(*hash_map_slot(&all->noted_paths, path.wide, path.narrow))++)
		cli_note("%s gets native frames only: Python's are read in " PYTHON_VERSIONS_TEXT,
			 binary->file.path);
	return known;
}

static void tell_readers(struct interpreters *all, const struct python_program *program)
{
	python_processes_add(&all->known, program);
	cpu_readers_start(all->cpu_readers);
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
	take_process(all, &program);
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
			cpu_readers_start(all->cpu_readers);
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
					 const struct counters *counters,
					 struct binary_set *binaries)
{
	bool has_bpf_reader = false, has_stacks = false;
	vector_for_each(event, &plan->events) {
		has_bpf_reader |= job_copies(event->bpf_job) || event->bpf_job == JOB_SWITCH;
		has_stacks |= event->wants_whole_stacks;
	}
	if (!(has_bpf_reader || has_stacks) || plan->options->no_runtimes)
		return NULL;
	struct interpreters *all = NEW(struct interpreters);
	*all = (struct interpreters){ plan, binaries, has_bpf_reader };
	python_processes_init(&all->known);
	all->cpu_readers = cpu_readers_create(plan, events, counters, &all->known);
	queue_init(&all->queue, 0);
	sem_init(&all->settled, 0, 0);
	all->thread = thread_start("xrec-runtimes", work, all);
	return all;
}

void interpreters_destroy(struct interpreters *all)
{
	if (!all)
		return;
	queue_close(&all->queue);
	pthread_join(all->thread, NULL);
	cpu_readers_destroy(all->cpu_readers);
	python_reader_destroy(all->sleeper_reader);
	python_processes_deinit(&all->known);
	queue_deinit(&all->queue);
	sem_destroy(&all->settled);
	vector_deinit(&all->examined);
	hash_map_deinit(&all->examined_numbers);
	hash_map_deinit(&all->noted_paths);
	free(all);
}

struct cpu_readers *interpreters_cpu_readers(const struct interpreters *all)
{
	return all ? all->cpu_readers : NULL;
}

struct span interpreters_read_sleeper(struct interpreters *all, int32_t pid, int32_t tid,
				      uint64_t sp, struct batch *batch)
{
	struct python_program program;
	if (!all || !python_processes_guess(&all->known, pid, &program))
		return (struct span){ 0 };
	all->sleeper_reader = all->sleeper_reader ?: python_reader_create();
	return python_reader_read(all->sleeper_reader,
				  &(struct python_thread){ &program.process, pid, tid, sp }, batch);
}

void interpreters_take(struct interpreters *all, const struct record *record)
{
	struct task_record task;
	if (all && all->cpu_readers && record->type == RECORD_FORK &&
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
