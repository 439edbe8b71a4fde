/* The tables `waits` and `thread_times`, from the spells that a reading finds. */
#include "profile/tables/question_rows.h"

struct thread_time {
	uint64_t running, runnable, blocked, longest_runnable;
	uint64_t blocks, preemptions;
};

struct wait_rows {
	struct row_producer producer;
	struct row_table *waits, *thread_times;
	VECTOR(struct thread_time) by_thread;
};

static void take_spell(struct observer *observer, const struct spell *spell)
{
	struct wait_rows *rows = (struct wait_rows *)observer;
	struct thread_time *times = vector_at(&rows->by_thread, spell->thread_id);
	uint64_t duration = spell->end - spell->start;
	if (spell->kind == SPELL_RUNNING) {
		times->running += duration;
		return;
	}
	uint64_t runnable = spell->ready ? spell->end - spell->ready : 0;
	times->runnable += runnable;
	times->blocked += duration - runnable;
	times->longest_runnable = MAX(times->longest_runnable, runnable);
	times->blocks += spell->kind == SPELL_BLOCKED;
	times->preemptions += spell->kind == SPELL_PREEMPTED;
	if (spell->kind != SPELL_STARTING)
		ADD_ROW(rows->waits, value_int(spell->thread_id), value_int(spell->start),
			value_int(duration), value_int(spell->kind == SPELL_PREEMPTED),
			value_nonzero(spell->stack_id), value_int_if(spell->ready, runnable),
			value_int(spell->finished));
}

static void finish(struct row_producer *producer, UNUSED const struct profile *profile)
{
	struct wait_rows *rows = (struct wait_rows *)producer;
	vector_for_each(times, &rows->by_thread)
		if (times->running || times->runnable || times->blocked)
			ADD_ROW(rows->thread_times, value_int(times - rows->by_thread.items),
				value_int(times->running), value_int(times->runnable),
				value_int(times->blocked), value_int(times->blocks),
				value_int(times->preemptions), value_int(times->longest_runnable));
}

static void destroy(struct row_producer *producer)
{
	struct wait_rows *rows = (struct wait_rows *)producer;
	vector_deinit(&rows->by_thread);
	free(rows);
}

struct row_producer *wait_rows_create(struct row_sink *sink)
{
	struct row_table *waits = row_sink_open(sink, TABLE_WAITS);
	struct row_table *thread_times = row_sink_open(sink, TABLE_THREAD_TIMES);
	if (!waits && !thread_times)
		return NULL;
	struct wait_rows *rows = NEW(struct wait_rows);
	*rows = (struct wait_rows){
		{ .observer.spell = take_spell, .finish = finish, .destroy = destroy },
		waits,
		thread_times,
	};
	return &rows->producer;
}
