/*
 * Prints the thread with the most of the first event that has samples, and the last stack that it
 * was sampled in.
 * Build: cc hottest_thread.c $(pkg-config --cflags --libs xtr)
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xtr.h>

enum {
	MAX_TID = 1 << 22
};

int main(int argc, char **argv)
{
	struct xtr_trace *trace = xtr_open(argc > 1 ? argv[1] : "trace.xtr");
	// Unlike events do not add up, so a thread's sum starts again if an earlier event turns up.
	static struct sum {
		uint32_t event;
		uint64_t period;
	} sums[MAX_TID];
	struct xtr_sample best = { .event = UINT32_MAX };
	for (const struct xtr_sample *sample; (sample = xtr_next_sample(trace));) {
		if (sample->tid < 0 || sample->tid >= MAX_TID || sample->event > best.event)
			continue;
		struct sum *sum = &sums[sample->tid];
		if (sum->event != sample->event)
			*sum = (struct sum){ sample->event, 0 };
		sum->period += sample->period;
		if (sample->event < best.event || sum->period >= sums[best.tid].period)
			best = *sample;
	}

	const struct xtr_event *event = xtr_event(trace, best.event);
	if (event)
		printf("%s: %" PRIu64 " %s of %s\n", best.comm ? best.comm : "[unknown]",
		       sums[best.tid].period, event->unit, event->name);
	for (const struct xtr_frame *frame = xtr_frame(trace, best.stack); frame;
	     frame = xtr_frame(trace, frame->caller))
		printf("  %s\n", frame->label);

	const char *fault = xtr_error(trace) ? xtr_error(trace) : xtr_damage(trace);
	if (fault)
		fprintf(stderr, "%s\n", fault);
	int status = fault ? EXIT_FAILURE : EXIT_SUCCESS;
	xtr_close(trace);
	return status;
}
