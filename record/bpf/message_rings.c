#include "record/bpf/message_rings.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/queue.h"
#include "kernel/live/record_clock.h"

struct message_ring {
	struct message_rings *all;
	int cpu, fd, error_number;
	struct ring_buffer *consumer;
	uint32_t announced_losses;
	uint64_t last_time; // of a message, or of a loss
	size_t bytes_read;  // in this reading
};

struct message_rings {
	const struct bpf_programs *programs;
	size_t size;
	int epoll_fd;
	struct message_reader reader;
	size_t count;
	struct message_ring each[];
};

static void note_losses(struct message_ring *ring, uint32_t lost, uint64_t time)
{
	int32_t untold = (int32_t)(lost - ring->announced_losses);
	if (likely(untold <= 0))
		return;
	const struct message_reader *reader = &ring->all->reader;
	reader->lose(reader->context, ring->cpu, untold, ring->last_time, time);
	ring->announced_losses = lost;
}

static int take_message(void *context, void *data, size_t size)
{
	struct message_ring *ring = context;
	const struct message *message = data;
	note_losses(ring, message->lost, message->time);
	ring->last_time = message->time;
	ring->all->reader.take(ring->all->reader.context, ring->cpu, message);
	// libbpf goes on until the ring is empty, which a flood might never let it be.
	return (ring->bytes_read += size) < ring->all->size ? 0 : -EAGAIN;
}

/** It waits for an RCU grace period. */
static void publish_ring(void *context, size_t index)
{
	struct message_rings *rings = context;
	struct message_ring *ring = &rings->each[index];
	if (bpf_map_update_elem(bpf_programs_map(rings->programs, "message_rings"), &ring->cpu,
				&ring->fd, BPF_ANY))
		ring->error_number = errno;
}

static struct error *add_ring(struct message_rings *rings, int cpu)
{
	struct message_ring *ring = &rings->each[rings->count];
	*ring = (struct message_ring){ rings, cpu,
				       .last_time = record_clock_now_ns(CLOCK_MONOTONIC) };
	ring->fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "xrec", 0, 0, rings->size, NULL);
	rings->count += ring->fd >= 0;
	// A ring is readable whenever it holds anything, so we wait for the wake-up itself.
	struct epoll_event wakeup = { EPOLLIN | EPOLLET };
	if (ring->fd < 0 ||
	    !(ring->consumer = ring_buffer__new(ring->fd, take_message, ring, NULL)) ||
	    epoll_ctl(rings->epoll_fd, EPOLL_CTL_ADD, ring->fd, &wakeup))
		return error_hint(error_errno("cannot make a BPF ring buffer for CPU %d", cpu),
				  "give a smaller -m");
	return NULL;
}

struct error *message_rings_create(const struct bpf_programs *programs, const cpu_list *cpus,
				   size_t size, struct message_rings **made)
{
	struct message_rings *rings = *made =
		mem_zalloc(1, sizeof(*rings) + cpus->count * sizeof(*rings->each));
	rings->programs = programs;
	rings->size = size;
	rings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	vector_for_each(cpu, cpus)
		TRY(add_ring(rings, *cpu));
	threads_call_each(rings->count, publish_ring, rings);
	for (size_t i = 0; i < rings->count; i++)
		if ((errno = rings->each[i].error_number))
			return error_errno("cannot give BPF the ring of CPU %d",
					   rings->each[i].cpu);
	return NULL;
}

void message_rings_destroy(struct message_rings *rings)
{
	if (!rings)
		return;
	for (size_t i = 0; i < rings->count; i++) {
		ring_buffer__free(rings->each[i].consumer);
		close(rings->each[i].fd);
	}
	close(rings->epoll_fd);
	free(rings);
}

int message_rings_fd(const struct message_rings *rings)
{
	return rings->epoll_fd;
}

void message_rings_read(struct message_rings *rings, struct message_reader reader)
{
	rings->reader = reader;
	AUTO_FREE struct epoll_event *wakeups = NEW_ARRAY(struct epoll_event, rings->count);
	epoll_wait(rings->epoll_fd, wakeups, rings->count, 0);

	// A CPU may send nothing after a loss. Its count is taken first, so that any message that
	// does follow tells of the loss, and of its true end.
	AUTO_FREE struct message_counts *counts =
		NEW_ARRAY(struct message_counts, libbpf_num_possible_cpus());
	bpf_map_lookup_elem(bpf_programs_map(rings->programs, "message_counts"), &(uint32_t){ 0 },
			    counts);
	uint64_t counted_at = record_clock_now_ns(CLOCK_MONOTONIC);
	for (struct message_ring *ring = rings->each; ring < rings->each + rings->count; ring++) {
		ring->bytes_read = 0;
		if (ring_buffer__consume(ring->consumer) >= 0)
			note_losses(ring, counts[ring->cpu].lost, counted_at);
	}
}
