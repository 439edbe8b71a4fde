/**
 * @file
 * Java's frames, in HotSpot. They are on the machine's stack, so a sample's copy holds them. What
 * their addresses mean is read from the JVM's memory a moment later.
 */
#pragma once

#include "resolve/runtimes/runtime.h"

extern const struct runtime hotspot_runtime;
