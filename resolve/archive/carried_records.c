#include "resolve/archive/carried_records.h"

#include "format/questions.h"

/* In the order in which they are given. */
enum slot {
	KERNEL_MAP,
	KERNEL_SYMBOL,
	CGROUP_NAME,
	COUNTER_TOTAL,
	WAIT_STACK,
	LAST_SWITCH,
	SLOTS,
};

struct carried {
	uint64_t key; // an address, a cgroup, a counter or a tid
	struct record record;
	struct buffer bytes; // the record's, and then its chain's
};

struct carried_records {
	const struct event *wait_stacks; // or NULL
	bool has_counters;
	struct hash_map ids; // by key and slot
	VECTOR(struct carried) all[SLOTS];
};

struct carried_records *carried_records_create(const struct trace_info *info,
					       const struct event_list *events)
{
	struct carried_records *c = NEW(struct carried_records);
	const struct event *given = trace_info_named_event(info, PROPERTY_OFF_CPU);
	c->wait_stacks = given ? events->all.items[given->index] : NULL;
	c->has_counters = trace_info_property(info, PROPERTY_COUNTERS);
	return c;
}

static void forget(struct carried_records *c, enum slot slot, uint64_t key)
{
	uint32_t id = hash_map_get(&c->ids, key, slot);
	if (!id)
		return;
	struct carried *gone = &c->all[slot].items[id - 1];
	buffer_deinit(&gone->bytes);
	*gone = c->all[slot].items[--c->all[slot].count];
	hash_map_set(&c->ids, gone->key, slot, id);
	hash_map_remove(&c->ids, key, slot);
}

static void forget_from(struct carried_records *c, enum slot first)
{
	for (enum slot slot = first; slot < SLOTS; slot++)
		while (c->all[slot].count)
			forget(c, slot, vector_last(&c->all[slot])->key);
}

void carried_records_destroy(struct carried_records *c)
{
	if (!c)
		return;
	forget_from(c, 0);
	for (enum slot slot = 0; slot < SLOTS; slot++)
		vector_deinit(&c->all[slot]);
	hash_map_deinit(&c->ids);
	free(c);
}

static void keep(struct carried_records *c, enum slot slot, uint64_t key,
		 const struct record *record)
{
	uint32_t *id = hash_map_slot(&c->ids, key, slot);
	if (!*id) {
		vector_push(&c->all[slot], (struct carried){ key });
		*id = c->all[slot].count;
	}
	struct carried *kept = &c->all[slot].items[*id - 1];
	kept->record = *record;
	kept->bytes.size = 0;
	buffer_add(&kept->bytes, record->bytes, record->size);
	buffer_add_span(&kept->bytes, record->chain);
}

static void take_switch(struct carried_records *c, const struct record *record)
{
	int32_t tid = record_sample_id(record).tid;
	if (tid > 0)
		keep(c, LAST_SWITCH, tid, record);
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		forget(c, WAIT_STACK, tid);
}

void carried_records_take(struct carried_records *c, const struct decoded_record *d)
{
	const struct record *record = &d->record;
	struct mmap_record mmap;
	struct ksymbol_record ksymbol;
	struct cgroup_record cgroup;
	struct task_record task;
	if (record->type == RECORD_SAMPLE) {
		if (d->is_whole_sample && record->event == c->wait_stacks && d->fields.tid > 0)
			keep(c, WAIT_STACK, d->fields.tid, record);
	} else if (record->type == RECORD_LOST || record->type == RECORD_GAP ||
		   record_is_pause(record)) {
		forget_from(c, WAIT_STACK);
	} else if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) {
		take_switch(c, record);
	} else if ((record->type == RECORD_EXIT || record->type == RECORD_FORK) &&
		   record_decode_task(record, &task)) {
		forget(c, WAIT_STACK, task.tid);
		forget(c, LAST_SWITCH, task.tid);
	} else if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
		   record_cpumode(record) == PERF_RECORD_MISC_KERNEL &&
		   record_decode_mmap(record, &mmap)) {
		keep(c, KERNEL_MAP, mmap.start, record);
	} else if (record->type == RECORD_KSYMBOL && record_decode_ksymbol(record, &ksymbol)) {
		if (ksymbol.unregister)
			forget(c, KERNEL_SYMBOL, ksymbol.start);
		else
			keep(c, KERNEL_SYMBOL, ksymbol.start, record);
	} else if (record->type == RECORD_CGROUP && record_decode_cgroup(record, &cgroup)) {
		keep(c, CGROUP_NAME, cgroup.id, record);
	} else if (record->type == RECORD_READ && c->has_counters) {
		keep(c, COUNTER_TOTAL, record_sample_id(record).id, record);
	}
}

void carried_records_forget_ended(struct carried_records *c, struct tasks *tasks)
{
	for (enum slot slot = WAIT_STACK; slot < SLOTS; slot++)
		for (size_t i = c->all[slot].count; i--;) {
			uint64_t tid = c->all[slot].items[i].key;
			const struct thread *thread = tasks_find_thread(tasks, tid);
			if (!thread || thread->exited)
				forget(c, slot, tid);
		}
}

void carried_records_visit(struct carried_records *c, uint64_t time,
			   void (*visit)(void *context, const struct record *record), void *context)
{
	for (enum slot slot = 0; slot < SLOTS; slot++)
		vector_for_each(kept, &c->all[slot]) {
			struct record record = kept->record;
			record.bytes = kept->bytes.data;
			record.chain.data = record.chain.size ? record.bytes + record.size : NULL;
			if (slot != COUNTER_TOTAL)
				record.time = slot >= WAIT_STACK ? time : NO_TIME;
			size_t at = record.type == RECORD_SAMPLE
					    ? record.event->sample_time_at
					    : record.size - record.event->trailer_time_at;
			store_u64(kept->bytes.data + at, record.time, record.big_endian);
			visit(context, &record);
		}
}
