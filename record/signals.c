#include "record/signals.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/file.h"

struct error *signals_init(struct signals *signals)
{
	// With SIGPIPE and SIGXFSZ among them, a write that cannot be done just fails.
	static const int taken[] = { SIGINT,  SIGTERM, SIGHUP,	SIGQUIT, SIGUSR1,
				     SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ };
	sigset_t set;
	sigemptyset(&set);
	sigemptyset(&signals->stops);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&set, taken[i]);
	sigprocmask(SIG_BLOCK, &set, &signals->original_mask);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals->fd < 0 ? error_errno("cannot listen for signals") : NULL;
}

void signals_deinit(struct signals *signals)
{
	file_close_at(&signals->fd);
}

static bool was_left_ignored(int number)
{
	struct sigaction action;
	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

/**
 * What a terminal sends reaches the command too, except for a hangup, which may go to a session's
 * leader alone. `nohup`, or a shell for its background jobs, may have told us both to ignore it.
 * Yet a SIGINT that a process sends to such a job is meant, and SIGTERM does for the command.
 */
static bool should_stop(const struct signalfd_siginfo *info, const struct command *command)
{
	int number = info->ssi_signo;
	bool from_terminal = info->ssi_code == SI_KERNEL, ignored = was_left_ignored(number);
	if (ignored && (from_terminal || number == SIGHUP))
		return false;
	if (command->pid && (!from_terminal || number == SIGHUP))
		kill(command->pid, ignored ? SIGTERM : number);
	return true;
}

void signals_share_pending(const struct command *command)
{
	static const int stops[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t pending;
	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
		if (sigismember(&pending, stops[i]))
			kill(command->pid, stops[i]);
}

static void count_stop(struct signals *signals, const struct signalfd_siginfo *info)
{
	signals->last_stop_ns = clock_now_ns(CLOCK_MONOTONIC);
	if (!signals->stop_count++) {
		signals->first_stop_ns = signals->last_stop_ns;
		signals->interrupted_alone = signals->outlived_command &&
					     info->ssi_signo == SIGINT &&
					     info->ssi_code == SI_KERNEL;
	}
	sigaddset(&signals->stops, info->ssi_signo);
}

enum signal_request signals_next(struct signals *signals, const struct command *command)
{
	bool has_ended = command->name && command_has_ended(command);
	for (struct signalfd_siginfo info; read(signals->fd, &info, sizeof(info)) > 0;) {
		switch (info.ssi_signo) {
		case SIGUSR1:
			return REQUEST_PAUSE;
		case SIGUSR2:
			return REQUEST_RESUME;
		case SIGCHLD:
		case SIGPIPE:
		case SIGXFSZ:
			break;
		default:
			if (!should_stop(&info, command))
				break;
			count_stop(signals, &info);
			return REQUEST_STOP;
		}
	}
	signals->outlived_command = has_ended;
	return REQUEST_NOTHING;
}

int signals_fatal(const struct signals *signals, const struct command *command)
{
	if (signals->interrupted_alone)
		return SIGINT;
	return command->signal && sigismember(&signals->stops, command->signal) ? command->signal
										: 0;
}

void signals_die(int number)
{
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
	// The first process of a pid namespace is immune.
	_exit(128 + number);
}
