#include "format/xtr/sideband.h"

enum sideband_column {
	SIDEBAND_PLACE = 0 * NUMBER_PLANES,
	SIDEBAND_SIZE = 1 * NUMBER_PLANES, // 0 for a gap
	SIDEBAND_TIME = 2 * NUMBER_PLANES,
	SIDEBAND_TIME_AT = 3 * NUMBER_PLANES,
	SIDEBAND_BYTES,
	SIDEBAND_PLANES,
};

const struct column_layout sideband_layout = {
	.planes = SIDEBAND_PLANES,
	.zstd_level = 1,
	.max_inflation = 128,
};

void sideband_encode(struct sideband_encoder *e, const struct record *record, uint64_t place)
{
	uint32_t size = record->type == RECORD_GAP ? 0 : record->size;
	columns_put(&e->columns, SIDEBAND_PLACE, place - e->last_place);
	e->last_place = place;
	columns_put(&e->columns, SIDEBAND_SIZE, size);
	if (!size)
		return;

	struct buffer *bytes = &e->columns.planes[SIDEBAND_BYTES];
	buffer_add(bytes, record->bytes, size);
	uint8_t time_at = record->event ? record->event->trailer_time_at : 0;
	if (time_at > size)
		time_at = 0;
	buffer_add_byte(&e->columns.planes[SIDEBAND_TIME_AT], time_at);
	if (time_at) {
		uint8_t *time = bytes->data + bytes->size - time_at;
		columns_put_change(&e->columns, SIDEBAND_TIME, load_u64(time, record->big_endian),
				   &e->last_time);
		memset(time, 0, 8);
	}
}

bool sideband_decoder_load(struct sideband_decoder *d, const struct block *block)
{
	if (!columns_unpack(&d->columns, block))
		return false;
	d->left = block->count;
	d->last_time = 0;
	d->place = block->before.samples + columns_get(&d->columns, SIDEBAND_PLACE);
	return true;
}

bool sideband_decoder_next(struct sideband_decoder *d, const struct event_list *events,
			   struct record *record)
{
	struct column_reader *columns = &d->columns;
	uint64_t size = columns_get(columns, SIDEBAND_SIZE);
	*record = (struct record){ .type = RECORD_GAP };
	if (size) {
		// The unpacked bytes are the decoder's own, so the time goes back in place.
		uint8_t *bytes = (uint8_t *)cursor_bytes(&columns->planes[SIDEBAND_BYTES], size);
		uint8_t time_at = cursor_u8(&columns->planes[SIDEBAND_TIME_AT]);
		if (!bytes || size < RECORD_HEADER_SIZE || time_at > size || time_at % 8)
			return false;
		if (time_at)
			store_u64(bytes + size - time_at,
				  columns_get_change(columns, SIDEBAND_TIME, &d->last_time),
				  events->big_endian);
		record_parse(events, bytes, size, record);
	}
	if (--d->left)
		d->place += columns_get(columns, SIDEBAND_PLACE);
	return !columns_overrun(columns);
}
