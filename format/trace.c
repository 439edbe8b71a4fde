#include "format/trace.h"

enum {
	MAX_DAMAGE_NOTES = 8
};

void trace_destroy(struct trace *trace)
{
	if (!trace)
		return;
	if (trace->source)
		trace->source->destroy(trace->source);
	vector_for_each(note, &trace->damage)
		free(*note);
	vector_deinit(&trace->damage);
	name_store_deinit(&trace->names);
	tracepoints_deinit(&trace->tracepoints);
	trace_info_deinit(&trace->info);
	if (!trace->is_second_look)
		input_deinit(&trace->input);
	free(trace);
}

void trace_note_damage(struct trace *trace, const char *format, ...)
{
	if (trace->damage.count == MAX_DAMAGE_NOTES) {
		trace->damage_untold++;
		return;
	}
	vector_push(&trace->damage, FORMAT_ARGUMENTS(format));
}

char *trace_describe_damage(const struct trace *trace)
{
	if (!trace->damage.count)
		return NULL;
	struct buffer text = { 0 };
	vector_for_each(note, &trace->damage)
		buffer_printf(&text, "%s%s", text.size ? "; " : "", *note);
	if (trace->damage_untold)
		buffer_printf(&text, "; and %zu more such faults", trace->damage_untold);
	return buffer_take_text(&text);
}

bool trace_end(struct trace *trace)
{
	if (mapped_file_was_cut(&trace->input.file))
		trace_note_damage(trace, "the file shrank while it was being read");
	return false;
}
