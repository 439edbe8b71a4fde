/* Prints what libxtr gives of a trace, beyond what the examples use. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <xtr.h>

static void print_execs(const char *path)
{
	struct xtr_trace *trace = xtr_open(path);
	for (const struct xtr_sample *sample; (sample = xtr_next_sample(trace));) {
		const struct xtr_field *field = xtr_field(trace, "filename");
		if (!field)
			continue;
		printf("%.*s", (int)field->size, (const char *)field->bytes);
		printf(" by %s pid\n",
		       xtr_field(trace, "pid")->integer == sample->pid ? "its own" : "another");
	}
	xtr_close(trace);
}

int main(int argc, char **argv)
{
	struct xtr_trace *trace = xtr_open(argv[argc - 1]);
	int records = 0, samples = 0;
	for (const struct xtr_record *record; (record = xtr_next_record(trace)); records++)
		samples += ((const struct perf_event_header *)record->bytes)->type ==
			   PERF_RECORD_SAMPLE;
	const struct xtr_event *event = xtr_event(trace, 0);
	printf("%s %s %s %d records, %d samples; ", xtr_info(trace)->hostname, event->name,
	       event->unit, records, samples);
	puts(xtr_next_sample(trace) ? "a sample too" : xtr_error(trace));
	xtr_close(trace);
	print_execs(argv[argc - 1]);
	return 0;
}
