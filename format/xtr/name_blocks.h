/**
 * @file
 * The coding of names. Strings, and the call sites of inlined code, are numbered within a segment.
 */
#pragma once

#include "format/names.h"
#include "format/xtr/columns.h"

extern const struct column_layout names_layout;

struct located_source {
	uint64_t address;
	uint64_t time; // see stored_names_add_source()
	const struct source *source;
};

/** Some names of one binary. They pack best in order of address. */
struct name_group {
	const struct file_identity *file;
	struct build_id build_id;
	enum name_quality quality;
	const struct function *const *functions;
	size_t function_count;
	const struct located_source *sources;
	size_t source_count;
	const char *debug_error; // or NULL
};

/** A zeroed one needs only its columns' layout. */
struct name_encoder {
	struct column_writer columns;
	struct hash_map string_ids, source_ids;
};

void name_encoder_add(struct name_encoder *e, const struct name_group *group);
void name_encoder_end_segment(struct name_encoder *e);
void name_encoder_deinit(struct name_encoder *e);

/** A zeroed one needs only its store and its columns' layout. */
struct name_decoder {
	struct name_store *store;
	struct column_reader columns;
	VECTOR(const char *) strings;
	VECTOR(struct decoded_source {
		const struct source *source;
		uint32_t depth;
	}) sources;
};

/** Returns false for a malformed block, after which its segment cannot be read on. */
bool name_decoder_read(struct name_decoder *d, const struct block *block);
void name_decoder_deinit(struct name_decoder *d);
