#include "record/hooks.h"

#include "record/bpf/message_records.h"
#include "record/bpf/message_rings.h"
#include "record/rings.h"

struct hooked_cpu {
	struct sample_parts parts;
	uint64_t dropped, first_dropped, last_dropped; // a count and two times
};

struct hooks {
	struct message_rings *rings;
	struct message_records records;
	VECTOR(struct hooked_cpu) cpus;
	struct buffer made;
	struct hooks_output output;
};

struct error *hooks_create(const struct plan *plan, struct trace_info *info, struct hooks **made)
{
	struct hooks *hooks = NULL;
	vector_for_each(planned, &plan->events) {
		if (!job_is_hook(planned->bpf_job))
			continue;
		hooks = *made = hooks ?: NEW(struct hooks);
		struct event *event = info->events.all.items[planned - plan->events.items];
		event_list_add_id(&info->events, event, PLAN_UNOPENED_ID - planned->bpf_job);
		TRY(message_records_add_event(&hooks->records, planned->bpf_job, info, event));
	}
	return hooks ? message_rings_create(plan->bpf, &plan->targets.chosen,
					    rings_size_for_messages(plan), &hooks->rings)
		     : NULL;
}

void hooks_destroy(struct hooks *hooks)
{
	if (!hooks)
		return;
	message_rings_destroy(hooks->rings);
	message_records_deinit(&hooks->records);
	vector_for_each(cpu, &hooks->cpus)
		sample_parts_deinit(&cpu->parts);
	vector_deinit(&hooks->cpus);
	buffer_deinit(&hooks->made);
	free(hooks);
}

int hooks_fd(const struct hooks *hooks)
{
	return hooks ? message_rings_fd(hooks->rings) : -1;
}

static void add_loss(void *context, int cpu, uint64_t count, uint64_t since, uint64_t until)
{
	const struct hooks *hooks = context;
	struct record_builder builder = *hooks->output.builder;
	builder.time = until;
	builder.cpu = cpu;
	record_build_lost_since(&builder, count, since);
}

static void add_records(struct hooks *hooks, const struct message *message, int cpu,
			const struct sample_parts *parts)
{
	const struct event_list *events = hooks->output.builder->events;
	hooks->made.size = 0;
	message_records_build(&hooks->records, message,
			      &(struct record_builder){ &hooks->made, events, message->time, cpu });
	struct record record;
	for (size_t at = 0; at < hooks->made.size; at += record.size) {
		const uint8_t *bytes = hooks->made.data + at;
		record_parse(events, bytes, load_u16(bytes + 6, HOST_BIG_ENDIAN), &record);
		if (record.type == RECORD_SAMPLE &&
		    event_samples(record.event, PERF_SAMPLE_STACK_USER))
			sample_parts_add(parts, hooks->output.batch, &record, true);
		else
			batch_add(hooks->output.batch, &record, true);
	}
}

static void take_message(void *context, int cpu_number, const struct message *message)
{
	struct hooks *hooks = context;
	struct hooked_cpu *cpu = vector_at(&hooks->cpus, cpu_number);
	const struct hooks_output *output = &hooks->output;
	if (message->kind == MESSAGE_STACK_PIECE) {
		sample_parts_take(&cpu->parts, (const void *)(message + 1), output->batch);
	} else if (unlikely(output->dropping)) {
		cpu->first_dropped = cpu->dropped++ ? cpu->first_dropped : message->time;
		cpu->last_dropped = message->time;
	} else {
		if (unlikely(output->snapshot->after_gap) && (int32_t)message->pid > 0)
			proc_snapshot_add_process(output->snapshot, output->builder, message->pid);
		add_records(hooks, message, cpu_number, &cpu->parts);
	}
}

void hooks_drain(struct hooks *hooks, struct hooks_output output)
{
	hooks->output = output;
	message_rings_read(hooks->rings, (struct message_reader){ take_message, add_loss, hooks });
	vector_for_each(cpu, &hooks->cpus) {
		if (cpu->dropped)
			add_loss(hooks, cpu - hooks->cpus.items, cpu->dropped,
				 cpu->first_dropped - 1, cpu->last_dropped + 1);
		cpu->dropped = 0;
	}
}
