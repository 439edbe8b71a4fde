/**
 * @file
 * perf_event_attr of any size and either byte order.
 */
#pragma once

#include "base/buffer.h"
#include "kernel/abi.h"

enum {
	ATTR_SMALLEST_SIZE = 64
};

/** Fields that the writer did not know are zero. The kernel's bit fields are ATTR_* in `flags`. */
struct attr {
	uint32_t type;
	uint32_t size;
	uint64_t config;
	uint64_t period; // a frequency under ATTR_FREQ
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t flags;
	uint32_t wakeup; // bytes under ATTR_WATERMARK, else samples
	uint32_t bp_type;
	uint64_t config1; // or a breakpoint's address
	uint64_t config2; // or a breakpoint's length
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack;
	uint16_t reserved;
	uint32_t aux_sample_size;
	uint32_t aux_action;
	uint64_t sig_data;
	uint64_t config3;
	uint64_t config4;
};

void attr_decode(struct span raw, bool big_endian, struct attr *attr);

/** Writes the first `size` bytes of the attr, size field included. Later bytes are left alone. */
void attr_encode(const struct attr *attr, bool big_endian, uint8_t *raw, size_t size);

/** The smallest size in the kernel's history that holds every field that is not zero. */
uint32_t attr_needed_size(const struct attr *attr);

/** Whether it counts nanoseconds of CPU time. */
static inline bool attr_is_clock(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/** Whether it is a clock or counts cycles. */
static inline bool attr_measures_cpu_time(const struct attr *attr)
{
	return attr_is_clock(attr) || (attr->type == PERF_TYPE_HARDWARE &&
				       (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES);
}
