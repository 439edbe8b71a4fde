/**
 * @file
 * The conditions of --when, as they are spelled: `crash`, or KIND[:NAME]>DURATION.
 */
#pragma once

#include "base/cli.h"

enum trigger_kind {
	TRIGGER_CALL,
	TRIGGER_SYSCALL,
	TRIGGER_WAIT,
	TRIGGER_CRASH,
};

/** The event whose samples are the signals that end a process with a core dump. */
#define CRASH_EVENT "crash"

bool signal_is_crash(int number);

struct trigger {
	const char *text; // as it was given
	enum trigger_kind kind;
	char *binary; // of a call, if it was named; or NULL
	char *name; // a glob: the function, the system call, or any function under a wait; or NULL
	uint64_t threshold_ns; // 0 for a crash
};

typedef VECTOR(struct trigger) trigger_list;

/** Adds to a trigger_list. */
cli_parser triggers_parse;
void triggers_deinit(trigger_list *triggers);

/** The event whose samples it judges. */
const char *trigger_event(const struct trigger *trigger);

uint64_t triggers_longest_ns(const trigger_list *triggers);

/** The first of that kind, or NULL. */
const struct trigger *triggers_find(const trigger_list *triggers, enum trigger_kind kind);
