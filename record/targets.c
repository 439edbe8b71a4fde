#include "record/targets.h"

#include <unistd.h>

#include "base/comma_list.h"
#include "kernel/live/cgroup.h"

static void add_thread(struct targets *targets, int32_t tid, bool measured, bool inherits)
{
	uint32_t *known = hash_map_slot(&targets->threads, tid, 0);
	if (*known)
		return;
	*known = true;
	vector_push(&targets->all, (struct target){ .pid = tid,
						    .measured = measured,
						    .tracked = true,
						    .inherits = inherits,
						    .round = targets->rounds });
}

/** A thread that is not measured is still tracked, as it can change its process's maps. */
static void add_threads_of(struct targets *targets, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		AUTO_FREE id_list tids = { 0 };
		proc_list_threads(targets->processes.items[i], &tids);
		vector_for_each(tid, &tids)
			add_thread(targets, *tid, i < targets->whole_processes, true);
	}
}

static bool is_whole(const struct targets *targets, int32_t pid)
{
	for (size_t i = 0; i < targets->whole_processes; i++)
		if (targets->processes.items[i] == pid)
			return true;
	return false;
}

/** Finds the children of the whole processes that are not such themselves, other than xrec. */
static void find_children(const struct targets *targets, id_list *children)
{
	AUTO_FREE id_list all = { 0 };
	proc_list_processes(&all);
	vector_for_each(pid, &all)
		if (*pid != getpid() && is_whole(targets, proc_parent_of(*pid)) &&
		    !is_whole(targets, *pid))
			vector_push(children, *pid);
}

static void add_descendants(struct targets *targets)
{
	id_list *processes = &targets->processes;
	for (bool found = targets->with_children; found;) {
		AUTO_FREE id_list children = { 0 };
		find_children(targets, &children);
		found = children.count;
		vector_for_each(child, &children) {
			// It may be there already, for a thread that was named.
			size_t at = targets->whole_processes;
			while (at < processes->count && processes->items[at] != *child)
				at++;
			*vector_at(processes, at) = *child;
			processes->items[at] = processes->items[targets->whole_processes];
			processes->items[targets->whole_processes++] = *child;
		}
	}
}

static void note_children(const struct targets *targets)
{
	AUTO_FREE id_list children = { 0 };
	if (targets->whole_processes && !targets->with_children)
		find_children(targets, &children);
	if (children.count)
		cli_note("leaving out %zu %s that %s running already; --children takes them in",
			 children.count, children.count == 1 ? "child process" : "child processes",
			 children.count == 1 ? "is" : "are");
}

bool targets_find_new_threads(struct targets *targets)
{
	size_t before = targets->all.count;
	targets->rounds++;
	add_descendants(targets);
	add_threads_of(targets, 0, targets->processes.count);
	return targets->all.count > before;
}

static struct error *add_processes(struct targets *targets, const id_list *ids, const char *kind)
{
	vector_for_each(id, ids) {
		int32_t pid = proc_process_of(*id);
		if (pid == NO_ID)
			return error_new(ERR_USAGE, "there is no %s %d", kind, *id);
		bool known = false;
		vector_for_each(other, &targets->processes)
			known |= *other == pid;
		if (!known)
			vector_push(&targets->processes, pid);
	}
	return NULL;
}

static struct error *add_tasks(struct targets *targets, const struct record_options *options)
{
	TRY(add_processes(targets, &options->pids, "process"));
	targets->whole_processes = targets->processes.count;
	targets->with_children = options->with_children;
	add_descendants(targets);
	note_children(targets);
	TRY(add_processes(targets, &options->tids, "thread"));
	add_threads_of(targets, 0, targets->whole_processes);
	vector_for_each(tid, &options->tids)
		add_thread(targets, *tid, true, false);
	add_threads_of(targets, targets->whole_processes, targets->processes.count);
	return NULL;
}

/**
 * The whole machine is tracked even for cgroups, since any task may be moved into one. It comes
 * first, because of two events on a CPU the kernel tells the one that was opened later first.
 */
static struct error *add_machine(struct targets *targets, const char *cgroups)
{
	AUTO_FREE char *names = cgroups ? mem_strdup(cgroups) : NULL;
	vector_push(&targets->all,
		    (struct target){ .pid = -1, .measured = !cgroups, .tracked = true });
	for (char *rest = names, *name; (name = comma_list_next(&rest, ","));) {
		int fd;
		TRY(cgroup_open(name, &fd));
		vector_push(&targets->all,
			    (struct target){ .pid = fd, .is_cgroup = true, .measured = true });
	}
	if (cgroups && targets->all.count == 1)
		return error_new(ERR_USAGE, "no cgroup is named");
	return NULL;
}

static struct error *choose_cpus(struct targets *targets, const cpu_list *wanted)
{
	TRY(cpu_list_online(sysfs_root(), &targets->online));
	vector_for_each(cpu, &targets->online)
		if (!wanted->count || cpu_list_has(wanted, *cpu))
			vector_push(&targets->chosen, *cpu);
	if (targets->chosen.count >= MAX(wanted->count, 1))
		return NULL;
	AUTO_BUFFER online = { 0 };
	cpu_list_format(&targets->online, &online);
	if (!targets->chosen.count)
		return error_new(ERR_USAGE, "no such CPU: those online are %s",
				 buffer_text(&online));
	cli_note("leaving out offline CPUs: those online are %s", buffer_text(&online));
	return NULL;
}

struct error *targets_init(struct targets *targets, const struct record_options *options)
{
	*targets = (struct targets){ 0 };
	TRY(choose_cpus(targets, &options->cpus));
	if (options->pids.count || options->tids.count) {
		if (options->all_cpus || options->cgroups)
			return error_new(ERR_USAGE, "-p and -t do not go with -a or -G");
		targets->scope = SCOPE_TASKS;
		return add_tasks(targets, options);
	}
	if (options->all_cpus || options->cpus.count || options->cgroups) {
		targets->scope = SCOPE_CPUS;
		return add_machine(targets, options->cgroups);
	}
	if (!options->command.count)
		return error_hint(error_new(ERR_USAGE, "nothing to record"),
				  "try 'xrec -- COMMAND', 'xrec -p PID' or 'xrec -a'");
	targets->scope = SCOPE_COMMAND;
	add_thread(targets, 0, true, true);
	return NULL;
}

void targets_deinit(struct targets *targets)
{
	vector_for_each(target, &targets->all)
		if (target->is_cgroup)
			close(target->pid);
	vector_deinit(&targets->all);
	vector_deinit(&targets->processes);
	vector_deinit(&targets->online);
	vector_deinit(&targets->chosen);
	hash_map_deinit(&targets->threads);
}
