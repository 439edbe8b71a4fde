/*
 * The page of a profile. Time is cut into slots, and a track's samples that share a slot and a
 * node become one entry. A long trace gets wider slots, so its page stays small and its totals
 * exact.
 */
#include "convert/overview.h"
#include "convert/page/page.h"
#include "convert/tracks.h"
#include "convert/writers.h"
#include "profile/model/call_tree.h"

enum {
	MOST_SLOT_BITS = 18,
	FEWEST_SLOT_BITS = 7,
	ENTRY_BUDGET = 1500000, // what a browser loads and sums with no wait to speak of
};

struct html {
	const struct conversion *conversion;
	const struct profile *profile;
	struct tracks *tracks;
	struct overview overview;
	struct call_tree tree;
	struct page page;
	unsigned slot_shift; // from nanoseconds to slots
	uint64_t entry_count;

	struct weight *in_slot; // by node
	VECTOR(uint32_t) nodes_in_slot;
};

static unsigned bit_length(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

/*
 * Counts the entries for every slot width in one pass: a sample joins the last one at its node
 * once a slot spans all the bits in which their times differ.
 */
static void choose_slots(struct html *h)
{
	AUTO_FREE struct last_visit {
		const struct track *track;
		uint64_t time_ns;
	} *visits = NEW_ARRAY(struct last_visit, h->tree.nodes.count);
	uint64_t joining_at[65] = { 0 };
	vector_for_each(track, &h->tracks->all) {
		h->entry_count += track->samples;
		track_for_each(sample, h->tracks, track) {
			struct last_visit *last = &visits[h->tree.node_of_stack[sample->stack_id]];
			if (last->track == track)
				joining_at[bit_length(last->time_ns ^ sample->time_ns)]++;
			*last = (struct last_visit){ track, sample->time_ns };
		}
	}
	for (unsigned time_bits = bit_length(h->tracks->end_ns);; h->slot_shift++) {
		h->entry_count -= joining_at[h->slot_shift];
		unsigned slot_bits = time_bits - h->slot_shift;
		if (slot_bits <=
		    (h->entry_count > ENTRY_BUDGET ? FEWEST_SLOT_BITS : MOST_SLOT_BITS))
			return;
	}
}

static void add_traces(struct json *j, const struct conversion *conversion)
{
	const struct profile *profile = &conversion->profile;
	json_begin_array(j, "traces");
	for (uint32_t id = 1; id < profile->traces.count; id++) {
		const struct trace_row *trace = &profile->traces.items[id];
		json_begin_object(j, NULL);
		json_string(j, "host", trace->hostname);
		json_string(j, "command", shown_command(conversion, trace));
		json_uint(j, "startedMs", trace->started_at_ns / NS_PER_MS);
		json_end(j);
	}
	json_end(j);
}

static void add_overview(struct page *page, const struct overview *overview)
{
	page_add_heading(page, overview->title, (const char *const *)overview->caveats.items,
			 overview->caveats.count);
	json_begin_array(&page->header, "events");
	vector_for_each(event, &overview->events)
		page_add_event(page, (*event)->label, (*event)->unit);
	json_end(&page->header);
}

static void add_track_list(struct html *h)
{
	struct json *j = &h->page.header;
	json_begin_array(j, "tracks");
	vector_for_each(track, &h->tracks->all) {
		const struct thread_row *thread =
			&h->profile->tasks.threads.items[track->thread_id];
		json_begin_object(j, NULL);
		if (track->has_waits)
			json_boolean(j, "hasWaits", true);
		json_string(j, "name", thread_title(h->profile, track->thread_id));
		json_string(j, "processName", thread_process_title(h->profile, track->thread_id));
		json_uint(j, "event", h->overview.event_index[track->event_id]);
		json_uint(j, "thread", track->thread_id);
		json_uint(j, "process", thread->process_id);
		json_int(j, "pid", thread->pid);
		json_int(j, "tid", thread->tid);
		json_end(j);
		stream_drain(&h->page.data);
	}
	json_end(j);
}

static void add_functions(struct html *h)
{
	AUTO_BUFFER label = { 0 };
	json_begin_array(&h->page.header, "functions");
	vector_for_each(function, &h->tree.functions) {
		label.size = 0;
		call_function_add_label(&label, h->profile, function->dso_id, function->symbol_id);
		page_add_function(&h->page, buffer_text(&label),
				  h->profile->dsos.items[function->dso_id].name,
				  code_kind_of(h->profile, function->dso_id, function->in_kernel));
	}
	json_end(&h->page.header);
}

static void add_header(struct html *h)
{
	struct json *j = &h->page.header;
	add_overview(&h->page, &h->overview);
	add_traces(j, h->conversion);
	add_track_list(h);
	add_functions(h);
	json_boolean(j, "isDiff", false);
	json_uint(j, "nodeCount", h->tree.nodes.count);
	json_uint(j, "entryCount", h->entry_count);
	json_uint(j, "slotNs", BIT(h->slot_shift));
	json_uint(j, "slotCount", (h->tracks->end_ns >> h->slot_shift) + 1);
	page_end_header(&h->page);
}

static void end_slot(struct html *h, uint32_t slot)
{
	vector_for_each(node, &h->nodes_in_slot) {
		page_add_entry(&h->page, slot, *node, h->in_slot[*node]);
		h->in_slot[*node] = (struct weight){ 0 };
	}
	h->nodes_in_slot.count = 0;
}

static void add_track(struct html *h, const struct track *track)
{
	uint32_t slot = 0;
	track_for_each(sample, h->tracks, track) {
		if (sample->time_ns >> h->slot_shift != slot) {
			end_slot(h, slot);
			slot = sample->time_ns >> h->slot_shift;
		}
		uint32_t node = h->tree.node_of_stack[sample->stack_id];
		if (!h->in_slot[node].samples++)
			vector_push(&h->nodes_in_slot, node);
		h->in_slot[node].period += sample->period;
	}
	end_slot(h, slot);
	page_end_track(&h->page);
}

static void html_deinit(struct html *h)
{
	overview_deinit(&h->overview);
	call_tree_deinit(&h->tree);
	page_deinit(&h->page);
	free(h->in_slot);
	vector_deinit(&h->nodes_in_slot);
}

struct error *html_write(struct conversion *conversion)
{
	AUTO_TRACKS tracks = { 0 };
	TRY(tracks_read(&tracks, conversion));

	CLEANUP(html_deinit) struct html h = { conversion, &conversion->profile, &tracks };
	overview_init(&h.overview, conversion);
	call_tree_init(&h.tree, h.profile);
	TRY(page_init(&h.page));
	choose_slots(&h);
	add_header(&h);
	for (uint32_t id = 1; id < h.tree.nodes.count; id++)
		page_add_node(&h.page, h.tree.nodes.items[id].parent_id,
			      h.tree.nodes.items[id].function_id);
	h.in_slot = NEW_ARRAY(struct weight, h.tree.nodes.count);
	vector_for_each(track, &tracks.all)
		add_track(&h, track);
	return TAKE(tracks.err) ?: page_write(&h.page, &conversion->stream);
}
