#include "convert/tracepoint_fields.h"

#include "format/tracepoint_values.h"

void tracepoint_fields_read(struct tracepoint_fields *fields, const struct trace *trace,
			    const struct sample *sample)
{
	fields->all.count = 0;
	const struct table *table = trace ? NULL : sample->tracepoint_table;
	for (uint32_t i = 1; table && i < table->column_count; i++)
		vector_push(&fields->all,
			    (struct named_value){ table->columns[i].name, sample->tracepoint_row[i],
						  table->columns[i].hex,
						  table->columns[i].is_json });

	struct span raw = sample_own_raw(sample);
	const struct tracepoint *tp =
		raw.size ? tracepoints_find(&trace->tracepoints, sample->event) : NULL;
	if (!tp)
		return;
	vector_at(&fields->values, tp->field_count);
	tracepoint_values(tp, raw, &fields->scratch, fields->values.items);
	for (uint32_t i = 0; i < tp->field_count; i++)
		vector_push(&fields->all,
			    (struct named_value){ tp->fields[i].name, fields->values.items[i],
						  tp->fields[i].is_pointer,
						  tp->fields[i].kind == FIELD_ARRAY });
}

void tracepoint_fields_deinit(struct tracepoint_fields *fields)
{
	vector_deinit(&fields->all);
	vector_deinit(&fields->values);
	buffer_deinit(&fields->scratch);
}
