/**
 * @file
 * CPython: names the frames that python_walk.h has read, and puts them in place of the evaluation
 * loop's. One call of that loop runs all the Python functions that call each other directly:
 *
 *     native   _start .. loop ............... sorted .. loop ... crc32
 *     Python             <module> main work             key
 *                        ^ entry                        ^ entry
 *
 * From 3.11 each entry comes with an address in its native frame. Before, the loop's frames are
 * known by their name, and each has one Python frame.
 */
#pragma once

#include "resolve/runtimes/runtime.h"

extern const struct runtime python_runtime;
