#include "format/pieces.h"

#include "format/xtr/reader.h"

struct pieces {
	struct record_source source;
	struct trace *whole;
	struct record_source *first; // until its end
	struct trace *later;	     // the piece that is being read, or NULL
	size_t next, count;
	bool in_seam;	// a close or a snapshot that is to be passed over
	bool is_broken; // records are missing after the last that was read
	uint64_t bytes_before;
	struct string_pool told; // of damage, which both looks at a piece may find
};

static void note_damage(struct pieces *p, const struct trace_piece *piece, const char *what)
{
	AUTO_FREE char *note = strstr(what, piece->path)
				       ? mem_strdup(what)
				       : mem_printf("%s: %s", basename(piece->path), what);
	if (!string_pool_find(&p->told, note))
		trace_note_damage(p->whole, "%s", string_pool_intern(&p->told, note));
}

/** The recorder may have begun the next piece, but what lies between is not written yet. */
static void end_recording_at(struct pieces *p, const struct trace_piece *piece)
{
	p->count = piece + 1 - p->whole->input.pieces->items;
	p->whole->goes_on = true;
}

/** NULL if it cannot be read, which is noted. */
static struct trace *open_piece(struct pieces *p, const struct trace_piece *piece, bool with_names)
{
	CLEANUP(trace_destroy_at) struct trace *trace = NEW(struct trace);
	trace->without_names = !with_names;
	trace->shares_chains = p->whole->shares_chains;
	trace->wanted_from = p->whole->wanted_from;
	trace->wanted_to = p->whole->wanted_to;
	CLEANUP(error_destroy_at)
	struct error *err = input_open(&trace->input, piece->path) ?: xtr_reader_open(trace);
	if (!err && trace->info.events.all.count != p->whole->info.events.all.count)
		err = error_new(ERR_CORRUPT, "its events are not those of the first piece");
	if (err && !trace->input.is_growing)
		note_damage(p, piece, err->message);
	else if (err || trace->goes_on)
		end_recording_at(p, piece);
	return err ? NULL : TAKE(trace);
}

static void close_piece(struct pieces *p, const struct trace_piece *piece, struct trace *trace)
{
	trace_end(trace);
	vector_for_each(note, &trace->damage)
		note_damage(p, piece, *note);
	trace_destroy(trace);
}

static void gather_names(struct pieces *p)
{
	struct trace *whole = p->whole;
	const piece_list *all = whole->input.pieces;
	struct name_store first = whole->names;
	AUTO_HASH_MAP functions = { 0 };
	whole->names = (struct name_store){ 0 };
	name_store_merge(&whole->names, &first, &functions);
	name_store_deinit(&first);
	for (const struct trace_piece *piece = all->items + 1; piece < all->items + p->count;
	     piece++) {
		struct trace *trace = open_piece(p, piece, true);
		if (!trace)
			continue;
		name_store_merge(&whole->names, &trace->names, &functions);
		whole->bytes_total += trace->input.file.bytes.size;
		whole->first_sample_time = whole->first_sample_time ?: trace->first_sample_time;
		whole->last_sample_time = MAX(whole->last_sample_time, trace->last_sample_time);
		close_piece(p, piece, trace);
	}
}

static void end_piece(struct pieces *p)
{
	const struct trace *ended = p->first ? p->whole : p->later;
	p->is_broken = !ended->has_end;
	p->bytes_before += ended->input.file.bytes.size;
	if (p->first)
		p->first->destroy(p->first);
	else
		close_piece(p, &p->whole->input.pieces->items[p->next - 1], p->later);
	p->first = NULL;
	p->later = NULL;
}

/** Returns false if it cannot be read. */
static bool start_piece(struct pieces *p)
{
	const struct trace_piece *piece = &p->whole->input.pieces->items[p->next++];
	if (piece->name.number != piece[-1].name.number + 1) {
		note_damage(p, piece, "the piece before it is missing");
		p->is_broken = true;
	}
	p->later = open_piece(p, piece, false);
	p->is_broken |= !p->later;
	p->in_seam = !p->is_broken;
	return p->later;
}

static bool next_of_piece(struct pieces *p, struct record *record)
{
	if (p->first)
		return p->first->next(p->first, record);
	if (!p->later->source->next(p->later->source, record))
		return false;
	if (record->event)
		record->event = p->whole->info.events.all.items[record->event->index];
	p->whole->bytes_read = p->bytes_before + p->later->bytes_read;
	return true;
}

static bool next_record(struct record_source *source, struct record *record)
{
	struct pieces *p = (struct pieces *)source;
	for (;;) {
		if (unlikely(!p->first && !p->later)) {
			if (p->next == p->count)
				return false;
			if (!start_piece(p) || !p->is_broken)
				continue;
			*record = (struct record){ .type = RECORD_GAP };
			return true;
		}
		if (unlikely(!next_of_piece(p, record)))
			end_piece(p);
		else if (unlikely(record->type == RECORD_FINISHED_INIT))
			p->in_seam = false;
		else if (unlikely(record->type == RECORD_FINISHED_ROUND))
			p->in_seam = p->next < p->count;
		// The end of the snapshot may be among what is missing.
		else if (likely(!(p->in_seam &= record->type != RECORD_GAP)))
			return true;
	}
}

static bool finds(struct record_source *source, uint32_t type)
{
	((struct pieces *)source)->whole->wanted_from = UINT64_MAX;
	for (struct record record; next_record(source, &record);)
		if (record.type == type)
			return true;
	return false;
}

static void destroy(struct record_source *source)
{
	struct pieces *p = (struct pieces *)source;
	if (p->first)
		p->first->destroy(p->first);
	trace_destroy(p->later);
	string_pool_deinit(&p->told);
	free(p);
}

void pieces_attach(struct trace *trace)
{
	struct pieces *p = NEW(struct pieces);
	*p = (struct pieces){ { next_record, destroy, finds }, trace, trace->source, .next = 1 };
	p->count = trace->goes_on ? 1 : trace->input.pieces->count;
	trace->source = &p->source;
	if (!trace->without_names)
		gather_names(p);
}
