/* To the page, the two sides are two events, each with one track and no times. */
#include "convert/html_diff.h"

#include "base/json.h"
#include "convert/page.h"

enum {
	SIDES = 2
};

/* The union of both trees. */
struct merger {
	struct page page;
	struct string_pool names;
	struct hash_map function_ids, node_ids;
	VECTOR(struct merged_node { uint32_t parent, function; }) nodes; // by id - 1
	VECTOR(uint32_t) merged_ids[SIDES];				 // by position
};

static uint32_t merge_function(struct merger *m, const struct diff_node *node)
{
	uint32_t name = string_pool_add(&m->names, node->name);
	uint32_t binary = string_pool_add(&m->names, node->binary);
	uint32_t *id = hash_map_slot(&m->function_ids, name, binary);
	if (!*id) {
		*id = m->function_ids.count;
		page_add_function(&m->page, *id, node->name, node->binary, CODE_UNKNOWN);
	}
	return *id;
}

static void merge_side(struct merger *m, int index, const struct diff_side *side)
{
	vector_push(&m->merged_ids[index], 0);
	vector_for_each(node, &side->nodes) {
		// A database from a stranger may name any parent.
		bool has_parent = node->parent < m->merged_ids[index].count;
		struct merged_node merged = {
			m->merged_ids[index].items[has_parent ? node->parent : 0],
			merge_function(m, node)
		};
		uint32_t *id = hash_map_slot(&m->node_ids, merged.parent, merged.function);
		if (!*id) {
			vector_push(&m->nodes, merged);
			*id = m->nodes.count;
		}
		vector_push(&m->merged_ids[index], *id);
	}
}

static void add_header(struct merger *m, const struct html_diff *diff,
		       const struct diff_side *sides[SIDES])
{
	struct buffer *out = &m->page.data.buffer;
	buffer_add_text(out, "{\"functions\":[");
	page_add_function(&m->page, 0, "[unknown]", NULL, CODE_UNKNOWN);
	for (int i = 0; i < SIDES; i++)
		merge_side(m, i, sides[i]);
	buffer_add_text(out, "],");
	json_add_member(out, "title", diff->event);
	buffer_printf(out, "\"isExact\":%s,\"caveats\":[", diff->is_exact ? "true" : "false");
	for (size_t i = 0; i < diff->caveats.count; i++) {
		buffer_add_text(out, i ? "," : "");
		json_add_string(out, diff->caveats.items[i]);
	}
	buffer_add_text(out, "],\"events\":[");
	for (int i = 0; i < SIDES; i++) {
		buffer_add_text(out, i ? ",{" : "{");
		json_add_member(out, "name", sides[i]->name);
		buffer_add_text(out, "\"unit\":");
		json_add_string(out, diff->unit);
		buffer_add_byte(out, '}');
	}
	buffer_printf(out,
		      "],\"isDiff\":true,\"traces\":[],\"tracks\":[{\"event\":0},{\"event\":1}],"
		      "\"nodeCount\":%zu,\"entryCount\":%zu,\"slotNs\":1,\"slotCount\":1}%c",
		      m->nodes.count + 1, diff->before.nodes.count + diff->after.nodes.count, 0);
}

static void merger_deinit(struct merger *m)
{
	page_deinit(&m->page);
	string_pool_deinit(&m->names);
	hash_map_deinit(&m->function_ids);
	hash_map_deinit(&m->node_ids);
	vector_deinit(&m->nodes);
	for (int i = 0; i < SIDES; i++)
		vector_deinit(&m->merged_ids[i]);
}

struct error *html_diff_write(const struct html_diff *diff, struct stream *out)
{
	const struct diff_side *sides[SIDES] = { &diff->before, &diff->after };
	CLEANUP(merger_deinit) struct merger m = { 0 };
	TRY(page_init(&m.page));
	add_header(&m, diff, sides);
	vector_for_each(node, &m.nodes)
		page_add_node(&m.page, node->parent, node->function);
	for (int i = 0; i < SIDES; i++) {
		const uint32_t *id = m.merged_ids[i].items + 1;
		vector_for_each(node, &sides[i]->nodes)
			page_add_entry(&m.page, 0, *id++,
				       (struct weight){ node->self_samples, node->self_period });
		page_end_track(&m.page);
	}
	return page_write(&m.page, out);
}
