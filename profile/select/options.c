#include "profile/select/options.h"

const struct cli_option profile_frame_options[] = {
	{ .name = "no-inline",
	  .parse = cli_parse_flag,
	  .offset = offsetof(struct profile_options, no_inline),
	  .help = "show only real frames, as perf report counts them" },
	{ 0 },
};

void profile_options_deinit(struct profile_options *options)
{
	selection_deinit(&options->selection);
	vector_deinit(&options->search.debug_dirs);
}

bool profile_options_take_everything(const struct profile_options *options)
{
	return selection_takes_everything(&options->selection) &&
	       host_filter_takes_all(&options->selection.traces) && !options->no_inline;
}
