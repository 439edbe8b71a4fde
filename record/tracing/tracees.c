#include "record/tracing/tracees.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/file.h"
#include "record/tracing/seize.h"
#include "record/tracing/side_effects.h"
#include "record/tracing/unbuffered.h"

// A stop stays unconsumed until it is dealt with, so a signal is delivered even if we die first.
#define PEEK (WEXITED | WNOWAIT | __WALL | __WNOTHREAD)

enum {
	LAST_SIGNAL_WAIT_US = 200
};

static const struct plan *plan_of(const struct tracees *t)
{
	return t->samples->plan;
}

static bool follows_new_threads(const struct tracees *t)
{
	const struct plan *plan = plan_of(t);
	return plan->events.items[t->samples->replaced.items[0]].attr.flags & ATTR_INHERIT &&
	       !plan->options->tids.count;
}

static bool is_recorded(const struct tracees *t, int32_t tid)
{
	if (follows_new_threads(t))
		return true;
	vector_for_each(target, &plan_of(t)->targets.all)
		if (target->pid == tid && target->measured)
			return true;
	return false;
}

static void note_failure(struct tracees *t, int32_t pid, const char *why)
{
	if (!*t->noted_failure)
		cli_note("process %d gets no Python frames: %s", pid, why);
	*t->noted_failure = true;
}

static struct tracee *find(const struct tracees *t, int32_t tid)
{
	uint32_t id = hash_map_get(&t->ids, tid, 0);
	return id ? &t->all.items[id - 1] : NULL;
}

static void stop_sampling(struct tracees *t, struct tracee *tracee)
{
	stop_clock_close(&tracee->clock);
	stop_samples_uncover(t->samples, &tracee->thread);
}

static struct tracee *adopt(struct tracees *t, int32_t tid, const struct python_program *program)
{
	struct tracee *tracee = vector_push(&t->all, (struct tracee){ { tid, *program } });
	hash_map_set(&t->ids, tid, 0, t->all.count);
	if (t->is_ending || (stop_clock_open(&tracee->clock, tid, t->samples->period_ns) &&
			     stop_samples_cover(t->samples, &tracee->thread)))
		return tracee;
	if (errno != ESRCH)
		note_failure(t, program->pid, strerror(errno));
	stop_sampling(t, tracee);
	return tracee;
}

static void forget(struct tracees *t, int32_t tid)
{
	struct tracee *tracee = find(t, tid);
	if (!tracee)
		return;
	stop_sampling(t, tracee);
	*tracee = *vector_last(&t->all);
	hash_map_set(&t->ids, tracee->thread.tid, 0, tracee - t->all.items + 1);
	hash_map_remove(&t->ids, tid, 0);
	t->all.count--;
}

static void explain_refusal(struct tracees *t, int32_t pid, int32_t tid)
{
	int64_t tracer = proc_status_number(tid, "TracerPid");
	struct task_stat task;
	struct python_program program;
	if (!proc_read_stat(tid, &task) || strchr("ZX", task.state) ||
	    !python_processes_find(t->known, pid, &program))
		return;
	note_failure(t, pid,
		     tracer > 0 ? "a debugger or another tracer has it"
				: "they need root, or the right to trace it (see "
				  "kernel.yama.ptrace_scope)");
}

/** This passes a process on to its parent. After an exec its id may be a living thread's. */
static void reap(int32_t tid)
{
	siginfo_t change;
	waitid(P_PID, tid, &change, (PEEK & ~WNOWAIT) | WNOHANG);
}

/** An exec waits for this, of all threads but the first. */
static void reap_dead_threads(struct tracees *t, int32_t pid, const id_list *tids)
{
	vector_for_each(tid, tids) {
		siginfo_t change = { 0 };
		if (*tid == pid || waitid(P_PID, *tid, &change, PEEK | WNOHANG) || !change.si_pid ||
		    change.si_code == CLD_TRAPPED)
			continue;
		forget(t, *tid);
		reap(*tid);
	}
}

/** Returns whether to look again: a thread may start another before it is seized. */
static bool seize_listed_threads(struct tracees *t, int32_t pid)
{
	long options = PTRACE_O_TRACEEXEC | (follows_new_threads(t) ? PTRACE_O_TRACECLONE : 0);
	AUTO_FREE id_list tids = { 0 };
	proc_list_threads(pid, &tids);
	bool again = false;
	vector_for_each(tid, &tids) {
		if (find(t, *tid) || !is_recorded(t, *tid))
			continue;
		enum seizure seizure = seize_thread(*tid, options);
		if (seizure == SEIZURE_TIMED_OUT) {
			reap_dead_threads(t, pid, &tids);
			return true;
		}
		if (seizure == SEIZURE_REFUSED) {
			explain_refusal(t, pid, *tid);
			continue;
		}
		// If an exec came first, the thread is let go at its first stop.
		struct python_program program;
		if (!python_processes_find(t->known, pid, &program))
			return false;
		adopt(t, *tid, &program);
		again = true;
	}
	return again;
}

void tracees_seize(struct tracees *t, int32_t pid)
{
	struct python_program program;
	while (python_processes_find(t->known, pid, &program)) {
		if (unbuffered_is_on(&program)) {
			note_failure(
				t, pid,
				"without BPF, reading them could cut its unbuffered output short "
				"(drop -u or PYTHONUNBUFFERED)");
			return;
		}
		if (!seize_listed_threads(t, pid))
			return;
	}
}

/** The thread now has its process's id. The new program may be known to be Python already. */
static void take_exec(struct tracees *t, int32_t pid)
{
	// A thread whose id has changed takes no request until its stop is consumed.
	siginfo_t change;
	waitid(P_PID, pid, &change, WSTOPPED | WNOHANG | __WALL | __WNOTHREAD);
	unsigned long former_tid = pid;
	ptrace(PTRACE_GETEVENTMSG, pid, 0L, &former_tid);
	forget(t, former_tid);
	forget(t, pid);
	bool repeats = side_effects_repeat_exec(pid);
	ptrace(PTRACE_DETACH, pid, 0L, 0L);
	if (!repeats && !t->is_ending)
		tracees_seize(t, pid);
}

/** Returns the signal to deliver, or 0. */
static long take_signal(struct tracees *t, struct tracee *tracee)
{
	int32_t tid = tracee->thread.tid;
	siginfo_t signal;
	if (ptrace(PTRACE_GETSIGINFO, tid, 0L, &signal))
		return 0;
	if (stop_clock_raised(&signal)) {
		if (!stop_samples_add(t->samples, &tracee->thread)) {
			note_failure(t, tracee->thread.program.pid,
				     "only root may read its memory");
			stop_sampling(t, tracee);
		}
		return 0;
	}
	if (side_effects_is_ignored(tid, signal.si_signo))
		side_effects_restart_call(tid, &tracee->thread.history);
	return signal.si_signo;
}

static void take_stop(struct tracees *t, int32_t tid, int status)
{
	int event = status >> 8;
	if (event == PTRACE_EVENT_EXEC) {
		take_exec(t, tid);
		return;
	}
	struct tracee *tracee = find(t, tid);
	struct python_program program;
	if (!tracee && python_processes_find(t->known, proc_process_of(tid), &program))
		tracee = adopt(t, tid, &program);
	if (!tracee) {
		ptrace(PTRACE_DETACH, tid, 0L, event ? 0L : status);
		return;
	}
	bool listens = event == PTRACE_EVENT_STOP && (status & 0xff) != SIGTRAP;
	if (listens != tracee->is_listening)
		stop_clock_guard(&tracee->clock, !listens);
	else if (event == PTRACE_EVENT_STOP && !listens) // SIGCONT wakes all of a traced process
		side_effects_restart_call(tid, &tracee->thread.history);
	tracee->is_listening = listens;
	ptrace(listens ? PTRACE_LISTEN : PTRACE_CONT, tid, 0L, event ? 0L : take_signal(t, tracee));
}

bool tracees_serve(struct tracees *t)
{
	siginfo_t change;
	if (waitid(P_ALL, 0, &change, PEEK)) {
		if (errno == ECHILD)
			pause();
		return true;
	}
	if (change.si_code == CLD_TRAPPED) {
		take_stop(t, change.si_pid, change.si_status);
		return true;
	}
	forget(t, change.si_pid);
	const struct targets *targets = &plan_of(t)->targets;
	if (targets->scope == SCOPE_COMMAND && change.si_pid == targets->all.items[0].pid)
		return false;
	reap(change.si_pid);
	return true;
}

/** The SIGCONT that ends a stop by job control also discards a SIGSTOP that is pending. */
static void take_last_signal(struct tracees *t, int32_t tid)
{
	for (const struct tracee *tracee; (tracee = find(t, tid)) && !tracee->is_listening;) {
		// The kernel dequeues a signal and stops for it under one lock.
		struct task_stat task;
		bool is_pending = proc_status_has_signal(tid, "SigPnd", SIGSTOP) &&
				  proc_read_stat(tid, &task) && !strchr("ZX", task.state);
		siginfo_t change = { 0 };
		if (waitid(P_PID, tid, &change, PEEK | WNOHANG))
			return;
		if (change.si_code == CLD_TRAPPED)
			take_stop(t, tid, change.si_status);
		else if (is_pending)
			usleep(LAST_SIGNAL_WAIT_US);
		if (!is_pending)
			return;
	}
}

void tracees_deinit(struct tracees *t)
{
	AUTO_FREE id_list tids = { 0 };
	t->is_ending = true;
	vector_for_each(tracee, &t->all) {
		stop_sampling(t, tracee);
		vector_push(&tids, tracee->thread.tid);
	}
	vector_for_each(tid, &tids)
		take_last_signal(t, *tid);
	vector_deinit(&t->all);
	hash_map_deinit(&t->ids);
}
