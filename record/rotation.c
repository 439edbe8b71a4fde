#include "record/rotation.h"

#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/queue.h"
#include "kernel/live/record_clock.h"
#include "record/flight_recorder.h"
#include "record/trace_folder.h"

enum {
	// A bound, on size or on the flight recorder's span, is kept to within one piece.
	PIECES_IN_A_BOUND = 8,
	SHORTEST_PIECE_MS = 250,
};

#define NEVER UINT64_MAX

struct open_piece {
	struct held_piece piece;
	char *path;
	struct archive_file *file; // once it has ended; NULL if it is finished too
	char *trigger;		   // of a save that ends with it, or NULL
};

struct rotation {
	const struct record_options *options;
	uint32_t recording;
	int64_t wall_offset_ns;
	uint64_t piece_ns, piece_bytes;

	// The archive's thread's.
	struct open_piece *open;
	uint64_t open_since, beat; // the piece's start, and the next of the regular cuts

	pthread_mutex_t lock; // for these three
	char *trigger;
	uint64_t save_time;
	struct error *err;

	struct queue ended;
	pthread_t thread;
	// That thread's.
	struct flight_recorder flight;
	struct archive_totals saved;
	bool has_saved;
};

struct error *rotation_create(const struct record_options *options, struct rotation **made)
{
	const struct rotation_options *own = &options->rotation;
	if (!own->every_ns && !own->last_ns)
		return NULL;
	TRY(trace_folder_prepare(options->output));
	struct rotation *r = *made = NEW(struct rotation);
	uint64_t bound = own->last_ns ? own->memory_bytes : own->keep_bytes ?: UINT64_MAX;
	*r = (struct rotation){ options,
				.piece_ns = own->every_ns
						    ?: MAX(own->last_ns / PIECES_IN_A_BOUND,
							   SHORTEST_PIECE_MS * NS_PER_MS),
				.piece_bytes = bound / PIECES_IN_A_BOUND,
				.lock = PTHREAD_MUTEX_INITIALIZER,
				.save_time = NEVER,
				.flight = { own->last_ns + own->after_ns,
					    bound - bound / PIECES_IN_A_BOUND } };
	queue_init(&r->ended, 0);
	return getrandom(&r->recording, sizeof(r->recording), 0) < 0
		       ? error_errno("cannot get a random number")
		       : NULL;
}

static void open_piece_destroy(struct open_piece *open)
{
	file_close_at(&open->piece.fd);
	free(open->path);
	free(open->trigger);
	free(open);
}

void rotation_destroy(struct rotation *r)
{
	if (!r)
		return;
	// The recording never started.
	if (r->open) {
		if (!r->options->rotation.last_ns)
			unlink(r->open->path);
		open_piece_destroy(r->open);
	}
	flight_recorder_deinit(&r->flight);
	queue_deinit(&r->ended);
	error_destroy(r->err);
	free(r->trigger);
	free(r);
}

static void fail(struct rotation *r, struct error *err)
{
	pthread_mutex_lock(&r->lock);
	r->err = error_first(r->err, err);
	pthread_mutex_unlock(&r->lock);
}

bool rotation_failed(struct rotation *r)
{
	pthread_mutex_lock(&r->lock);
	bool failed = r->err;
	pthread_mutex_unlock(&r->lock);
	return failed;
}

static struct error *save(struct rotation *r, const char *trigger)
{
	// It is named for its end, which no other save has.
	struct piece_name name = { vector_last(&r->flight.pieces)->end_wall_ns, r->recording };
	AUTO_FREE char *path = trace_folder_path(r->options->output, &name);
	AUTO_CLOSE int fd = -1;
	struct archive_totals totals;
	TRY(trace_folder_add(path, &fd)
		    ?: flight_recorder_save(&r->flight, fd, path, trigger, &totals));
	cli_note("saved %s: %s", path, trigger);
	if (r->flight.is_short && !r->has_saved)
		cli_note("it holds less than --last asks for: give a larger --memory");
	r->saved.samples += totals.samples;
	r->saved.bytes += totals.bytes;
	r->has_saved = true;
	return NULL;
}

static struct error *close_piece(struct rotation *r, struct open_piece *ended)
{
	const struct rotation_options *own = &r->options->rotation;
	if (ended->file) {
		bool cancelled;
		struct error *err = archive_file_finish(ended->file, NULL, NULL,
							(struct cancellation){ 0 }, &cancelled);
		archive_file_destroy(ended->file);
		TRY(err);
	}
	struct stat status;
	if (fstat(ended->piece.fd, &status))
		return error_errno("cannot write %s", ended->path);
	ended->piece.size = status.st_size;
	if (own->last_ns) {
		flight_recorder_add(&r->flight, ended->piece);
		ended->piece.fd = -1;
		bool is_last = !ended->file;
		if (ended->trigger || (is_last && !r->has_saved))
			TRY(save(r, ended->trigger ?: "the end of the recording"));
	} else {
		r->saved.bytes += status.st_size;
	}
	if (own->keep_bytes)
		trace_folder_prune(r->options->output,
				   own->keep_bytes - (own->last_ns ? 0 : r->piece_bytes));
	return NULL;
}

static void *close_pieces(void *argument)
{
	struct rotation *r = argument;
	for (struct open_piece *ended; (ended = queue_pop(&r->ended)); open_piece_destroy(ended))
		fail(r, close_piece(r, ended));
	return NULL;
}

static struct error *make_piece(const struct rotation *r, uint64_t time, struct open_piece **made)
{
	struct open_piece open = { { -1,
				     { time + r->wall_offset_ns, r->recording,
				       r->open ? r->open->piece.name.number + 1 : 1 } } };
	AUTO_FREE char *path = r->options->rotation.last_ns
				       ? mem_strdup("the flight recorder's memory")
				       : trace_folder_path(r->options->output, &open.piece.name);
	if (!r->options->rotation.last_ns)
		TRY(trace_folder_add(path, &open.piece.fd));
	else if ((open.piece.fd = memfd_create("xrec", MFD_CLOEXEC)) < 0)
		return error_errno("cannot make a file in memory");
	open.path = TAKE(path);
	*made = mem_copy(&open, sizeof(open));
	return NULL;
}

struct error *rotation_start(struct rotation *r, struct archive_config *config)
{
	r->wall_offset_ns = config->info->wall_ns - config->info->clock_ns;
	r->open_since = config->info->clock_ns;
	r->beat = r->open_since + r->piece_ns;
	TRY(make_piece(r, r->open_since, &r->open));
	config->sink = (struct xtr_sink){ 0 };
	config->fd = r->open->piece.fd;
	config->name = r->open->path;
	config->rotates = true;
	return NULL;
}

void rotation_trigger(struct rotation *r, uint64_t time, const char *trigger)
{
	pthread_mutex_lock(&r->lock);
	if (!r->trigger) {
		r->trigger = mem_strdup(trigger);
		r->save_time = time + r->options->rotation.after_ns;
	}
	pthread_mutex_unlock(&r->lock);
}

uint64_t rotation_next_cut(struct rotation *r, const struct archive *archive, uint64_t now)
{
	pthread_mutex_lock(&r->lock);
	uint64_t time = r->err ? NEVER : MIN(r->beat, r->save_time);
	pthread_mutex_unlock(&r->lock);
	bool is_full = archive_file_size(archive) >= r->piece_bytes &&
		       now - r->open_since >= SHORTEST_PIECE_MS * NS_PER_MS;
	// Names have milliseconds.
	return MAX(MAX(is_full && time != NEVER ? now : time, now), r->open_since + NS_PER_MS);
}

static void end_piece(struct rotation *r, uint64_t time, bool is_last)
{
	struct open_piece *ended = TAKE(r->open);
	ended->piece.end_wall_ns = time + r->wall_offset_ns;
	pthread_mutex_lock(&r->lock);
	if (is_last || r->save_time <= time) {
		ended->trigger = TAKE(r->trigger);
		r->save_time = NEVER;
	}
	pthread_mutex_unlock(&r->lock);
	if (ended->piece.name.number == 1)
		r->thread = thread_start("xrec-rotate", close_pieces, r);
	queue_push(&r->ended, ended);
}

void rotation_cut(struct rotation *r, struct archive *archive, uint64_t time)
{
	struct open_piece *next = NULL;
	fail(r, make_piece(r, time, &next));
	if (!next)
		return;
	r->open->file = archive_rotate(archive, time, next->piece.fd, next->path);
	end_piece(r, time, false);
	r->open = next;
	r->open_since = time;
	// After the machine has slept, one piece stands for all the beats that it missed.
	if (time >= r->beat)
		r->beat += ((time - r->beat) / r->piece_ns + 1) * r->piece_ns;
}

struct error *rotation_finish(struct rotation *r, struct archive_totals *totals)
{
	end_piece(r, MAX(record_clock_now_ns(r->options->clock), r->open_since + NS_PER_MS), true);
	queue_close(&r->ended);
	pthread_join(r->thread, NULL);
	totals->bytes = r->saved.bytes;
	if (r->options->rotation.last_ns)
		totals->samples = r->saved.samples;
	return TAKE(r->err);
}
