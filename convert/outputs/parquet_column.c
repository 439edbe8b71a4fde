#include "convert/outputs/parquet_column.h"

#include <endian.h>

// These numbers, and those of the fields below, are from the format's parquet.thrift.
enum encoding {
	PLAIN = 0,
	RLE = 3,
	DELTA_BINARY_PACKED = 5,
	RLE_DICTIONARY = 8,
};

enum page_type {
	DATA_PAGE = 0,
	DICTIONARY_PAGE = 2,
};

enum {
	TYPE_INT64 = 2,
	TYPE_DOUBLE = 5,
	TYPE_BYTE_ARRAY = 6,
	REPETITION_OPTIONAL = 1,
	CONVERTED_UTF8 = 0,
	LOGICAL_STRING = 1,
	CODEC_ZSTD = 6,
};

enum {
	DELTA_BLOCK = 128,
	DELTA_MINIBLOCKS = 4,
	MINIBLOCK = DELTA_BLOCK / DELTA_MINIBLOCKS,
	MAX_VALUE_SIZE = 1 << 30, // a page's size is a signed 32-bit number
	MOST_DIRECT_NUMBERS = 1 << 18,
	ZSTD_LEVEL = 1,
};

static int physical_type(const struct parquet_column *column)
{
	return column->kind == VALUE_INTEGER ? TYPE_INT64
	       : column->kind == VALUE_REAL  ? TYPE_DOUBLE
					     : TYPE_BYTE_ARRAY;
}

/* Gathering. */

static uint64_t *reserve_words(struct parquet_column *column, size_t count)
{
	vector_reserve(&column->words, column->words.count + count);
	return column->words.items + column->words.count;
}

static void cover_rows(struct buffer *bits, size_t rows)
{
	size_t size = (rows + 7) / 8;
	if (bits->size < size)
		buffer_add_repeated(bits, 0, size - bits->size);
}

static struct error *to_word(struct parquet_column *column, struct value value, uint64_t *word)
{
	if (column->kind == VALUE_REAL && value.kind <= VALUE_REAL) {
		*word = value_real(value_as_real(value)).integer;
		return NULL;
	}
	if (value.kind != column->kind && !(value.kind == VALUE_TEXT && column->kind == VALUE_BLOB))
		return error_new(ERR_CORRUPT, "column %s has a value of another type than its own",
				 column->name);
	if (value.size > MAX_VALUE_SIZE)
		return error_new(ERR_UNSUPPORTED, "column %s has a value of more than 1 GiB",
				 column->name);
	size_t known = column->strings.strings.count;
	*word = string_pool_add_bytes(&column->strings, value.bytes, value.size);
	if (*word > known)
		column->string_bytes += value.size;
	return NULL;
}

struct error *parquet_column_add(struct parquet_column *column, const struct row_batch *batch,
				 size_t first, size_t step)
{
	size_t count = batch->count, row = column->rows;
	uint64_t *word = reserve_words(column, count / step), base = column->key_base;
	bool takes_integers = column->kind == VALUE_INTEGER;
	for (size_t i = first; i < count; i += step, row++) {
		if (likely(batch->kinds[i] == VALUE_INTEGER && takes_integers)) {
			*word++ = batch->words[i] + base;
		} else if (batch->kinds[i] == VALUE_NULL) {
			cover_rows(&column->nulls, row + 1);
			column->nulls.data[row / 8] |= 1 << row % 8;
		} else {
			TRY(to_word(column, row_batch_value(batch, i), word++));
		}
	}
	column->rows = row;
	column->words.count = word - column->words.items;
	return NULL;
}

void parquet_column_add_ids(struct parquet_column *column, const struct row_batch *batch,
			    size_t rows, uint64_t rows_before)
{
	uint64_t *words = reserve_words(column, rows), base = column->key_base;
	const uint64_t *ids = batch->ids.count ? batch->ids.items : NULL;
	for (size_t i = 0; i < rows; i++)
		words[i] = base + (ids ? ids[i] : rows_before + i + 1);
	column->words.count += rows;
	column->rows += rows;
}

size_t parquet_column_size(const struct parquet_column *column)
{
	return column->words.count * sizeof(uint64_t) + column->nulls.size + column->string_bytes;
}

/* Encodings. */

static unsigned bytes_for(uint64_t largest)
{
	return largest ? (71 - __builtin_clzll(largest)) / 8 : 0;
}

/** Adds each word less `least`, in `width` bytes. */
static void add_packed(struct buffer *out, const uint64_t *words, size_t count, uint64_t least,
		       unsigned width)
{
	uint8_t *at = buffer_reserve(out, count * width + sizeof(*words));
	for (size_t i = 0; i < count && width; i++, at += width) {
		uint64_t bytes = htole64(words[i] - least);
		memcpy(at, &bytes, sizeof(bytes));
	}
	buffer_end_at(out, at);
}

/* The two kinds of run in the RLE encoding. The first is followed by its one value, and the second
 * by groups of eight. */

static void start_repeated_run(struct buffer *out, size_t count)
{
	buffer_add_varint(out, count << 1);
}

static void start_packed_run(struct buffer *out, size_t count)
{
	buffer_add_varint(out, (count + 7) / 8 << 1 | 1);
}

/** A bit for each row, which is set unless it is NULL. */
static void add_definition_levels(struct buffer *out, struct parquet_column *column)
{
	size_t start = out->size;
	buffer_extend(out, sizeof(uint32_t));
	if (column->words.count == column->rows || !column->words.count) {
		start_repeated_run(out, column->rows);
		buffer_add_byte(out, column->words.count != 0);
	} else {
		start_packed_run(out, column->rows);
		cover_rows(&column->nulls, column->rows);
		for (size_t i = 0; i < column->nulls.size; i++)
			buffer_add_byte(out, ~column->nulls.data[i]);
	}
	store_u32(out->data + start, out->size - start - sizeof(uint32_t), false);
}

/** `numbers` count a dictionary's entries from 1. They are not read if it has only one. */
static void add_indexes(struct buffer *out, const uint64_t *numbers, size_t count, size_t entries)
{
	unsigned width = bytes_for(entries - 1) ?: 1;
	buffer_add_byte(out, 8 * width);
	if (entries == 1) {
		start_repeated_run(out, count);
		buffer_add_byte(out, 0);
		return;
	}
	start_packed_run(out, count);
	add_packed(out, numbers, count, 1, width);
	buffer_add_repeated(out, 0, -count % 8 * width);
}

/** The differences between `words[-1]` and each of the `count` that follow. They may wrap. */
static void add_delta_block(struct buffer *out, const uint64_t *words, size_t count)
{
	uint64_t deltas[DELTA_BLOCK];
	int64_t least = INT64_MAX;
	const uint64_t *before = words - 1;
	for (size_t i = 0; i < count; i++) {
		deltas[i] = words[i] - before[i];
		least = MIN(least, (int64_t)deltas[i]);
	}
	for (size_t i = count; i < DELTA_BLOCK; i++)
		deltas[i] = least;
	buffer_add_varint(out, zigzag(least));

	unsigned widths[DELTA_MINIBLOCKS];
	for (size_t m = 0; m < DELTA_MINIBLOCKS; m++) {
		uint64_t bits = 0;
		for (size_t i = 0; i < MINIBLOCK; i++)
			bits |= deltas[m * MINIBLOCK + i] - least;
		widths[m] = bytes_for(bits);
		buffer_add_byte(out, 8 * widths[m]);
	}
	for (size_t m = 0; m < DELTA_MINIBLOCKS; m++)
		add_packed(out, deltas + m * MINIBLOCK, MINIBLOCK, least, widths[m]);
}

static void add_deltas(struct buffer *out, const uint64_t *words, size_t count)
{
	buffer_add_varint(out, DELTA_BLOCK);
	buffer_add_varint(out, DELTA_MINIBLOCKS);
	buffer_add_varint(out, count);
	buffer_add_varint(out, zigzag(words[0]));
	for (size_t done = 1; done < count; done += DELTA_BLOCK)
		add_delta_block(out, words + done, MIN(count - done, DELTA_BLOCK));
}

/**
 * Replaces each word by its number in the encoder's dictionary. If that would have more than
 * `limit` entries, it leaves the words as they were and returns false.
 */
static bool number_words(struct parquet_encoder *e, uint64_t *words, size_t count, size_t limit,
			 uint64_t least, uint64_t most)
{
	// Keys lie close together, and need no hashing.
	uint32_t *direct = NULL;
	if (most - least < MOST_DIRECT_NUMBERS) {
		e->direct_numbers.count = 0;
		vector_at(&e->direct_numbers, most - least);
		direct = e->direct_numbers.items;
	} else {
		hash_map_clear(&e->numbers);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t *number = direct ? &direct[words[i] - least]
					  : hash_map_slot(&e->numbers, words[i], 0);
		if (unlikely(!*number)) {
			vector_push(&e->dictionary, words[i]);
			*number = e->dictionary.count;
			if (e->dictionary.count > limit) {
				while (i--)
					words[i] = e->dictionary.items[words[i] - 1];
				return false;
			}
		}
		words[i] = *number;
	}
	return true;
}

/* Chunks. */

struct chunk {
	enum encoding encoding; // of the data page
	size_t entries;		// of the dictionary
	int64_t least, most;	// of the words, as integers
	bool ascends;
	uint64_t offset, data_offset, size, plain_size;
};

static void measure_words(struct chunk *chunk, const uint64_t *words, size_t count)
{
	int64_t least = INT64_MAX, most = INT64_MIN;
	bool ascends = true;
	for (size_t i = 0; i < count; i++) {
		int64_t value = words[i];
		ascends &= value >= most;
		least = MIN(least, value);
		most = MAX(most, value);
	}
	*chunk = (struct chunk){ .least = least, .most = most, .ascends = ascends };
}

/** Leaves the dictionary, if there is to be one, in the encoder's page. */
static void choose_encoding(struct chunk *chunk, struct parquet_column *column,
			    struct parquet_encoder *e)
{
	uint64_t *words = column->words.items;
	size_t count = column->words.count;
	e->dictionary.count = 0;
	chunk->encoding = count ? RLE_DICTIONARY : PLAIN;
	if (column->kind >= VALUE_TEXT) {
		vector_for_each(string, &column->strings.strings) {
			buffer_add_u32(&e->page, string->size, false);
			buffer_add_span(&e->page, *string);
		}
		chunk->entries = column->strings.strings.count;
		return;
	}
	bool is_real = column->kind == VALUE_REAL;
	if (chunk->least == chunk->most) {
		vector_push(&e->dictionary, words[0]);
	} else if (count && ((chunk->ascends && !is_real) ||
			     !number_words(e, words, count, is_real ? count : count / 8,
					   chunk->least, chunk->most))) {
		chunk->encoding = DELTA_BINARY_PACKED;
		return;
	}
	chunk->entries = e->dictionary.count;
	add_packed(&e->page, e->dictionary.items, chunk->entries, 0, sizeof(*words));
}

/** Moves the encoder's page to `out`, compressed and behind its PageHeader. */
static void add_page(struct buffer *out, struct chunk *chunk, struct parquet_encoder *e,
		     enum page_type type, size_t count)
{
	e->zstd = e->zstd ?: mem_check(ZSTD_createCCtx());
	size_t room = ZSTD_compressBound(e->page.size);
	size_t size = ZSTD_compressCCtx(e->zstd, buffer_reserve(&e->compressed, room), room,
					e->page.data, e->page.size, ZSTD_LEVEL);
	if (ZSTD_isError(size))
		mem_exhausted(); // with that much room, nothing else can fail

	size_t start = out->size;
	struct thrift t = { out };
	thrift_begin(&t, THRIFT_ELEMENT);
	thrift_i32(&t, 1, type);
	thrift_i32(&t, 2, e->page.size);
	thrift_i32(&t, 3, size);
	thrift_begin(&t, type == DATA_PAGE ? 5 : 7);
	thrift_i32(&t, 1, count);
	thrift_i32(&t, 2, type == DATA_PAGE ? chunk->encoding : PLAIN);
	if (type == DATA_PAGE) {
		thrift_i32(&t, 3, RLE); // of the definition levels
		thrift_i32(&t, 4, RLE); // of the repetition levels, of which there are none
	}
	thrift_end(&t);
	thrift_end(&t);
	chunk->plain_size += out->size - start + e->page.size;
	buffer_add(out, e->compressed.data, size);
	chunk->size += out->size - start;
	e->page.size = 0;
}

/** Bounds let a reader pass over the row groups that a range of times or keys misses. */
static void add_statistics(struct thrift *t, const struct chunk *chunk,
			   const struct parquet_column *column)
{
	thrift_begin(t, 12);
	thrift_i64(t, 3, column->rows - column->words.count);
	if (column->kind == VALUE_INTEGER && column->words.count) {
		uint64_t most = htole64(chunk->most), least = htole64(chunk->least);
		thrift_binary(t, 5, &most, sizeof(most));
		thrift_binary(t, 6, &least, sizeof(least));
	}
	thrift_end(t);
}

static void describe_chunk(struct thrift *t, const struct chunk *chunk,
			   const struct parquet_column *column)
{
	thrift_begin(t, THRIFT_ELEMENT);
	thrift_i64(t, 2, 0); // file_offset: no metadata is outside the footer
	thrift_begin(t, 3);  // ColumnMetaData
	thrift_i32(t, 1, physical_type(column));
	thrift_list(t, 2, THRIFT_I32, chunk->entries ? 3 : 2);
	thrift_i32(t, THRIFT_ELEMENT, RLE);
	thrift_i32(t, THRIFT_ELEMENT, chunk->encoding);
	if (chunk->entries)
		thrift_i32(t, THRIFT_ELEMENT, PLAIN);
	thrift_list(t, 3, THRIFT_BINARY, 1);
	thrift_string(t, THRIFT_ELEMENT, column->name);
	thrift_i32(t, 4, CODEC_ZSTD);
	thrift_i64(t, 5, column->rows);
	thrift_i64(t, 6, chunk->plain_size);
	thrift_i64(t, 7, chunk->size);
	thrift_i64(t, 9, chunk->data_offset);
	if (chunk->entries)
		thrift_i64(t, 11, chunk->offset);
	add_statistics(t, chunk, column);
	thrift_end(t);
	thrift_end(t);
}

uint64_t parquet_column_flush(struct parquet_column *column, struct parquet_encoder *e,
			      struct buffer *out, uint64_t out_offset, struct thrift *footer)
{
	struct chunk chunk;
	measure_words(&chunk, column->words.items, column->words.count);
	choose_encoding(&chunk, column, e);
	chunk.offset = out_offset + out->size;
	if (chunk.entries)
		add_page(out, &chunk, e, DICTIONARY_PAGE, chunk.entries);

	chunk.data_offset = out_offset + out->size;
	add_definition_levels(&e->page, column);
	if (chunk.encoding == RLE_DICTIONARY)
		add_indexes(&e->page, column->words.items, column->words.count, chunk.entries);
	else if (chunk.encoding == DELTA_BINARY_PACKED)
		add_deltas(&e->page, column->words.items, column->words.count);
	add_page(out, &chunk, e, DATA_PAGE, column->rows);
	describe_chunk(footer, &chunk, column);

	column->rows = column->words.count = column->nulls.size = column->string_bytes = 0;
	string_pool_deinit(&column->strings);
	column->strings = (struct string_pool){ 0 };
	return chunk.plain_size;
}

void parquet_column_describe(const struct parquet_column *column, struct thrift *t)
{
	thrift_begin(t, THRIFT_ELEMENT);
	thrift_i32(t, 1, physical_type(column));
	thrift_i32(t, 3, REPETITION_OPTIONAL);
	thrift_string(t, 4, column->name);
	if (column->kind == VALUE_TEXT) {
		thrift_i32(t, 6, CONVERTED_UTF8);
		thrift_choice(t, 10, LOGICAL_STRING);
	}
	thrift_end(t);
}

void parquet_column_shrink(struct parquet_column *column)
{
	vector_deinit(&column->words);
	buffer_deinit(&column->nulls);
}

void parquet_column_deinit(struct parquet_column *column)
{
	parquet_column_shrink(column);
	string_pool_deinit(&column->strings);
	free(column->name);
}

void parquet_encoder_deinit(struct parquet_encoder *e)
{
	ZSTD_freeCCtx(e->zstd);
	buffer_deinit(&e->page);
	buffer_deinit(&e->compressed);
	hash_map_deinit(&e->numbers);
	vector_deinit(&e->direct_numbers);
	vector_deinit(&e->dictionary);
}
