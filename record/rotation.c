#include "record/rotation.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/queue.h"
#include "kernel/live/record_clock.h"
#include "record/flight_recorder.h"
#include "record/trace_folder.h"
#include "record/trigger_search.h"

enum {
	// A bound, on size or on the flight recorder's span, is kept to within one piece.
	PIECES_IN_A_BOUND = 8,
	SHORTEST_PIECE_MS = 250,
	SEARCHED_PIECE_MS = 1000,   // a trigger is seen when its piece ends
	LEAST_S_BETWEEN_SAVES = 10, // that --when sets off, or else the span of --last
	// From a trigger to its save, beyond --after: the rest of its piece, and the pieces that
	// end while that is searched.
	PIECES_OF_DELAY = 3,
	MOST_WAITING_PIECES = 256, // each of which has a descriptor, and may be in memory
	MOST_WALL_ERROR_MS = 500,
};

#define NEVER UINT64_MAX

struct save {
	char *trigger; // or NULL for none
	uint64_t since, until;
};

struct open_piece {
	struct held_piece piece;
	char *path;
	struct archive_file *file; // once it has ended; NULL if it is finished too
	struct save save;	   // that ends with it
};

struct rotation {
	const struct record_options *options;
	uint64_t piece_ns, piece_bytes;

	// The archive's thread's.
	struct trace_info info; // the recording's, but its wall time follows the machine's
	struct open_piece *open;
	uint64_t open_since, beat; // the piece's start, and the next of the regular cuts

	pthread_mutex_t lock; // for these two
	struct save due;
	struct error *err;

	struct queue ended;
	pthread_t thread; // from the end of the first piece
	bool has_thread;
	// That thread's.
	struct flight_recorder flight;
	struct archive_totals saved;
	uint64_t saved_until; // or 0
	uint64_t passed_over; // triggers that came too soon after a save
};

struct error *rotation_create(const struct record_options *options, struct rotation **made)
{
	const struct rotation_options *own = &options->rotation;
	if (!own->every_ns && !own->last_ns)
		return NULL;
	TRY(trace_folder_prepare(options->output));
	struct rotation *r = *made = NEW(struct rotation);
	uint64_t bound = own->last_ns ? own->memory_bytes : own->keep_bytes ?: UINT64_MAX;
	uint64_t piece_ns =
		own->every_ns
			?: MAX(own->last_ns / PIECES_IN_A_BOUND, SHORTEST_PIECE_MS * NS_PER_MS);
	if (own->triggers.count)
		piece_ns = MIN(piece_ns, MAX(triggers_longest_ns(&own->triggers),
					     SEARCHED_PIECE_MS * NS_PER_MS));
	*r = (struct rotation){
		options, .piece_ns = piece_ns, .piece_bytes = bound / PIECES_IN_A_BOUND,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.flight = { own->last_ns + own->after_ns +
				    (own->triggers.count ? PIECES_OF_DELAY * piece_ns : 0),
			    bound - bound / PIECES_IN_A_BOUND }
	};
	queue_init(&r->ended, MOST_WAITING_PIECES);
	return NULL;
}

static void open_piece_destroy(struct open_piece *open)
{
	file_close_at(&open->piece.fd);
	free(open->path);
	free(open->save.trigger);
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
	free(r->due.trigger);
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

/** A save that is due already takes this one in, and is not put off for longer than this one. */
static void plan_save(struct rotation *r, const char *trigger, uint64_t time, uint64_t until)
{
	pthread_mutex_lock(&r->lock);
	if (!r->due.trigger)
		r->due = (struct save){ mem_strdup(trigger),
					time - MIN(time, r->options->rotation.last_ns), until };
	r->due.until = MIN(r->due.until, until);
	pthread_mutex_unlock(&r->lock);
}

void rotation_trigger(struct rotation *r, uint64_t time, const char *trigger)
{
	plan_save(r, trigger, time, time + r->options->rotation.after_ns);
}

static struct save take_save_due_by(struct rotation *r, uint64_t time)
{
	struct save due = { 0 };
	pthread_mutex_lock(&r->lock);
	if (r->due.until <= time) {
		due = r->due;
		r->due = (struct save){ 0 };
	}
	pthread_mutex_unlock(&r->lock);
	return due;
}

/** A save is put off for as long as the rate asks, if what set it off will then still be held. */
static struct error *search_last_piece(void *context, struct trace *trace)
{
	struct rotation *r = context;
	const struct rotation_options *own = &r->options->rotation;
	const struct held_piece *last = vector_last(&r->flight.pieces);
	struct trigger_hit hit = trigger_search(&own->triggers, trace, last->start);
	uint64_t until = hit.end + own->after_ns + (hit.end >= last->end ? r->piece_ns : 0);
	if (r->saved_until)
		until = MAX(until,
			    r->saved_until + MAX(own->last_ns, LEAST_S_BETWEEN_SAVES * NS_PER_S));
	if (hit.description && r->saved_until && until - hit.start > r->flight.span_ns)
		r->passed_over++;
	else if (hit.description)
		plan_save(r, hit.description, hit.end, until);
	free(hit.description);
	return NULL;
}

static void prune(const struct rotation *r, uint64_t reserved_bytes)
{
	uint64_t keep_bytes = r->options->rotation.keep_bytes;
	if (keep_bytes)
		trace_folder_prune(r->options->output, keep_bytes - reserved_bytes);
}

static struct error *save(struct rotation *r, uint64_t since, const char *trigger)
{
	// It is named for its end, which no other save has.
	const struct held_piece *last = vector_last(&r->flight.pieces);
	struct piece_name name = { last->name.wall_ns + (last->end - last->start),
				   last->name.recording };
	AUTO_FREE char *path = trace_folder_path(r->options->output, &name);
	AUTO_CLOSE int fd = -1;
	struct archive_totals totals;
	TRY(trace_folder_add(path, &fd)
		    ?: flight_recorder_save(&r->flight, since, fd, path, trigger, &totals));
	cli_note("saved %s: %s", path, trigger);
	if (r->flight.is_short && !r->saved_until)
		cli_note("it holds less than --last asks for: give a larger --memory");
	r->saved.samples += totals.samples;
	r->saved.bytes += totals.bytes;
	r->saved_until = last->end;
	prune(r, 0);
	return NULL;
}

/** Takes the piece over. If a save ends with it, whatever would fire is in that save. */
static struct error *hold(struct rotation *r, struct open_piece *ended, bool is_last)
{
	const struct rotation_options *own = &r->options->rotation;
	struct held_piece piece = ended->piece;
	ended->piece.fd = -1;
	flight_recorder_add(&r->flight, piece);
	if (own->triggers.count && !ended->save.trigger)
		TRY(flight_recorder_read(
			&r->flight,
			piece.start - MIN(piece.start, triggers_longest_ns(&own->triggers) + 1),
			search_last_piece, r));
	if (!ended->save.trigger)
		ended->save = take_save_due_by(r, is_last ? NEVER : piece.end);
	if (ended->save.trigger)
		return save(r, ended->save.since, ended->save.trigger);
	return is_last && !r->saved_until ? save(r, piece.end - MIN(piece.end, own->last_ns),
						 "the end of the recording")
					  : NULL;
}

static struct error *close_piece(struct rotation *r, struct open_piece *ended)
{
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
	ended->piece.size = status.st_blocks * S_BLKSIZE;
	if (r->options->rotation.last_ns)
		return hold(r, ended, !ended->file);
	r->saved.bytes += status.st_size;
	prune(r, r->piece_bytes);
	return NULL;
}

static void *close_pieces(void *argument)
{
	struct rotation *r = argument;
	for (struct open_piece *ended; (ended = queue_pop(&r->ended)); open_piece_destroy(ended)) {
		fail(r, close_piece(r, ended));
		malloc_trim(0); // a piece's memory lies among what outlives it
	}
	return NULL;
}

static struct error *make_piece(const struct rotation *r, struct piece_name name,
				struct open_piece **made)
{
	struct open_piece open = { { -1, name } };
	AUTO_FREE char *path = r->options->rotation.last_ns
				       ? mem_strdup(FLIGHT_RECORDER_NAME)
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
	struct piece_name name = { config->info->wall_ns, .number = 1 };
	if (getrandom(&name.recording, sizeof(name.recording), 0) < 0)
		return error_errno("cannot get a random number");
	r->info = *config->info;
	r->open_since = r->info.clock_ns;
	r->beat = r->open_since + r->piece_ns;
	TRY(make_piece(r, name, &r->open));
	config->info = &r->info;
	config->sink = (struct xtr_sink){ 0 };
	config->fd = r->open->piece.fd;
	config->name = r->open->path;
	config->rotates = true;
	return NULL;
}

/** By how much the wall clock has been set, or the machine has slept; 0 if by little. */
static int64_t wall_clock_step_ns(const struct rotation *r)
{
	uint64_t offset = r->info.wall_ns - r->info.clock_ns;
	uint64_t earliest = record_clock_now_ns(r->options->clock) + offset;
	uint64_t wall = clock_now_ns(CLOCK_REALTIME);
	uint64_t latest = record_clock_now_ns(r->options->clock) + offset;
	uint64_t error = MOST_WALL_ERROR_MS * NS_PER_MS;
	return wall + error < earliest || wall > latest + error ? wall - latest : 0;
}

uint64_t rotation_next_cut(struct rotation *r, const struct archive *archive, uint64_t now)
{
	pthread_mutex_lock(&r->lock);
	uint64_t time = r->err ? NEVER : MIN(r->beat, r->due.trigger ? r->due.until : NEVER);
	pthread_mutex_unlock(&r->lock);
	bool is_full = archive_file_size(archive) >= r->piece_bytes &&
		       now - r->open_since >= SHORTEST_PIECE_MS * NS_PER_MS;
	if (time != NEVER && (is_full || wall_clock_step_ns(r)))
		time = now;
	// Names have milliseconds.
	return MAX(MAX(time, now), r->open_since + NS_PER_MS);
}

static void end_piece(struct rotation *r, uint64_t time)
{
	struct open_piece *ended = TAKE(r->open);
	ended->piece.start = r->open_since;
	ended->piece.end = time;
	ended->save = take_save_due_by(r, time);
	if (!r->has_thread)
		r->thread = thread_start("xrec-rotate", close_pieces, r);
	r->has_thread = true;
	queue_push(&r->ended, ended);
}

/** A trace has one offset from its clock to the wall's, so a step starts another recording. */
static struct piece_name name_next_piece(struct rotation *r, uint64_t time)
{
	int64_t step_ns = wall_clock_step_ns(r);
	r->info.wall_ns += step_ns;
	struct piece_name last = r->open->piece.name;
	uint64_t wall_ns = r->info.wall_ns + (time - r->info.clock_ns);
	return step_ns && !r->options->rotation.last_ns
		       ? (struct piece_name){ wall_ns, last.recording + 1, 1 }
		       : (struct piece_name){ wall_ns, last.recording, last.number + 1 };
}

void rotation_cut(struct rotation *r, struct archive *archive, uint64_t time)
{
	struct open_piece *next = NULL;
	fail(r, make_piece(r, name_next_piece(r, time), &next));
	if (!next)
		return;
	r->open->file = archive_rotate(archive, time, next->piece.fd, next->path);
	end_piece(r, time);
	r->open = next;
	r->open_since = time;
	// After the machine has slept, one piece stands for all the beats that it missed.
	if (time >= r->beat)
		r->beat += ((time - r->beat) / r->piece_ns + 1) * r->piece_ns;
}

struct error *rotation_finish(struct rotation *r, struct archive_totals *totals)
{
	end_piece(r, MAX(record_clock_now_ns(r->options->clock), r->open_since + NS_PER_MS));
	queue_close(&r->ended);
	pthread_join(r->thread, NULL);
	if (r->passed_over)
		cli_note("triggers that came too soon after a save to be saved: at least %ju",
			 (uintmax_t)r->passed_over);
	totals->bytes = r->saved.bytes;
	if (r->options->rotation.last_ns)
		totals->samples = r->saved.samples;
	return TAKE(r->err);
}
