#include "record/interpreters.h"

#include <bpf/bpf.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/queue.h"
#include "resolve/binaries/binary_file.h"
#include "resolve/runtimes/elf_exports.h"
#include "resolve/runtimes/python_versions.h"

enum {
	// A program is mapped a moment before its exec is over.
	EXEC_WAITS = 50,
	EXEC_WAIT_US = 200,
};

/** Or without a binary, a request to post `settled`. */
struct mapped_code {
	struct binary *binary;
	int32_t pid;
	uint64_t start, file_offset;
};

struct examined_binary {
	bool is_examined;
	enum python_verdict verdict;
	struct python_process process;
};

struct interpreters {
	const struct plan *plan;
	struct binary_set *binaries;
	struct queue queue;
	pthread_t thread;
	sem_t settled;
	VECTOR(struct examined_binary) examined; // by id; the thread's own
};

static const struct examined_binary *examine(struct interpreters *all, struct binary *binary)
{
	struct examined_binary *known = vector_at(&all->examined, binary->id);
	if (known->is_examined)
		return known;
	const struct elf_image *image = binary_image(binary);
	known->is_examined = true;
	known->verdict = image ? python_recognize(image, &known->process) : PYTHON_ABSENT;
	if (known->verdict == PYTHON_UNKNOWN)
		cli_note("%s gets native frames only: Python's are read in " PYTHON_VERSIONS_TEXT,
			 binary->file.path);
	return known;
}

static void tell_bpf(const struct plan *plan, int32_t pid, const struct python_process *process)
{
	struct task_stat task;
	for (int i = 0; i < EXEC_WAITS && proc_read_stat(pid, &task); i++, usleep(EXEC_WAIT_US))
		if (task.start_code) {
			bpf_map_update_elem(
				bpf_programs_map(plan->bpf, "python_processes"),
				&(struct program_key){ task.start_code, task.start_stack }, process,
				BPF_ANY);
			return;
		} else if (task.state != 'R' && task.state != 'D') {
			return;
		}
}

static void take_code(struct interpreters *all, const struct mapped_code *code)
{
	const struct examined_binary *known = examine(all, code->binary);
	uint64_t bias;
	if (known->verdict != PYTHON_KNOWN ||
	    !elf_load_bias(binary_image(code->binary), code->start, code->file_offset, &bias))
		return;
	struct python_process process = known->process;
	process.runtime += bias;
	process.code_type += bias;
	tell_bpf(all->plan, code->pid, &process);
}

static void *work(void *argument)
{
	struct interpreters *all = argument;
	for (struct mapped_code *code; (code = queue_pop(&all->queue)); free(code))
		if (code->binary)
			take_code(all, code);
		else
			sem_post(&all->settled);
	return NULL;
}

struct interpreters *interpreters_create(const struct plan *plan, struct binary_set *binaries)
{
	bool has_reader = false;
	vector_for_each(event, &plan->events)
		has_reader |= job_copies(event->bpf_job) || event->bpf_job == JOB_SWITCH;
	if (!has_reader || plan->options->no_runtimes)
		return NULL;
	struct interpreters *all = NEW(struct interpreters);
	*all = (struct interpreters){ plan, binaries };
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
	queue_deinit(&all->queue);
	sem_destroy(&all->settled);
	vector_deinit(&all->examined);
	free(all);
}

void interpreters_take(struct interpreters *all, const struct record *record)
{
	struct mmap_record mmap;
	if (!all || record->type != RECORD_MMAP2 ||
	    record_cpumode(record) != PERF_RECORD_MISC_USER || !record_decode_mmap(record, &mmap) ||
	    !(mmap.prot & PROT_EXEC) || mmap_is_memory(&mmap))
		return;
	struct mapped_code code = { binary_set_add_mapped(all->binaries, &mmap,
							  PERF_RECORD_MISC_USER),
				    mmap.pid, mmap.start, mmap.file_offset };
	if (code.binary && code.binary->kind == BINARY_FILE)
		queue_push(&all->queue, mem_copy(&code, sizeof(code)));
}

void interpreters_settle(struct interpreters *all)
{
	if (!all)
		return;
	queue_push(&all->queue, NEW(struct mapped_code));
	while (sem_wait(&all->settled))
		continue;
}
