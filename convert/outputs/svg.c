/* A flame graph for a document: one event, no script, and the outermost frames at the bottom. */
#include "base/text.h"
#include "convert/code_kind.h"
#include "convert/overview.h"
#include "convert/short_name.h"
#include "convert/writers.h"
#include "profile/model/call_tree.h"

/* In pixels. */
enum {
	PICTURE_WIDTH = 1200,
	MARGIN = 12,
	ROW_HEIGHT = 18,
	TEXT_BASELINE = 13,
	TEXT_INSET = 4,
};

#define NARROWEST_BOX 0.3
#define CHARACTER_WIDTH 6.65 // of a monospace font at 11 pixels

/* Shades for each kind of code, as in the page. */
static const char *const fills[CODE_KIND_COUNT][4] = {
	[CODE_PROGRAM] = { "#fab386", "#f9bb76", "#fbc999", "#f8a86a" },
	[CODE_LIBRARY] = { "#9cdac6", "#8dd4cb", "#aee0d6", "#85d1b9" },
	[CODE_KERNEL] = { "#9ebdf2", "#a9b8f4", "#b2caf5", "#8eaaf0" },
	[CODE_JIT] = { "#bfdb9b", "#aed690", "#c9e1ad", "#b6d485" },
	[CODE_UNKNOWN] = { "#c9ccd1", "#c0c3c9", "#d2d4d8", "#c4c7cd" },
};

struct box {
	uint32_t sum; // its index among the call sums
	uint32_t depth;
	double x, width;
};

struct flame_graph {
	const struct conversion *conversion;
	const struct profile *profile;
	const struct event_row *event;
	struct call_tree tree;
	struct call_sums sums;
	VECTOR(struct box) boxes; // by depth
	struct buffer label, printable;
};

/* Adds printable text as XML, cut with an ellipsis if it has more than `most` characters. */
static void add_xml(struct buffer *out, const char *text, size_t most)
{
	size_t characters = 0, size_before_last = out->size;
	for (const char *at = text; *at; at++) {
		if ((*at & 0xc0) != 0x80) {
			if (++characters > most) {
				out->size = size_before_last;
				buffer_add_text(out, "…");
				return;
			}
			size_before_last = out->size;
		}
		if (*at == '<' || *at == '>' || *at == '&') {
			buffer_printf(out, "&#%d;", *at);
		} else if (text_starts_with(at, "\uFFFE") || text_starts_with(at, "\uFFFF")) {
			buffer_add_text(out, "\uFFFD"); // XML forbids those two
			at += 2;
		} else {
			buffer_add_byte(out, *at);
		}
	}
}

/* Until the next call. */
static const char *printable(struct flame_graph *g, const char *text)
{
	g->printable.size = 0;
	text_add_printable(&g->printable, text);
	return buffer_text(&g->printable);
}

struct sibling {
	uint32_t parent, sum;
	uint64_t period;
};

static int compare_siblings(const void *left, const void *right)
{
	const struct sibling *a = left, *b = right;
	return COMPARE(a->parent, b->parent) ?: COMPARE(b->period, a->period) ?: COMPARE(a->sum, b->sum);
}

/* Leaves out what is too narrow to see, and puts the heaviest of each box's callees first. */
static void lay_out(struct flame_graph *g)
{
	const struct call_sum *sums = g->sums.touched.items;
	double width = PICTURE_WIDTH - 2 * MARGIN, scale = width / MAX(sums[0].total.period, 1);
	AUTO_VECTOR(struct sibling) visible = { 0 };
	for (uint32_t i = 1; i < g->sums.touched.count; i++)
		if (sums[i].total.period * scale >= NARROWEST_BOX)
			vector_push(&visible,
				    (struct sibling){ sums[i].parent, i, sums[i].total.period });
	vector_sort(&visible, compare_siblings);

	vector_push(&g->boxes, (struct box){ .x = MARGIN, .width = width });
	for (size_t next = 0; next < g->boxes.count; next++) {
		struct box parent = g->boxes.items[next];
		size_t i = BISECT(visible.items, visible.count, item, item->parent < parent.sum);
		for (double x = parent.x;
		     i < visible.count && visible.items[i].parent == parent.sum; i++) {
			struct box box = { visible.items[i].sum, parent.depth + 1, x,
					   visible.items[i].period * scale };
			vector_push(&g->boxes, box);
			x += box.width;
		}
	}
}

/* Drops namespaces and classes, from the left, until a name fits or has none. */
static const char *drop_scopes(const char *name, size_t room)
{
	const char *end = name + strlen(name);
	for (const char *scope_end;
	     (size_t)(end - name) > room && (scope_end = strstr(name, "::"));)
		name = scope_end + 2;
	return name;
}

/* The number of waits or calls under a frame says nothing of its width. */
static void add_weight(struct buffer *out, const struct flame_graph *g, struct weight weight)
{
	if (event_has_spans(g->event)) {
		buffer_printf(out, "%.3f ms", weight.period / 1e6);
		return;
	}
	text_add_count(out, weight.samples);
	buffer_add_text(out, weight.samples == 1 ? " sample" : " samples");
}

static void add_box(struct buffer *out, struct flame_graph *g, const struct box *box, size_t y)
{
	const struct call_sum *sum = &g->sums.touched.items[box->sum];
	const struct call_function *function =
		&g->tree.functions.items[g->tree.nodes.items[sum->node_id].function_id];
	g->label.size = 0;
	if (box->sum)
		call_function_add_label(&g->label, g->profile, function->dso_id,
					function->symbol_id);
	const char *name = box->sum ? printable(g, buffer_text(&g->label)) : "all";
	const char *const *shades =
		fills[code_kind_of(g->profile, function->dso_id, function->in_kernel)];

	buffer_add_text(out, "<g><title>");
	add_xml(out, name, SIZE_MAX);
	buffer_add_text(out, " (");
	add_weight(out, g, sum->total);
	buffer_printf(out, ", %.2f%%)</title>", 100 * box->width / g->boxes.items[0].width);
	buffer_printf(
		out,
		"<rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"%s\"/>",
		box->x, y, box->width - MIN(1, box->width / 4), ROW_HEIGHT - 1,
		shades[hash_key_of(name, strlen(name)).wide % ARRAY_SIZE(fills[0])]);
	double room = (box->width - 2 * TEXT_INSET) / CHARACTER_WIDTH;
	if (room >= 3) {
		buffer_printf(out, "<text x=\"%.1f\" y=\"%zu\">", box->x + TEXT_INSET,
			      y + TEXT_BASELINE - 1);
		g->label.size = 0;
		short_name_add(&g->label, name, room);
		add_xml(out, drop_scopes(buffer_text(&g->label), room), room);
		buffer_add_text(out, "</text>");
	}
	buffer_add_text(out, "</g>\n");
}

static void add_heading_line(struct buffer *out, struct flame_graph *g, size_t row,
			     const char *style, const char *text)
{
	buffer_printf(out, "<text x=\"%d\" y=\"%zu\" font-family=\"sans-serif\" %s>", MARGIN,
		      MARGIN + row * ROW_HEIGHT + TEXT_BASELINE, style);
	add_xml(out, printable(g, text), PICTURE_WIDTH / CHARACTER_WIDTH);
	buffer_add_text(out, "</text>\n");
}

#define DETAIL_STYLE "font-size=\"12\" fill=\"#667080\""

/* Returns the number of rows that it takes. */
static size_t add_heading(struct buffer *out, struct flame_graph *g)
{
	AUTO_OVERVIEW overview = { 0 };
	overview_init(&overview, g->conversion);
	AUTO_BUFFER totals = { 0 };
	add_weight(&totals, g, g->sums.touched.items[0].total);
	buffer_printf(&totals, " of %s", g->event->label ?: "any event");

	size_t rows = 0;
	add_heading_line(out, g, rows++, "font-size=\"16\" font-weight=\"bold\"", overview.title);
	add_heading_line(out, g, rows++, DETAIL_STYLE, buffer_text(&totals));
	vector_for_each(trace, &g->profile->traces)
		if (shown_command(g->conversion, trace))
			add_heading_line(out, g, rows++, DETAIL_STYLE, trace->command);
	vector_for_each(caveat, &overview.caveats)
		add_heading_line(out, g, rows++, "font-size=\"12\" fill=\"#b45309\"", *caveat);
	return rows;
}

static void add_picture(struct stream *stream, struct flame_graph *g)
{
	AUTO_BUFFER heading = { 0 };
	size_t rows = add_heading(&heading, g) + vector_last(&g->boxes)->depth + 1;
	size_t bottom = 2 * MARGIN + rows * ROW_HEIGHT, height = bottom + MARGIN;
	struct buffer *out = &stream->buffer;
	buffer_printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		"viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11\" fill=\"#1b1f27\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		PICTURE_WIDTH, height, PICTURE_WIDTH, height);
	buffer_add_span(out, buffer_span(&heading));
	vector_for_each(box, &g->boxes) {
		add_box(out, g, box, bottom - (box->depth + 1) * (size_t)ROW_HEIGHT);
		stream_drain(stream);
	}
	buffer_add_text(out, "</svg>\n");
}

struct error *svg_write(struct conversion *conversion)
{
	TRY(conversion_observe(conversion, NAME_AT_END, NULL));
	const struct profile *profile = &conversion->profile;
	struct flame_graph g = { conversion, profile,
				 &profile->events.items[conversion_pick_event(conversion)] };
	call_tree_init(&g.tree, profile);
	call_sums_init(&g.sums, &g.tree);
	vector_for_each(total, &profile->stack_totals)
		if (profile->events.items[total->event_id].selected)
			call_sums_add(&g.sums, total->stack_id, total->weight);
	call_sums_finish(&g.sums);
	lay_out(&g);
	add_picture(&conversion->stream, &g);

	call_sums_deinit(&g.sums);
	call_tree_deinit(&g.tree);
	vector_deinit(&g.boxes);
	buffer_deinit(&g.label);
	buffer_deinit(&g.printable);
	return NULL;
}
