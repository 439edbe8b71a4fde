#include "convert/conversion.h"

void conversion_deinit(struct conversion *c)
{
	vector_for_each(note, &c->notes)
		free(*note);
	vector_deinit(&c->notes);
	stream_deinit(&c->stream);
	output_file_deinit(&c->file);
	vector_for_each(input, &c->inputs)
		input_deinit(input);
	vector_deinit(&c->inputs);
	input_list_deinit(&c->listed);
	profile_deinit(&c->profile);
}

void conversion_print_notes(const struct conversion *c)
{
	vector_for_each(note, &c->notes)
		cli_note("%s", *note);
}
