/*
 * Prints the thread with the most samples, and the last stack that it was sampled in.
 * Build: cc hottest_thread.c $(pkg-config --cflags --libs xtr)
 */
#include <stdio.h>
#include <stdlib.h>
#include <xtr.h>

enum {
	MAX_TID = 1 << 22
};

int main(int argc, char **argv)
{
	struct xtr_trace *trace = xtr_open(argc > 1 ? argv[1] : "trace.xtr");
	static unsigned samples[MAX_TID];
	struct xtr_sample best = { 0 };
	for (const struct xtr_sample *sample; (sample = xtr_next_sample(trace));)
		if (sample->tid >= 0 && sample->tid < MAX_TID &&
		    ++samples[sample->tid] >= samples[best.tid])
			best = *sample;

	if (best.comm)
		printf("%s: %u samples\n", best.comm, samples[best.tid]);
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
