#include "record/returning_cpus.h"

#include "base/file.h"
#include "record/sampler.h"

#define CHECK_EVERY_NS (400 * NS_PER_MS) // a check interrupts each CPU

static struct sentinel open_sentinel(int cpu)
{
	struct attr attr = perf_event_dummy();
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	return (struct sentinel){
		cpu, perf_event_open(&attr, (struct event_place){ .pid = -1, .cpu = cpu }, -1)
	};
}

static bool has_stopped(struct sentinel *sentinel)
{
	struct {
		uint64_t count, enabled_ns;
	} reading;
	if (read(sentinel->fd, &reading, sizeof(reading)) != sizeof(reading) ||
	    reading.enabled_ns == sentinel->enabled_ns)
		return true;
	sentinel->enabled_ns = reading.enabled_ns;
	return false;
}

void returning_cpus_init(struct returning_cpus *cpus, const struct plan *plan)
{
	if (plan->bpf)
		vector_for_each(cpu, &plan->targets.online)
			vector_push(&cpus->sentinels, open_sentinel(*cpu));
}

void returning_cpus_deinit(struct returning_cpus *cpus)
{
	vector_for_each(sentinel, &cpus->sentinels)
		file_close_at(&sentinel->fd);
	vector_deinit(&cpus->sentinels);
}

void returning_cpus_check(struct returning_cpus *cpus, const struct plan *plan,
			  struct counters *counters, uint64_t now_ns)
{
	if (now_ns < cpus->due_ns)
		return;
	cpus->due_ns = now_ns + CHECK_EVERY_NS;
	vector_for_each(sentinel, &cpus->sentinels) {
		if (!has_stopped(sentinel))
			continue;
		file_close_at(&sentinel->fd);
		*sentinel = open_sentinel(sentinel->cpu);
		if (sentinel->fd < 0 || sampler_reopen_cpu(plan, counters, sentinel->cpu))
			continue;
		close(sentinel->fd);
		sentinel->fd = -1; // so that the next check tries again
	}
}
