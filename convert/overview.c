#include "convert/overview.h"

#include "base/text.h"
#include "convert/private_paths.h"

const char *shown_command(const struct conversion *c, const struct trace_row *trace)
{
	return c->options->with_command ? trace->command : NULL;
}

const char *thread_title(const struct profile *profile, uint32_t thread_id)
{
	return profile->tasks.threads.items[thread_id].name ?: "[unknown]";
}

const char *thread_process_title(const struct profile *profile, uint32_t thread_id)
{
	const struct task_history *tasks = &profile->tasks;
	return tasks->processes.items[tasks->threads.items[thread_id].process_id].name
		       ?: thread_title(profile, thread_id);
}

/* Processes count by name, so that a build is called after its compiler. */
static const char *busiest_process(const struct profile *profile)
{
	CLEANUP(string_pool_deinit) struct string_pool names = { 0 };
	AUTO_VECTOR(uint64_t) samples = { 0 };
	const char *busiest = "profile";
	uint64_t most = 0;
	for (uint32_t id = 1; id < profile->tasks.threads.count; id++) {
		const struct thread_row *thread = &profile->tasks.threads.items[id];
		if (!thread->tid) // the idle task
			continue;
		const char *name = thread_process_title(profile, id);
		uint64_t *sum = vector_at(&samples, string_pool_add(&names, name));
		*sum += thread->samples;
		if (*sum > most) {
			most = *sum;
			busiest = name;
		}
	}
	return busiest;
}

/* Namesakes within one trace count the same thing twice, so the nth pairs with another's nth. */
static void merge_events(struct overview *overview, const struct profile *profile)
{
	AUTO_HASH_MAP seen_in_trace = { 0 };
	AUTO_HASH_MAP numbers = { 0 };
	overview->event_index = NEW_ARRAY(uint32_t, profile->events.count);
	for (uint32_t id = 1; id < profile->events.count; id++) {
		const struct event_row *event = &profile->events.items[id];
		if (!event->samples)
			continue;
		uint32_t nth =
			++*hash_map_slot(&seen_in_trace, (uintptr_t)event->name, event->trace_id);
		uint32_t *number = hash_map_slot(&numbers, (uintptr_t)event->label, nth);
		if (!*number) {
			vector_push(&overview->events, event);
			*number = overview->events.count;
		}
		overview->event_index[id] = *number - 1;
	}
}

static void list_caveats(struct overview *overview, const struct profile *profile)
{
	CLEANUP(private_paths_deinit) struct private_paths paths = { 0 };
	private_paths_add_profile(&paths, profile);
	caveats_list(&overview->caveats, profile);
	vector_for_each(caveat, &overview->caveats) {
		AUTO_FREE char *whole = *caveat;
		*caveat = private_paths_shorten(&paths, whole);
	}
}

void overview_init(struct overview *overview, const struct conversion *c)
{
	*overview = (struct overview){ .title = busiest_process(&c->profile) };
	merge_events(overview, &c->profile);
	list_caveats(overview, &c->profile);
}

void overview_deinit(struct overview *overview)
{
	caveats_deinit(&overview->caveats);
	vector_deinit(&overview->events);
	free(overview->event_index);
}
