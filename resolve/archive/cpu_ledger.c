#include "resolve/archive/cpu_ledger.h"

#include "format/questions.h"

enum {
	MOST_PROGRAMS = 2048 // that the summary can name
};

void cpu_ledger_init(struct cpu_ledger *ledger, const struct trace_info *info)
{
	*ledger = (struct cpu_ledger){ .event = trace_info_named_event(info, PROPERTY_CPU_TIME) };
	if (!ledger->event)
		return;
	ledger->events = &info->events;
	ledger->is_sampler = NEW_ARRAY(bool, info->events.all.count);
	vector_for_each(property, &info->properties)
		if (!strcmp(property->key, PROPERTY_CPU_TIME_SAMPLER))
			ledger->is_sampler[trace_info_find_event(info, property->value)->index] =
				true;
}

void cpu_ledger_deinit(struct cpu_ledger *ledger)
{
	free(ledger->is_sampler);
	buffer_deinit(&ledger->entry);
	string_pool_deinit(&ledger->names);
	vector_deinit(&ledger->programs);
}

static void settle(struct time_account *account, const struct cpu_time_record *entry)
{
	account->used_ns += entry->used_ns;
	account->periods -= MIN(account->periods, entry->periods);
}

static struct program_time *program_of(struct cpu_ledger *ledger, const struct thread *thread)
{
	uint32_t id = 0;
	if (thread && *thread->comm)
		id = ledger->programs.count < MOST_PROGRAMS
			     ? string_pool_add(&ledger->names, thread->comm)
			     : string_pool_find(&ledger->names, thread->comm);
	struct program_time *program = vector_at(&ledger->programs, id);
	program->name = string_pool_text(&ledger->names, id);
	return program;
}

/** Until the last record gives the rate, `sampled_ns` holds periods. */
static void add_to_program(struct cpu_ledger *ledger, const struct thread *thread,
			   const struct cpu_time_record *entry)
{
	struct program_time *program = program_of(ledger, thread);
	program->used_ns += entry->used_ns;
	program->sampled_ns += entry->periods;
	if (thread)
		return;
	vector_for_each(each, &ledger->programs)
		each->sampled_ns = entry->periods_per_s ? cpu_time_of_periods(each->sampled_ns,
									      entry->periods_per_s)
							: each->used_ns;
}

/** The main thread, if the record ends a process whose time was never entered. */
static const struct thread *short_process(struct tasks *tasks, const struct record *record)
{
	struct task_record task;
	if (record->type != RECORD_EXIT || !record_decode_task(record, &task) ||
	    task.pid != task.tid)
		return NULL;
	const struct thread *thread = tasks_find_thread(tasks, task.tid);
	// The first process has no fork, and its clock is read when it has ended.
	return thread && thread->process->was_forked && !thread->process->account.used_ns ? thread
											  : NULL;
}

static void enter_total(struct cpu_ledger *ledger, struct tasks *tasks,
			struct cpu_time_record *entry)
{
	struct thread *thread =
		tasks_thread(tasks, entry->pid, entry->tid == NO_ID ? entry->pid : entry->tid);
	const struct time_account *own = !thread	       ? &ledger->whole
					 : entry->tid == NO_ID ? &thread->process->account
							       : &thread->account;
	if (entry->periods_per_s == RATE_OF_SAMPLES)
		entry->periods_per_s = ledger->has_dropped || !entry->used_ns
					       ? 0
					       : (uint64_t)((double)ledger->all_periods * NS_PER_S /
							    entry->used_ns);
	entry->used_ns -= MIN(entry->used_ns, own->used_ns);
	entry->periods = own->periods;
	if (thread) {
		settle(&thread->account, entry);
		settle(&thread->process->account, entry);
	}
	settle(&ledger->whole, entry);
	add_to_program(ledger, thread, entry);
}

bool cpu_ledger_enter(struct cpu_ledger *ledger, struct tasks *tasks, const struct record *record,
		      struct record *stored)
{
	ledger->exits += record->type == RECORD_EXIT;
	ledger->has_dropped |= record->type == RECORD_LOST || record->type == RECORD_THROTTLE;
	struct cpu_time_record entry;
	const struct thread *ended = ledger->event ? short_process(tasks, record) : NULL;
	if (ended) {
		program_of(ledger, ended)->short_processes++;
		entry = (struct cpu_time_record){ ended->tid, NO_ID };
	} else if (cpu_time_decode(record, ledger->event, &entry)) {
		enter_total(ledger, tasks, &entry);
	} else {
		return false;
	}
	ledger->entry.size = 0;
	cpu_time_build(
		&(struct record_builder){ &ledger->entry, ledger->events, record->time, NO_ID },
		ledger->event, &entry);
	record_parse(ledger->events, ledger->entry.data, ledger->entry.size, stored);
	return true;
}
