/**
 * @file
 * A timer that interrupts the system calls of one thread.
 */
#pragma once

#include <signal.h>
#include <time.h>

/** It runs `handler` on the calling thread, once it is set. Does not return on failure. */
timer_t thread_timer_create(int signal, void (*handler)(int));
