/**
 * @file
 * The signals that steer a recording, as requests read from a descriptor.
 *
 * They are blocked and never handled or ignored, so the mask is all that a command must get back.
 */
#pragma once

#include "record/command.h"

enum signal_request {
	REQUEST_NOTHING, // no more are waiting
	REQUEST_STOP,
	REQUEST_PAUSE,
	REQUEST_RESUME,
};

struct signals {
	int fd; // also readable when a child has ended
	sigset_t original_mask;
	sigset_t stops; // those that have asked us to stop
	unsigned stop_count;
	uint64_t first_stop_ns, last_stop_ns; // on CLOCK_MONOTONIC
	bool outlived_command;	// no signal that is still to be read can have reached it
	bool interrupted_alone; // by the terminal's Ctrl-C, after the command had ended
};

/** The signals stay blocked for the rest of the process. */
MUST_CHECK struct error *signals_init(struct signals *signals);
void signals_deinit(struct signals *signals);

/** Gives a command that was just forked the signals to stop that came before it existed. */
void signals_share_pending(const struct command *command);

/** Takes the next request. A signal to stop that the command did not get is passed on to it. */
enum signal_request signals_next(struct signals *signals, const struct command *command);

/**
 * The signal that xrec is to end by, or 0. A shell leaves its loop or script at Ctrl-C only if
 * what it was running died of that, and takes any exit status to mean that it was handled.
 */
int signals_fatal(const struct signals *signals, const struct command *command);

/** Ends the process by the signal, without a core dump. */
_Noreturn void signals_die(int number);
