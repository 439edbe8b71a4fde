#include "record/fallbacks.h"

#include <errno.h>

/** Bits of an attr that came with some release of the kernel. */
struct feature {
	const char *name;
	const char *since;
	uint64_t flags, sample_type, read_format, branch_sample_type;
	uint64_t given_sample_type; // the feature is the other bits together with these
};

static const struct feature features[] = {
	{ "following new threads in events with :S", "6.12", .flags = ATTR_INHERIT,
	  .given_sample_type = PERF_SAMPLE_READ },
	{ "the count of losses at the very end", "6.0", .read_format = FORMAT_LOST },
	{ "build ids in mappings", "5.12", .flags = ATTR_BUILD_ID },
	{ "the names of cgroups", "5.7", .flags = ATTR_CGROUP },
	{ "the cgroups of samples", "5.7", .sample_type = PERF_SAMPLE_CGROUP },
	{ "the names of new BPF programs", "5.1", .flags = ATTR_KSYMBOL },
	{ "namespaces", "4.12", .flags = ATTR_NAMESPACES },
	{ "the faster reading of branches", "4.5",
	  .branch_sample_type = PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS,
	  .given_sample_type = PERF_SAMPLE_BRANCH_STACK },
	{ "context switches", "4.3", .flags = ATTR_CONTEXT_SWITCH },
};

static bool uses(const struct attr *attr, const struct feature *feature)
{
	return (attr->flags & feature->flags || attr->sample_type & feature->sample_type ||
		attr->read_format & feature->read_format ||
		attr->branch_sample_type & feature->branch_sample_type) &&
	       (attr->sample_type & feature->given_sample_type) == feature->given_sample_type;
}

/** Tries the feature alone, so that an event which is wrong in itself costs us nothing. */
static bool kernel_lacks(const struct feature *feature)
{
	struct attr trial = perf_event_dummy();
	trial.flags |= ATTR_DISABLED | feature->flags;
	trial.sample_type = PERF_SAMPLE_TID | feature->sample_type | feature->given_sample_type;
	trial.read_format = feature->read_format;
	trial.branch_sample_type = feature->branch_sample_type;
	return !perf_event_opens(&trial, -1) && errno == EINVAL;
}

static bool drop_missing_feature(struct plan *plan, const struct attr *refused)
{
	for (const struct feature *f = features; f < features + ARRAY_SIZE(features); f++) {
		if (!uses(refused, f) || !kernel_lacks(f))
			continue;
		cli_note("doing without %s, which needs Linux %s", f->name, f->since);
		vector_for_each(event, &plan->events)
			if (uses(&event->attr, f)) {
				event->attr.flags &= ~f->flags;
				event->attr.sample_type &= ~f->sample_type;
				event->attr.read_format &= ~f->read_format;
				event->attr.branch_sample_type &= ~f->branch_sample_type;
			}
		return true;
	}
	return false;
}

static bool lower_precision(struct planned_event *event)
{
	if (!event->spec.max_precise || !(event->attr.flags & ATTR_PRECISE_MASK))
		return false;
	event->attr.flags -= BIT(ATTR_PRECISE_SHIFT);
	return true;
}

static bool exclude_kernel(struct planned_event *event)
{
	if (event->spec.levels_given || event->attr.flags & ATTR_EXCLUDE_KERNEL)
		return false;
	event->attr.flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	return true;
}

/** A member is started through its leader, so one that loses its leader must start as that did. */
static void start_like(struct planned_event *event, const struct planned_event *leader)
{
	event->attr.flags |= leader->attr.flags & (ATTR_DISABLED | ATTR_ENABLE_ON_EXEC);
}

static bool leave_weak_group(struct plan *plan, struct planned_event *event)
{
	if (!plan_is_member(plan, event))
		return false;
	const struct planned_event *leader = &plan->events.items[event->spec.leader];
	if (!(event->spec.weak_group || leader->spec.weak_group) || leader->spec.sample_read)
		return false;
	cli_note("%s does not fit in its group, and is opened alone", event->spec.name);
	start_like(event, leader);
	event->spec.leader = -1;
	return true;
}

static bool adapt(struct plan *plan, struct planned_event *event, const struct attr *refused,
		  int cpu, int reason)
{
	if (perf_event_suit_pmu(&event->attr, cpu, reason))
		return true;
	switch (reason) {
	case EACCES:
	case EPERM:
		return exclude_kernel(event);
	case EINVAL:
		return drop_missing_feature(plan, refused) || lower_precision(event) ||
		       leave_weak_group(plan, event);
	case ENOENT: // AMD's core PMU leaves precise events to IBS, which knows few of them
	case ENODEV:
	case ENXIO:
	case EOPNOTSUPP:
		return lower_precision(event);
	default:
		return false;
	}
}

static bool exists_on_its_cpus(const struct planned_event *event)
{
	return event->cpus.count && perf_event_exists(&event->attr, event->cpus.items[0]);
}

static bool only_other_kinds_have(const struct plan *plan, const struct planned_event *event)
{
	if (!event->spec.origin || exists_on_its_cpus(event))
		return false;
	vector_for_each(other, &plan->events)
		if (other->spec.origin == event->spec.origin && exists_on_its_cpus(other))
			return true;
	return false;
}

/** The first member takes over from a leader, unless it relied on the leader's samples. */
static void leave_out(struct plan *plan, struct planned_event *event)
{
	int index = event - plan->events.items, heir = -1;
	bool takes_group = event->spec.leader == index && event->spec.sample_read;
	cli_note("leaving out %s%s, as that kind of core lacks the event", event->spec.name,
		 takes_group ? " and its group" : "");
	event->cpus.count = 0;
	event->spec.leader = -1;
	vector_for_each(member, &plan->events) {
		if (member->spec.leader != index)
			continue;
		if (takes_group) {
			member->cpus.count = 0;
		} else if (heir < 0) {
			heir = member - plan->events.items;
			start_like(member, event);
		}
		member->spec.leader = heir;
	}
}

static bool happens_only_in_kernel(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static void note_user_only(struct fallbacks *fallbacks, const struct planned_event *event)
{
	if (!fallbacks->user_only)
		cli_note("recording user space only; the kernel needs root, or "
			 "kernel.perf_event_paranoid at 1");
	fallbacks->user_only = true;
	// An event that carries switch records still gives those.
	if (happens_only_in_kernel(&event->attr) && !(event->attr.flags & ATTR_CONTEXT_SWITCH))
		cli_note("%s happens only in the kernel, and will stay at zero", event->spec.name);
}

int fallbacks_open(struct fallbacks *fallbacks, struct plan *plan, struct planned_event *event,
		   const struct target *target, int cpu, int leader_fd)
{
	int fd, reason;
	struct attr attr;
	do {
		struct event_place place;
		plan_place(plan, event, target, &attr, &place);
		place.cpu = cpu;
		fd = perf_event_open(&attr, place, plan_is_member(plan, event) ? leader_fd : -1);
		reason = errno;
	} while (fd < 0 && adapt(plan, event, &attr, cpu, reason));

	if (fd < 0 && only_other_kinds_have(plan, event))
		leave_out(plan, event);
	if (fd >= 0 && attr.flags & ~event->spec.attr.flags & ATTR_EXCLUDE_KERNEL)
		note_user_only(fallbacks, event);
	errno = reason;
	return fd;
}
