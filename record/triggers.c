#include "record/triggers.h"

#include <signal.h>
#include <string.h>

#include "base/comma_list.h"
#include "base/quantity.h"
#include "format/questions.h"

static const struct {
	const char *name, *event;
} kinds[] = {
	[TRIGGER_CALL] = { "call", CALLS_EVENT },
	[TRIGGER_SYSCALL] = { "syscall", SYSCALLS_EVENT },
	[TRIGGER_WAIT] = { "wait", OFF_CPU_EVENT },
	[TRIGGER_CRASH] = { "crash", CRASH_EVENT },
};

/** As in --calls, one colon ends the binary, and two belong to a C++ name. */
static void set_name(struct trigger *trigger, char *name)
{
	char *colon = strchr(name, ':');
	if (trigger->kind == TRIGGER_CALL && colon && colon[1] != ':') {
		*colon = 0;
		trigger->binary = mem_strdup(comma_list_trim(name));
		name = colon + 1;
	}
	trigger->name = *(name = comma_list_trim(name)) ? mem_strdup(name) : NULL;
}

struct error *triggers_parse(const char *text, void *field)
{
	AUTO_FREE char *copy = mem_strdup(text);
	char *limit = strrchr(copy, '>');
	if (limit)
		*limit++ = 0;
	char *name = strchr(copy, ':');
	if (name)
		*name++ = 0;
	size_t kind;
	TRY(CLI_CHOOSE(comma_list_trim(copy), kinds, &kind));
	if (kind == TRIGGER_CRASH && (name || limit))
		return error_new(ERR_USAGE, "a crash has no name and no duration");
	if (kind != TRIGGER_CRASH && !limit)
		return error_hint(error_new(ERR_USAGE, "'%s' has no duration", text),
				  "write '%s>50ms', in quotes, or the shell takes > for itself",
				  text);
	struct trigger *trigger =
		vector_push((trigger_list *)field, (struct trigger){ text, kind });
	if (name)
		set_name(trigger, name);
	return limit ? quantity_parse(limit, QUANTITY_DURATION, 0, &trigger->threshold_ns) : NULL;
}

bool signal_is_crash(int number)
{
	return number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGILL ||
	       number == SIGFPE || number == SIGSYS || number == SIGTRAP;
}

void triggers_deinit(trigger_list *triggers)
{
	vector_for_each(trigger, triggers) {
		free(trigger->binary);
		free(trigger->name);
	}
	vector_deinit(triggers);
}

const char *trigger_event(const struct trigger *trigger)
{
	return kinds[trigger->kind].event;
}

uint64_t triggers_longest_ns(const trigger_list *triggers)
{
	uint64_t longest_ns = 0;
	vector_for_each(trigger, triggers)
		longest_ns = MAX(longest_ns, trigger->threshold_ns);
	return longest_ns;
}

const struct trigger *triggers_find(const trigger_list *triggers, enum trigger_kind kind)
{
	vector_for_each(trigger, triggers)
		if (trigger->kind == kind)
			return trigger;
	return NULL;
}
