#include "record/target_filter.h"

#include "format/questions.h"
#include "format/tracepoints.h"
#include "record/cgroup_members.h"

enum {
	// In a sample, after the header, the identifier and the ip.
	SAMPLE_PID_AT = RECORD_HEADER_SIZE + 16,
	// In a FORK or an EXIT.
	PARENT_PID_AT = RECORD_HEADER_SIZE + 4,
	PARENT_TID_AT = RECORD_HEADER_SIZE + 12,
	// In the raw data of every tracepoint.
	COMMON_PID_AT = 4,
};

enum thread_state {
	NOT_A_TARGET,
	RUNNABLE,
	SWITCHED_OUT,
};

struct target_filter {
	struct archive *archive;
	struct cgroup_members *members; // or NULL
	const struct event *wakeups;	// or NULL
	struct tracepoints formats;
	const struct tracepoint_field *woken_tid; // or NULL
	struct hash_map states;			  // by tid; only targets have switch records
	struct buffer edited;
};

static void find_woken_tid(struct target_filter *f, const struct trace_info *info)
{
	error_destroy(tracepoints_parse(&f->formats, info->tracing_data));
	const struct tracepoint *format = tracepoints_find(&f->formats, f->wakeups);
	f->woken_tid = format ? tracepoint_find_field(format, "pid") : NULL;
}

struct target_filter *target_filter_create(const struct plan *plan,
					   const struct archive_config *config,
					   struct archive *archive)
{
	const struct event *wakeups = trace_info_named_event(config->info, PROPERTY_WAKEUPS);
	if (!plan->options->cgroups && (!wakeups || plan->targets.scope == SCOPE_CPUS))
		return NULL;
	struct target_filter *f = NEW(struct target_filter);
	*f = (struct target_filter){ archive, .wakeups = wakeups };
	if (wakeups)
		find_woken_tid(f, config->info);
	if (plan->options->cgroups)
		f->members = cgroup_members_create(plan, config, archive);
	return f;
}

void target_filter_destroy(struct target_filter *f)
{
	if (!f)
		return;
	cgroup_members_destroy(f->members);
	tracepoints_deinit(&f->formats);
	hash_map_deinit(&f->states);
	buffer_deinit(&f->edited);
	free(f);
}

static enum thread_state state_of(const struct target_filter *f, int32_t tid)
{
	return hash_map_get(&f->states, (uint32_t)tid, 0);
}

/** Sets `count` ids from an offset on to NO_ID, in a copy of the record's bytes. */
static void blank_ids(struct target_filter *f, struct record *record, size_t at, size_t count)
{
	if (record->bytes != f->edited.data) {
		f->edited.size = 0;
		buffer_add(&f->edited, record->bytes, record->size);
		record->bytes = f->edited.data;
	}
	memset(f->edited.data + at, 0xff, count * sizeof(int32_t));
}

static bool take_wakeup(struct target_filter *f, struct record *record)
{
	struct sample_fields fields;
	int64_t woken;
	if (!f->woken_tid || !sample_decode(record, &fields) ||
	    !tracepoint_field_integer(f->woken_tid, fields.extras.raw, 0, &woken) ||
	    state_of(f, woken) != SWITCHED_OUT)
		return false;
	hash_map_set(&f->states, (uint32_t)woken, 0, RUNNABLE);
	if (state_of(f, fields.tid) == NOT_A_TARGET) {
		blank_ids(f, record, fields.extras.raw.data - record->bytes + COMMON_PID_AT, 1);
		blank_ids(f, record, SAMPLE_PID_AT, 2);
	}
	return true;
}

static void follow_threads(struct target_filter *f, const struct record *record)
{
	struct task_record task;
	if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) {
		int32_t tid = record_sample_id(record).tid;
		if (tid > 0)
			hash_map_set(&f->states, tid, 0,
				     record->misc & PERF_RECORD_MISC_SWITCH_OUT ? SWITCHED_OUT
										: RUNNABLE);
	} else if ((record->type == RECORD_FORK || record->type == RECORD_EXIT) &&
		   record_decode_task(record, &task)) {
		hash_map_remove(&f->states, (uint32_t)task.tid, 0);
	}
}

static bool is_stranger(const struct target_filter *f, int32_t pid)
{
	return pid > 0 && !cgroup_members_contain(f->members, pid);
}

static void blank_strangers(struct target_filter *f, struct record *record)
{
	if (record->type == RECORD_SWITCH_CPU_WIDE &&
	    is_stranger(f, load_u32(record->bytes + RECORD_HEADER_SIZE, HOST_BIG_ENDIAN)))
		blank_ids(f, record, RECORD_HEADER_SIZE, 2);
	struct task_record task;
	if ((record->type == RECORD_FORK || record->type == RECORD_EXIT) &&
	    record_decode_task(record, &task) && is_stranger(f, task.parent_pid)) {
		blank_ids(f, record, PARENT_PID_AT, 1);
		blank_ids(f, record, PARENT_TID_AT, 1);
	}
	// A loss or a new BPF program, for example, is stamped with whichever task was running.
	if (record->event && is_stranger(f, record_sample_id(record).pid))
		blank_ids(f, record, record->size - record->event->trailer_size, 2);
}

/** Returns whether the record is to be stored. It may be changed. */
static bool take(struct target_filter *f, struct record *record)
{
	bool is_sample = record->type == RECORD_SAMPLE;
	if (is_sample && f->wakeups && record->event == f->wakeups)
		return take_wakeup(f, record);
	if (!is_sample && f->wakeups)
		follow_threads(f, record);
	if (!f->members)
		return true;
	if (!cgroup_members_take(f->members, record))
		return false;
	if (!is_sample)
		blank_strangers(f, record);
	return true;
}

void target_filter_add(struct target_filter *f, const struct record *record)
{
	struct record kept = *record;
	if (take(f, &kept))
		archive_add(f->archive, &kept);
}

void target_filter_sweep(struct target_filter *f, uint64_t time)
{
	if (!f || !f->members)
		return;
	cgroup_members_sweep(f->members, time);
	cgroup_members_prune(f->members, &f->states);
}
