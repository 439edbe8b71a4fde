#include "kernel/live/ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernel/live/perf_event.h"

struct error *ring_init(struct ring *ring, int cpu, size_t size, uint32_t wake_bytes, int clock)
{
	struct attr attr = perf_event_dummy();
	attr.flags |= ATTR_DISABLED | ATTR_WATERMARK | ATTR_USE_CLOCKID;
	attr.wakeup = wake_bytes;
	attr.clockid = clock;
	struct event_place place = { .cpu = cpu };
	int fd = perf_event_open(&attr, place, -1);
	if (fd < 0)
		return perf_event_explain(&attr, place, "perf events");

	size_t page = getpagesize();
	void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED) {
		struct error *err = error_errno("cannot lock a ring buffer for CPU %d", cpu);
		close(fd);
		if (err->number != EPERM)
			return err;
		err->number = EDQUOT;
		return error_hint(err, "raise 'ulimit -l' or kernel.perf_event_mlock_kb, or end "
				       "another of this user's recordings");
	}
	*ring = (struct ring){ .fd = fd,
			       .cpu = cpu,
			       .control = memory,
			       .data = (uint8_t *)memory + page,
			       .size = size };
	return NULL;
}

void ring_deinit(struct ring *ring)
{
	munmap(ring->control, getpagesize() + ring->size);
	close(ring->fd);
}

bool ring_attach(struct ring *ring, int event_fd)
{
	return !ioctl(event_fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
}

struct ring ring_for_peeking(const struct ring *ring)
{
	struct ring copy = { ring->fd, ring->cpu, ring->control, ring->data, ring->size };
	ring_begin(&copy);
	copy.tail = copy.head;
	return copy;
}

void ring_begin_peeking(struct ring *copy)
{
	ring_begin(copy);
	if (copy->head - copy->tail > copy->size)
		copy->tail = copy->head;
}
