#include "record/cpu_time.h"

#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/questions.h"
#include "resolve/archive/cpu_ledger.h"

#define EVENT "cpu-time"

static bool measures_cpu_time(const struct planned_event *event)
{
	const struct attr *attr = &event->attr;
	return event->role == ROLE_SAMPLED && attr->period && !event->spec.cpu_wide &&
	       !(attr->flags & ATTR_EXCLUDE_USER) && attr_measures_cpu_time(attr);
}

/** On a hybrid CPU each kind of core has its own. */
static bool is_sampler(const struct cpu_time *time, const struct planned_event *event)
{
	return event == time->sampler ||
	       (event->spec.origin && event->spec.origin == time->sampler->spec.origin);
}

static const struct planned_event *find_sampler(const struct plan *plan)
{
	// Readers would take its records for counts, and time on other CPUs was not asked for.
	vector_for_each(event, &plan->events)
		if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
			return NULL;
	if (plan->targets.scope == SCOPE_CPUS || plan->options->cpus.count)
		return NULL;
	vector_for_each(event, &plan->events)
		if (measures_cpu_time(event))
			return event;
	return NULL;
}

static struct error *describe(struct cpu_time *time, struct trace_info *info)
{
	struct attr attr = perf_event_dummy();
	attr.sample_type = SAMPLE_BASIC_FIELDS;
	attr.read_format = CPU_TIME_READ_FORMAT;
	attr.clockid = time->sampler->attr.clockid;
	attr.flags |= ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID;
	struct event *event;
	TRY(event_list_add_attr(&info->events, &attr, &event));
	event->name = EVENT;
	event_list_add_id(&info->events, event, PLAN_UNOPENED_ID);
	time->event = event;
	trace_info_add_property(info, PROPERTY_CPU_TIME, EVENT);
	vector_for_each(planned, &time->plan->events)
		if (is_sampler(time, planned))
			trace_info_add_property(info, PROPERTY_CPU_TIME_SAMPLER,
						planned->spec.name);
	return NULL;
}

struct error *cpu_time_init(struct cpu_time *time, const struct plan *plan, struct trace_info *info)
{
	*time = (struct cpu_time){ plan, find_sampler(plan) };
	if (!time->sampler)
		return NULL;
	time->stolen_before_ns = proc_stolen_ns();
	const struct targets *targets = &plan->targets;
	bool inherits =
		time->sampler->attr.flags & ATTR_INHERIT || job_filters(time->sampler->bpf_job);
	time->follows_children = inherits && !plan->options->tids.count;
	int32_t command = targets->all.items[0].pid;
	if (targets->scope == SCOPE_COMMAND)
		vector_push(&time->tasks,
			    (struct timed_task){ command, inherits ? NO_ID : command });
	for (size_t i = 0; i < targets->whole_processes; i++)
		vector_push(&time->tasks,
			    (struct timed_task){ targets->processes.items[i], NO_ID });
	vector_for_each(tid, &plan->options->tids)
		vector_push(&time->tasks, (struct timed_task){ proc_process_of(*tid), *tid });
	return describe(time, info);
}

void cpu_time_deinit(struct cpu_time *time)
{
	vector_deinit(&time->tasks);
}

void cpu_time_note_record(struct cpu_time *time, const struct record *record)
{
	struct task_record task;
	if (time->follows_children && record->type == RECORD_FORK &&
	    record_decode_task(record, &task) && task.pid == task.tid && task.pid > 0)
		vector_push(&time->tasks, (struct timed_task){ task.pid, NO_ID });
}

/** False if the task is gone. */
static bool read_clock(const struct timed_task *task, uint64_t *ns)
{
	if (task->tid != NO_ID) {
		AUTO_FREE char *text =
			file_read_text("/proc/%d/task/%d/schedstat", task->pid, task->tid);
		*ns = strtoull(text ?: "", NULL, 10);
		return text;
	}
	clockid_t clock;
	struct timespec now;
	if (clock_getcpuclockid(task->pid, &clock) || clock_gettime(clock, &now))
		return false;
	*ns = timespec_ns(now);
	return true;
}

void cpu_time_read(struct cpu_time *time, const struct record_builder *builder)
{
	// A pid is listed twice if it was reused, or its FORK came twice: see duplicate_records.h.
	AUTO_HASH_MAP latest = { 0 };
	for (size_t i = 0; i < time->tasks.count; i++)
		hash_map_set(&latest, time->tasks.items[i].pid, time->tasks.items[i].tid, i);
	size_t living = 0;
	vector_for_each(task, &time->tasks) {
		uint64_t now_ns;
		if (task != &time->tasks.items[hash_map_get(&latest, task->pid, task->tid)] ||
		    !read_clock(task, &now_ns) || now_ns < task->last_ns)
			continue;
		if (time->is_running && now_ns > task->last_ns) {
			task->used_ns += now_ns - task->last_ns;
			time->used_ns += now_ns - task->last_ns;
			cpu_time_build(
				builder, time->event,
				&(struct cpu_time_record){ task->pid, task->tid, task->used_ns });
		}
		task->last_ns = now_ns;
		time->tasks.items[living++] = *task;
	}
	time->tasks.count = living;
}

void cpu_time_switch(struct cpu_time *time, bool on, const struct record_builder *builder)
{
	cpu_time_read(time, builder);
	time->is_running = on;
	time->was_paused |= !on;
}

static uint64_t ns_of(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

/**
 * 0 if it is of no use. A thread that started while we attached may have been counted twice, and an
 * event on a CPU counts for every task there.
 */
static uint64_t count_of_samplers(const struct cpu_time *time, const struct counters *counters)
{
	uint64_t count = 0;
	struct counter_reading reading;
	vector_for_each(counter, &counters->all)
		if (is_sampler(time, &time->plan->events.items[counter->event]) &&
		    !counter->is_on_cpu && counter_read(counter, time->plan, &reading))
			count += reading.own.value;
	return counters->duplicates.late.count ? 0 : count;
}

/** For how long the tasks have run with our side-band event, which is on even during a pause. */
static uint64_t time_with_side_band(const struct cpu_time *time, const struct counters *counters)
{
	uint64_t ns = 0;
	struct counter_reading reading;
	vector_for_each(counter, &counters->all)
		if (time->plan->events.items[counter->event].role == ROLE_SIDE_BAND &&
		    !counter->is_on_cpu && counter_read(counter, time->plan, &reading))
			ns += reading.running_ns;
	return counters->duplicates.late.count || time->was_paused ? 0 : ns;
}

void cpu_time_finish(struct cpu_time *time, const struct counters *counters,
		     struct command *command, const struct record_builder *builder)
{
	if (!time->sampler)
		return;
	cpu_time_read(time, builder);
	struct cpu_time_record last = { NO_ID, NO_ID, time->used_ns, NS_PER_S };
	uint64_t user_ns = 0;
	if (time->plan->targets.scope == SCOPE_COMMAND && time->follows_children &&
	    !time->was_paused && !command_runs(command)) {
		user_ns = ns_of(command->usage.ru_utime);
		last.used_ns = MAX(last.used_ns, user_ns + ns_of(command->usage.ru_stime));
	}
	uint64_t count = count_of_samplers(time, counters);
	if (attr_is_clock(&time->sampler->attr)) {
		count = count ?: time_with_side_band(time, counters);
		// A rusage lacks the children that nobody waited for. The count has them, but also
		// stolen time, so it overrules a rusage only by more than that.
		uint64_t stolen_ns = user_ns ? proc_stolen_ns() - time->stolen_before_ns : 0;
		last.used_ns = MAX(last.used_ns, count - MIN(count, stolen_ns));
	} else if (job_filters(time->sampler->bpf_job)) {
		last.periods_per_s =
			time->sampler->attr.flags & ATTR_EXCLUDE_KERNEL ? 0 : RATE_OF_SAMPLES;
	} else {
		uint64_t counted_ns = time->sampler->attr.flags & ATTR_EXCLUDE_KERNEL && user_ns
					      ? user_ns
					      : last.used_ns;
		last.periods_per_s =
			counted_ns ? (uint64_t)((double)count * NS_PER_S / counted_ns) : 0;
	}
	cpu_time_build(builder, time->event, &last);
}
