/**
 * @file
 * What a language's runtime must provide, for its functions to appear in stacks. Each is one module
 * of this folder, and a row of the table in runtimes.c.
 *
 * All that comes from a recorded process is untrusted: every walk has a bound.
 */
#pragma once

#include "resolve/symbols/runtime_names.h"
#include "resolve/symbols/symbolizer.h"
#include "resolve/tasks/tasks.h"
#include "resolve/unwind/walk.h"

/** What a runtime may use. It outlives the runtime. */
struct runtime_services {
	struct runtime_names *names;
	struct symbolizer *symbolizer;
	int clock; // of the samples
	note_fn *note;
};

/** The user part of a sample's chain, leaf first. */
typedef VECTOR(struct user_frame {
	uint64_t word;
	uint64_t sp;   // the frame's lowest address, or 0 if that is not known
	bool is_exact; // the word is no return address
}) user_frames;

struct runtime_sample {
	const struct thread *thread;
	struct span message; // what was read of the runtime at the sample's instant; may be empty
	user_frames frames;
	enum chain_end end;
};

/** Its frames either come in messages or lie on the stack. The other pair of functions is NULL. */
struct runtime {
	void *(*create)(const struct runtime_services *services);
	void (*destroy)(void *state);
	/** Frees what no sample from that time on can need. */
	void (*forget_ended)(void *state, uint64_t time);
	/** Takes a message that belongs to no one sample. */
	void (*take_message)(void *state, struct span message);
	/** Puts the language's frames among those of a sample that has just been unwound. */
	void (*add_frames)(void *state, struct runtime_sample *sample);

	/** Whether a mapped file is this runtime, whose memory is read after its samples. */
	bool (*is_read_later)(const char *path);
	/** As in struct generated_code, for a sample of that process and time. */
	bool (*step)(void *state, const struct process *process, uint64_t time, struct walk *walk,
		     struct generated_frame *frame);
};
