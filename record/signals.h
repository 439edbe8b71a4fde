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
};

/** The signals stay blocked for the rest of the process. */
MUST_CHECK struct error *signals_init(struct signals *signals);
void signals_deinit(struct signals *signals);

/** Takes the next request. A signal to stop that the command did not get is passed on to it. */
enum signal_request signals_next(struct signals *signals, const struct command *command);
