/**
 * @file
 * How what is read of a runtime travels to the archive. BPF programs include it too.
 */
#pragma once

#include <linux/types.h>

/** The start of each message. The runtime's own data follows. */
struct runtime_message {
	__u32 runtime;	    // an enum runtime_id
	__u32 is_of_sample; // it describes the sample that follows it; else it holds from now on
};
