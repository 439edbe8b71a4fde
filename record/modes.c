#include "record/modes.h"

#include "record/modes/questions.h"
#include "record/sampler.h"
#include "record/unused_options.h"

static const struct mode *const table[] = {
	&stat_mode, &off_cpu_mode, &syscalls_mode, &calls_mode, &crashes_mode, NULL,
};

#define for_each_wanted(instance, modes)         \
	vector_for_each(instance, &(modes)->all) \
		if (instance->mode->wanted(instance->state))

void modes_init(struct modes *modes)
{
	*modes = (struct modes){ 0 };
	for (const struct mode *const *mode = table; *mode; mode++)
		vector_push(&modes->all,
			    (struct mode_instance){ *mode, mem_zalloc(1, (*mode)->state_size) });
}

void modes_deinit(struct modes *modes)
{
	vector_for_each(instance, &modes->all) {
		if (instance->mode->deinit)
			instance->mode->deinit(instance->state);
		free(instance->state);
	}
	vector_deinit(&modes->all);
}

static struct error *turn_on_for_triggers(struct modes *modes, const struct record_options *options)
{
	static const struct mode *const needed[] = {
		[TRIGGER_CALL] = &calls_mode,
		[TRIGGER_SYSCALL] = &syscalls_mode,
		[TRIGGER_WAIT] = &off_cpu_mode,
		[TRIGGER_CRASH] = &crashes_mode,
	};
	vector_for_each(trigger, &options->rotation.triggers)
		vector_for_each(instance, &modes->all)
			if (instance->mode == needed[trigger->kind])
				TRY(instance->mode->turn_on(instance->state, options, trigger));
	return NULL;
}

struct error *modes_plan(struct modes *modes, struct record_options *options, struct plan *plan)
{
	TRY(plan_init(plan, options));
	TRY(turn_on_for_triggers(modes, options));
	enum event_role role = ROLE_SAMPLED;
	// Samples are what explains a span that set a trigger off.
	bool replaced = false,
	     asked = record_options_ask_for_sampling(options) || options->rotation.triggers.count;
	for_each_wanted(instance, modes) {
		const struct mode *mode = instance->mode;
		replaced |= mode->sampling == SAMPLING_REPLACED;
		asked |= mode->sampling == SAMPLING_KEPT;
		if (mode->only_counts && mode->only_counts(options))
			role = ROLE_COUNTED;
		else if (mode->only_counts)
			asked = true;
	}
	bool samples_own = options->events.all.count && role == ROLE_SAMPLED;
	plan->wants_default_event = !samples_own && (asked || !replaced);
	TRY(plan_add_specs(plan, 0, role));
	for_each_wanted(instance, modes)
		if (instance->mode->plan)
			TRY(instance->mode->plan(instance->state, plan));
	TRY(plan_finish(plan));
	TRY(sampler_choose(plan));
	unused_options_note(plan);
	return NULL;
}

struct error *modes_opened(struct modes *modes, struct recording *recording)
{
	for_each_wanted(instance, modes)
		if (instance->mode->opened)
			TRY(instance->mode->opened(instance->state, recording));
	return NULL;
}

uint64_t modes_tick(struct modes *modes, struct recording *recording, uint64_t now_ns)
{
	uint64_t next_ns = UINT64_MAX;
	for_each_wanted(instance, modes) {
		if (!instance->mode->tick)
			continue;
		if (now_ns >= instance->next_tick_ns) {
			uint64_t wait_ns = instance->mode->tick(instance->state, recording);
			// Ticks keep to their beat, unless a whole one was missed.
			bool on_time =
				instance->next_tick_ns && now_ns - instance->next_tick_ns < wait_ns;
			uint64_t from_ns = on_time ? instance->next_tick_ns : now_ns;
			instance->next_tick_ns = from_ns + MIN(wait_ns, UINT64_MAX - from_ns);
		}
		next_ns = MIN(next_ns, instance->next_tick_ns);
	}
	return next_ns;
}

void modes_switched(struct modes *modes, struct recording *recording, bool on)
{
	if (!on)
		record_build_pause(&recording->builder);
	for_each_wanted(instance, modes) {
		__auto_type hook = on ? instance->mode->resumed : instance->mode->paused;
		if (hook)
			hook(instance->state, recording);
	}
}

void modes_stopped(struct modes *modes, struct recording *recording)
{
	record_build_pause(&recording->builder);
	for_each_wanted(instance, modes)
		if (instance->mode->stopped)
			instance->mode->stopped(instance->state, recording);
}

const char *modes_report(const struct modes *modes)
{
	for_each_wanted(instance, modes)
		if (instance->mode->report)
			return instance->mode->report;
	return "top";
}
