#include "convert/page/page.h"

#include "base/file.h"
#include "base/mapped_file.h"
#include "convert/short_name.h"

// Made by convert/page/assemble. It ends inside the element that holds the data.
EMBED(page_start, PAGE_START_FILE);

/* After its node, an entry has these bits and, above them, the slots since the last entry. */
enum {
	ENTRY_HAS_COUNT = 1,  // else it is one sample
	ENTRY_HAS_PERIOD = 2, // else each sample has the period of the last entry's, rounded down
	ENTRY_FLAG_BITS = 2,
};

enum {
	BASE64_LINE_BYTES = 3 << 10
};

struct error *page_init(struct page *page)
{
	*page = (struct page){ .fd = -1, .node_count = 1 };
	TRY(file_open_scratch(&page->fd));
	stream_init(&page->data, page->fd, "a temporary file", COMPRESS_GZIP);
	page->header.out = &page->data.buffer;
	json_begin_object(&page->header, NULL);
	return NULL;
}

void page_add_heading(struct page *page, const char *title, const char *const *caveats,
		      size_t count)
{
	struct json *j = &page->header;
	json_string(j, "title", title);
	json_begin_array(j, "caveats");
	for (size_t i = 0; i < count; i++)
		json_string(j, NULL, caveats[i]);
	json_end(j);
}

void page_add_event(struct page *page, const char *name, const char *unit)
{
	struct json *j = &page->header;
	json_begin_object(j, NULL);
	json_string(j, "name", name);
	json_string(j, "unit", unit);
	json_end(j);
}

void page_add_function(struct page *page, const char *name, const char *binary, enum code_kind kind)
{
	struct json *j = &page->header;
	json_begin_array(j, NULL);
	json_string(j, NULL, name);
	json_string(j, NULL, binary ?: "");
	json_int(j, NULL, kind);
	AUTO_BUFFER label = { 0 };
	short_name_add(&label, name, LABEL_BYTES);
	if (strcmp(buffer_text(&label), name) != 0)
		json_string(j, NULL, buffer_text(&label));
	json_end(j);
	stream_drain(&page->data);
}

void page_end_header(struct page *page)
{
	json_end(&page->header);
	assert(!page->header.depth);
	buffer_add_byte(&page->data.buffer, 0);
}

void page_add_node(struct page *page, uint32_t parent, uint32_t function)
{
	buffer_add_varint(&page->data.buffer, page->node_count++ - parent);
	buffer_add_varint(&page->data.buffer, function);
	stream_drain(&page->data);
}

void page_add_entry(struct page *page, uint32_t slot, uint32_t node, struct weight weight)
{
	struct buffer *out = &page->data.buffer;
	bool has_count = weight.samples != 1;
	bool has_period = weight.period != weight.samples * page->sample_period;
	buffer_add_varint(out, node + UINT64_C(1));
	buffer_add_varint(out, (uint64_t)(slot - page->slot) << ENTRY_FLAG_BITS |
				       (has_count ? ENTRY_HAS_COUNT : 0) |
				       (has_period ? ENTRY_HAS_PERIOD : 0));
	if (has_count)
		buffer_add_varint(out, weight.samples);
	if (has_period) {
		buffer_add_varint(out, weight.period);
		page->sample_period = weight.samples ? weight.period / weight.samples : 0;
	}
	page->slot = slot;
	stream_drain(&page->data);
}

void page_end_track(struct page *page)
{
	buffer_add_varint(&page->data.buffer, 0);
	page->slot = 0;
}

static void add_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size; at += 3) {
		size_t taken = MIN(size - at, 3);
		uint32_t bits = 0;
		for (size_t i = 0; i < taken; i++)
			bits |= bytes[at + i] << (16 - 8 * i);
		uint8_t *text = buffer_extend(out, 4);
		for (size_t i = 0; i < 4; i++)
			text[i] = i <= taken ? digits[bits >> (18 - 6 * i) & 63] : '=';
	}
}

struct error *page_write(struct page *page, struct stream *out)
{
	TRY(stream_finish(&page->data));
	CLEANUP(mapped_file_deinit) struct mapped_file packed = { 0 };
	TRY(mapped_file_init(&packed, page->fd));

	buffer_add_text(&out->buffer, page_start);
	for (size_t at = 0; at < packed.bytes.size; at += BASE64_LINE_BYTES) {
		add_base64(&out->buffer, packed.bytes.data + at,
			   MIN(packed.bytes.size - at, BASE64_LINE_BYTES));
		buffer_add_byte(&out->buffer, '\n');
		stream_drain(out);
	}
	buffer_add_text(&out->buffer, "</script>\n</body>\n</html>\n");
	return NULL;
}

void page_deinit(struct page *page)
{
	stream_deinit(&page->data);
	file_close_at(&page->fd);
}
