#include "record/command.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_when_released(int socket, char **words, const sigset_t *mask,
					bool spare_stdout)
{
	char go;
	if (TEMP_FAILURE_RETRY(read(socket, &go, 1)) != 1)
		_exit(EXIT_OWN_FAILURE);
	if (spare_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(words[0], words);
	int reason = errno;
	send(socket, &reason, sizeof(reason), MSG_NOSIGNAL);
	_exit(reason == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

struct error *command_prepare(struct command *command, char **words, const sigset_t *mask,
			      bool spare_stdout)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot start %s", words[0]);
	pid_t pid = fork();
	if (!pid) {
		close(ends[0]);
		run_when_released(ends[1], words, mask, spare_stdout);
	}
	struct error *err = pid < 0 ? error_errno("cannot start %s", words[0]) : NULL;
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	// If our parent left it ignored, the command's status would be thrown away.
	signal(SIGCHLD, SIG_DFL);
	*command = (struct command){ .name = words[0], .pid = pid, .socket = ends[0] };
	return NULL;
}

static void collect(struct command *command, int flags)
{
	int status;
	if (TEMP_FAILURE_RETRY(wait4(command->pid, &status, flags, &command->usage)) !=
	    command->pid)
		return;
	command->pid = 0;
	command->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	command->status = command->signal ? 128 + command->signal : WEXITSTATUS(status);
}

struct error *command_release(struct command *command)
{
	// A successful exec closes the other end, and a failed one sends its errno.
	int reason = 0;
	if (send(command->socket, "", 1, MSG_NOSIGNAL) == 1)
		TEMP_FAILURE_RETRY(recv(command->socket, &reason, sizeof(reason), MSG_WAITALL));
	close(command->socket);
	command->released = true;
	if (!reason)
		return NULL;
	collect(command, 0);
	errno = reason;
	return error_errno("cannot run %s", command->name);
}

bool command_has_ended(const struct command *command)
{
	siginfo_t info = { 0 };
	// The stops of a command that another of our threads traces are reported unasked.
	return !command->pid || (!waitid(P_PID, command->pid, &info, WEXITED | WNOHANG | WNOWAIT) &&
				 info.si_pid && info.si_code != CLD_TRAPPED);
}

bool command_runs(struct command *command)
{
	if (command->pid)
		collect(command, WNOHANG);
	return command->pid;
}

void command_deinit(struct command *command)
{
	if (!command->pid || command->released)
		return;
	close(command->socket);
	collect(command, 0);
}
