#include "record/signals.h"

#include <sys/signalfd.h>

#include "base/file.h"

struct error *signals_init(struct signals *signals)
{
	// With SIGPIPE and SIGXFSZ among them, a write that cannot be done just fails.
	static const int taken[] = { SIGINT,  SIGTERM, SIGHUP,	SIGQUIT, SIGUSR1,
				     SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ };
	sigset_t set;
	sigemptyset(&set);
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

enum signal_request signals_next(struct signals *signals, const struct command *command)
{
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
			if (should_stop(&info, command))
				return REQUEST_STOP;
		}
	}
	return REQUEST_NOTHING;
}
