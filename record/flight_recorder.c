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
		bool is_old = piece.end_wall_ns - pieces->items[0].end_wall_ns >= r->span_ns;
		if (!is_old && bytes <= r->most_bytes)
			return;
		r->is_short |= !is_old;
		bytes -= pieces->items[0].size;
		close(pieces->items[0].fd);
		memmove(pieces->items, pieces->items + 1, --pieces->count * sizeof(piece));
	}
}

DEFINE_CLEANUP(struct binary_set, binary_set_destroy)

static struct error *copy_trace(struct trace *trace, int fd, const char *path,
				struct archive_totals *totals)
{
	const struct binary_search nowhere = { 0 };
	CLEANUP(binary_set_destroy_at)
	struct binary_set *binaries = binary_set_create(&trace->info, &nowhere);
	struct archive_config config = { .fd = fd,
					 .name = path,
					 .info = &trace->info,
					 .stored = &trace->names,
					 .binaries = binaries,
					 .search = &nowhere,
					 .keep_stacks = true }; // if the pieces have any
	CLEANUP(archive_destroy_at) struct archive *archive = archive_create(&config);
	for (struct record record; !archive_error(archive) && trace_next(trace, &record);)
		archive_add(archive, &record);
	AUTO_FREE char *damage = trace_describe_damage(trace);
	return archive_finish(archive, damage, totals);
}

struct error *flight_recorder_save(const struct flight_recorder *r, int fd, const char *path,
				   const char *trigger, struct archive_totals *totals)
{
	CLEANUP(input_list_deinit) struct input_list list = { 0 };
	struct listed_input *listed = vector_push(&list.all, (struct listed_input){ path });
	vector_for_each(piece, &r->pieces) {
		AUTO_FREE char *link = mem_printf("/proc/self/fd/%d", piece->fd);
		vector_push(&listed->pieces,
			    (struct trace_piece){ arena_strdup(&list.arena, link), piece->name });
	}
	struct input input;
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	TRY(input_open_listed(&input, listed) ?: trace_from_input(&input, &trace));
	trace_info_add_property(&trace->info, PROPERTY_TRIGGER, trigger);
	return copy_trace(trace, fd, path, totals);
}

void flight_recorder_deinit(struct flight_recorder *r)
{
	vector_for_each(piece, &r->pieces)
		close(piece->fd);
	vector_deinit(&r->pieces);
}
