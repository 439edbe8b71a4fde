/**
 * @file
 * libxtr: reads .xtr and perf.data traces.
 *
 *	struct xtr_trace *trace = xtr_open("trace.xtr");
 *	for (const struct xtr_sample *sample; (sample = xtr_next_sample(trace));)
 *		for (uint32_t stack = sample->stack; stack; stack = xtr_frame(trace, stack)->caller)
 *			puts(xtr_frame(trace, stack)->label);
 *	if (xtr_error(trace))
 *		fputs(xtr_error(trace), stderr);
 *	xtr_close(trace);
 *
 * The library owns all that it returns. A structure holds until its function is next called on the
 * same trace, and later releases may add members at its end. Names and paths hold until the trace
 * is closed; they are valid UTF-8, or NULL when unknown, and may hold control characters. Times are
 * nanoseconds on the trace's clock, or 0. A pid, tid or cpu that was not recorded is -1.
 *
 * One thread at a time may use a trace. Running out of memory aborts the process, and a file that
 * is cut short while it is being read raises SIGBUS.
 */
#ifndef XTR_H
#define XTR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct xtr_trace;

/** Such as "0.1.0". */
const char *xtr_version(void);

/**
 * Opens a file, a folder with one recording of xrec or perf, or "-" for standard input. The result
 * is never NULL: if it could not be opened, xtr_error() says why and it has nothing in it.
 */
struct xtr_trace *xtr_open(const char *path);

/** Takes NULL too. */
void xtr_close(struct xtr_trace *trace);

/** Why the trace could not be opened or read, or NULL. */
const char *xtr_error(const struct xtr_trace *trace);

/** What a cut or damaged trace lacks, or NULL. It is known in full once the trace has been read. */
const char *xtr_damage(struct xtr_trace *trace);

struct xtr_info {
	const char *hostname, *arch, *kernel, *command;
	int64_t wall_offset; /* from a time to nanoseconds since the Unix epoch, or 0 */
	uint32_t big_endian; /* whether attrs and records are */
};

const struct xtr_info *xtr_info(struct xtr_trace *trace);

struct xtr_event {
	const char *name;
	const char *unit; /* of its periods, such as "nanoseconds" */
	const void *attr; /* its perf_event_attr; NULL for a derived event such as off-cpu */
	size_t attr_size;
};

/** Events are numbered from 0. Past the last, the result is NULL. */
const struct xtr_event *xtr_event(struct xtr_trace *trace, uint32_t number);

struct xtr_record {
	uint32_t type; /* PERF_RECORD_* */
	int32_t event; /* or -1 */
	uint64_t time;
	const void *bytes; /* from the header on, as they were recorded */
	size_t size;
};

/** The next record in time order, or NULL at the end. Read a trace by records or by samples. */
const struct xtr_record *xtr_next_record(struct xtr_trace *trace);

struct xtr_sample {
	uint64_t time, period, ip;
	int32_t pid, tid, cpu;
	uint32_t event;
	const char *comm;
	uint32_t stack; /* its innermost frame, or 0. Equal stacks have equal numbers. */
};

/** The next sample in time order, or NULL at the end. */
const struct xtr_sample *xtr_next_sample(struct xtr_trace *trace);

struct xtr_frame {
	const char *label;  /* the function, or else "[FILE]" or "[unknown]" */
	const char *symbol; /* the function; "[truncated]" stands for a missing root */
	const char *dso;    /* the path of its binary */
	const char *file;
	uint64_t
		address; /* an offset in a file, else a run-time address; 0 in [python] or [java] */
	uint32_t line;	 /* or 0 */
	uint32_t inlined; /* whether into its caller */
	uint32_t caller;  /* the rest of the stack, or 0 */
};

/** The innermost frame of a stack that any sample so far has had. NULL for stack 0. */
const struct xtr_frame *xtr_frame(struct xtr_trace *trace, uint32_t stack);

struct xtr_field {
	int64_t integer;   /* of a number or a pointer, else 0 */
	const void *bytes; /* of any field; text stops short of its NUL */
	size_t size;
};

/** A field of the last sample, if that is a tracepoint's and has one of this name, or NULL. */
const struct xtr_field *xtr_field(struct xtr_trace *trace, const char *name);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
