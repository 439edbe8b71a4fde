/**
 * @file
 * The threads that one tracer has seized, and what is done at each of their stops. All of it runs
 * on the tracer's thread. Nothing is ever interrupted in order to attach or detach: the kernel lets
 * the tracees go when that thread ends.
 */
#pragma once

#include "record/tracing/stop_clock.h"
#include "record/tracing/stop_samples.h"

/** The first three fields must be set, and the rest zero. */
struct tracees {
	struct stop_samples *samples;
	struct python_processes *known;
	bool *noted_failure;

	VECTOR(struct tracee {
		struct sampled_thread thread;
		struct stop_clock clock;
		bool is_listening; // job control has stopped it
	}) all;			   // by id - 1
	struct hash_map ids;	   // by tid
	bool is_ending;
};

/** Seizes a process's threads, if it still runs Python with buffered output. Later ones follow. */
void tracees_seize(struct tracees *tracees, int32_t pid);

/**
 * Waits for a stop or an exit and deals with it, or for a signal handler to run. Returns false once
 * the command has ended, whose status is left for its parent thread.
 */
bool tracees_serve(struct tracees *tracees);

/** Leaves no signal of ours pending. The thread must end next. */
void tracees_deinit(struct tracees *tracees);
