/**
 * @file
 * Reads a .xtr file into a profile. A mutation would never pass the checksums and seldom zstd, so
 * the input holds each block unpacked, and is made into a sound file first:
 *
 *	u8 type, flags; u16 count; u8 planes; for each plane: u16 size, bytes
 */
#include "format/open.h"
#include "format/xtr/columns.h"
#include "profile/model/call_tree.h"
#include "profile/select/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void pack_file(struct cursor c, struct buffer *file)
{
	static struct column_writer writers[7];
	struct block_tally tally = { 0 };
	xtr_header_add(file, XTR_FORMAT_VERSION);
	while (c.left) {
		struct block block = { .type = cursor_u8(&c),
				       .before = tally,
				       .max_time = UINT64_MAX };
		uint8_t flags = cursor_u8(&c);
		block.count = cursor_u16(&c);
		struct column_layout layout = { cursor_u8(&c) % MAX_PLANES + 1, -5, 1 };
		struct column_writer *columns = &writers[block.type % ARRAY_SIZE(writers)];
		columns->layout = &layout;
		for (unsigned i = 0; i < layout.planes; i++)
			buffer_add_span(&columns->planes[i], cursor_span(&c, cursor_u16(&c), 1));
		block.starts_segment = flags & 1;
		if (block.starts_segment)
			columns_end_segment(columns);
		size_t start = block_start(file);
		columns_pack(columns, file);
		block_finish(file, start, &block);
		block_tally_add(&tally, &block);
		// The other flags lose the block, or damage it.
		if (flags & 2)
			file->size = start;
		else if (flags & 4)
			file->data[start + flags / 4] ^= 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		columns_end_segment(&writers[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct profile_options options;
	AUTO_BUFFER file = { 0 };
	pack_file(cursor_of(data, size, false), &file);
	struct input input = { .name = "input",
			       .file.bytes = buffer_span(&file),
			       .directory_fd = -1 };
	CLEANUP(trace_destroy_at) struct trace *trace = NULL;
	error_destroy(trace_from_input(&input, &trace));
	if (!trace)
		return 0;

	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	profile_read_trace(&profile, trace, &(struct reading_config){ &options, NAME_AT_ONCE });
	CLEANUP(call_tree_deinit) struct call_tree tree;
	call_tree_init(&tree, &profile);
	return 0;
}
