#include "record/flight_recorder.h"

#include <unistd.h>

#include "format/input_list.h"
#include "format/open.h"
#include "format/questions.h"

void flight_recorder_add(struct flight_recorder *r, struct held_piece piece)
{
	__auto_type pieces = &r->pieces;
	vector_push(pieces, piece);
	uint64_t bytes = 0;
	vector_for_each(each, pieces)
		bytes += each->size;
	while (pieces->count > 1) {
		bool is_old = piece.end - pieces->items[0].end >= r->span_ns;
		if (!is_old && bytes <= r->most_bytes)
			return;
		r->is_short |= !is_old;
		bytes -= pieces->items[0].size;
		close(pieces->items[0].fd);
		memmove(pieces->items, pieces->items + 1, --pieces->count * sizeof(piece));
	}
}

struct error *flight_recorder_read(const struct flight_recorder *r, uint64_t since,
				   struct error *(*use)(void *context, struct trace *trace),
				   void *context)
{
	CLEANUP(input_list_deinit) struct input_list list = { 0 };
	struct listed_input *listed =
		vector_push(&list.all, (struct listed_input){ FLIGHT_RECORDER_NAME });
	vector_for_each(piece, &r->pieces) {
		AUTO_FREE char *link = mem_printf("/proc/self/fd/%d", piece->fd);
		if (piece->end > since || piece == vector_last(&r->pieces))
			vector_push(&listed->pieces,
				    (struct trace_piece){ arena_strdup(&list.arena, link),
							  piece->name });
	}
	struct input input;
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	return input_open_listed(&input, listed) ?: trace_from_input(&input, &trace) ?: use(context, trace);
}

DEFINE_CLEANUP(struct binary_set, binary_set_destroy)

struct saving {
	struct archive_config config;
	const char *trigger;
	const struct held_piece *last;
	struct archive_totals *totals;
};

static struct error *copy_trace(void *context, struct trace *trace)
{
	struct saving *s = context;
	trace_info_add_property(&trace->info, PROPERTY_TRIGGER, s->trigger);
	// If the wall clock has stepped, what is nearest to the trigger has the right time.
	trace->info.wall_ns = s->last->name.wall_ns - (s->last->start - trace->info.clock_ns);
	CLEANUP(binary_set_destroy_at)
	struct binary_set *binaries = binary_set_create(&trace->info, s->config.search);
	s->config.info = &trace->info;
	s->config.stored = &trace->names;
	s->config.binaries = binaries;
	CLEANUP(archive_destroy_at) struct archive *archive = archive_create(&s->config);
	for (struct record record; !archive_error(archive) && trace_next(trace, &record);)
		archive_add(archive, &record);
	AUTO_FREE char *damage = trace_describe_damage(trace);
	return archive_finish(archive, damage, s->totals);
}

struct error *flight_recorder_save(const struct flight_recorder *r, uint64_t since, int fd,
				   const char *path, const char *trigger,
				   struct archive_totals *totals)
{
	// The pieces have stack copies only if those are to be kept.
	struct archive_config config = { fd, .name = path, .search = &(struct binary_search){ 0 },
					 .keep_stacks = true };
	return flight_recorder_read(
		r, since, copy_trace,
		&(struct saving){ config, trigger, vector_last(&r->pieces), totals });
}

void flight_recorder_deinit(struct flight_recorder *r)
{
	vector_for_each(piece, &r->pieces)
		close(piece->fd);
	vector_deinit(&r->pieces);
}
