#include "record/trigger_search.h"

#include <fnmatch.h>

#include "base/queue.h"
#include "profile/select/reading.h"

struct candidate {
	const struct trigger *trigger;
	struct sample sample; // without what it points to
};

struct search {
	struct observer observer;
	const trigger_list *triggers;
	const struct profile *profile;
	uint64_t since;
	VECTOR(struct candidate) candidates;
};

static void take_sample(struct observer *observer, const struct sample *sample)
{
	struct search *s = (struct search *)observer;
	vector_for_each(trigger, s->triggers) {
		uint64_t fires_at = sample->start + trigger->threshold_ns;
		if (fires_at >= s->since && fires_at <= sample->time &&
		    !strcmp(s->profile->events.items[sample->event_id].name,
			    trigger_event(trigger)))
			vector_push(&s->candidates, (struct candidate){ trigger, *sample });
	}
}

/** The name of the first frame that the trigger accepts, or NULL. Of a call only its own counts. */
static const char *find_name(const struct profile *profile, const struct candidate *c)
{
	for (uint32_t id = c->sample.stack_id; id; id = profile->stacks.items[id].parent_id) {
		const struct frame_row *frame =
			&profile->frames.items[profile->stacks.items[id].frame_id];
		const char *name = profile->symbols.items[frame->symbol_id].name;
		if (name &&
		    (c->trigger->name ? !fnmatch(c->trigger->name, name, 0) : !frame->in_kernel))
			return name;
		if (c->trigger->kind <= TRIGGER_SYSCALL)
			break;
	}
	return NULL;
}

static char *describe(const struct profile *profile, const struct candidate *c)
{
	const struct sample *sample = &c->sample;
	struct buffer text = { 0 };
	buffer_printf(&text, "%s: %s", c->trigger->text, find_name(profile, c) ?: "it");
	if (c->trigger->kind != TRIGGER_CRASH)
		buffer_printf(&text, " took at least %.1f ms",
			      (double)(sample->time - sample->start) / NS_PER_MS);
	buffer_printf(&text, " in thread %d (%s)",
		      profile->tasks.threads.items[sample->thread_id].tid,
		      profile->tasks.comms.items[sample->comm_id].comm ?: "");
	return buffer_take_text(&text);
}

struct trigger_hit trigger_search(const trigger_list *triggers, struct trace *trace, uint64_t since)
{
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	struct search s = { { .sample = take_sample }, triggers, &profile, since };
	struct reading_config config = {
		&(struct profile_options){ .no_inline = true },
		NAME_AT_END,
		{ &(struct observer *){ &s.observer }, 1 },
		.busy_threads = thread_cpu_count(), // so it starts no reader of its own
		.without_lines = true
	};
	profile_read_trace(&profile, trace, &config);

	const struct candidate *longest = NULL;
	vector_for_each(c, &s.candidates)
		if ((!longest || c->sample.time - c->sample.start >
					 longest->sample.time - longest->sample.start) &&
		    (!c->trigger->name || find_name(&profile, c)))
			longest = c;
	struct trigger_hit hit = { 0 };
	if (longest)
		hit = (struct trigger_hit){ longest->sample.start, longest->sample.time,
					    describe(&profile, longest) };
	vector_deinit(&s.candidates);
	return hit;
}
