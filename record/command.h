/**
 * @file
 * The command that xrec runs. Its process waits before exec until its events are open.
 */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

/** Exit statuses, as `env` and `timeout` use them. */
enum {
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_RUN,
	EXIT_NOT_FOUND,
};

/** A zeroed one stands for no command. */
struct command {
	const char *name;
	pid_t pid;  // 0 once it has ended
	int socket; // to the waiting process
	bool released;
	int status;	     // as a shell reports it
	int signal;	     // that ended it, or 0
	struct rusage usage; // once it has ended: with that of the children that it waited for
};

/**
 * Forks. The command will have the signal mask given, and all else as we have it now. With
 * `spare_stdout`, what it prints goes to standard error.
 */
MUST_CHECK struct error *command_prepare(struct command *command, char **words,
					 const sigset_t *mask, bool spare_stdout);

/** Lets it exec. If that fails, `status` says how. */
MUST_CHECK struct error *command_release(struct command *command);

/** Whether it has ended. It stays a zombie, whose CPU clock can still be read. */
bool command_has_ended(const struct command *command);

/** Collects its status if it has ended, and returns whether it still runs. */
bool command_runs(struct command *command);

/** Ends a process that was never released. */
void command_deinit(struct command *command);
