#include <fcntl.h>
#include <unistd.h>

#include "kernel/live/symbol_query.h"
#include "record/command.h"
#include "record/compat_vdso.h"
#include "record/dry_run.h"
#include "record/host.h"
#include "record/list_events.h"
#include "record/session.h"

static const char examples[] =
	"  xrec -- ./server --port 80     record a command, into trace.xtr\n"
	"  xrec -p 1234 --duration 10     record a running process for ten seconds\n"
	"  xrec -a -F 99                  record the whole machine until Ctrl-C\n"
	"  xrec -e page-faults -c 1 -g ls every page fault, with its stack\n";

/** What to do in place of recording. */
struct inquiry {
	bool list, dry_run;
};

static const struct cli_option inquiry_options[] = {
	{ .name = "list",
	  .parse = cli_parse_flag,
	  .offset = offsetof(struct inquiry, list),
	  .help = "show this machine's events; words or globs after it narrow them down" },
	{ .name = "dry-run",
	  .parse = cli_parse_flag,
	  .offset = offsetof(struct inquiry, dry_run),
	  .help = "show each attr that would be opened, and where" },
	{ 0 },
};

/** Else the trace could become descriptor 2, and take our messages. The command's stay closed. */
static void fill_standard_descriptors(void)
{
	int fd;
	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static struct error *parse(int argc, char **argv, struct record_options *options,
			   const struct modes *modes, struct inquiry *inquiry)
{
	AUTO_VECTOR(struct cli_group) groups = { 0 };
	vector_push(&groups,
		    (struct cli_group){ "What to record, if not the command", target_options });
	vector_push(&groups, (struct cli_group){ "Sampling", sampling_options });
	vector_for_each(instance, &modes->all)
		if (instance->mode->title)
			vector_push(&groups, (struct cli_group){ instance->mode->title,
								 instance->mode->options,
								 .structure = instance->state });
	vector_push(&groups, (struct cli_group){ "Output", output_options });
	vector_push(&groups, (struct cli_group){ "Leaving it on", rotation_options });
	vector_push(&groups, (struct cli_group){ "Names", binary_search_options,
						 offsetof(struct record_options, search) });
	vector_push(&groups, (struct cli_group){ "Instead of recording", inquiry_options,
						 .structure = inquiry });
	vector_push(&groups, (struct cli_group){ 0 });

	struct cli cli = { .name = "xrec",
			   .summary =
				   "record what a program does, with whole stacks and their names",
			   .usage = "[OPTIONS] [--] [COMMAND...]",
			   .examples = examples,
			   .groups = groups.items,
			   .stops_at_operand = true };
	TRY(cli_parse(&cli, argc, argv, options, &options->command));
	vector_push(&options->command, NULL);
	options->command.count--;
	if (options->quiet)
		cli_be_quiet();
	return record_options_finish(options);
}

int main(int argc, char **argv)
{
	cli_start(EXIT_OWN_FAILURE);
	fill_standard_descriptors();
	CLEANUP(record_options_deinit) struct record_options options;
	struct error *err = record_options_init(&options);
	options.search.copy_compat_vdso = compat_vdso_copy;
	options.search.create_symbol_query = symbol_query_create;
	CLEANUP(modes_deinit) struct modes modes;
	modes_init(&modes);

	struct inquiry inquiry = { 0 };
	err = err ?: parse(argc, argv, &options, &modes, &inquiry);
	if (!err && inquiry.list)
		err = list_events_print(&options.command);
	else if (!err && inquiry.dry_run)
		err = dry_run_print(&options, &modes);
	else if (!err)
		err = host_check_proc(&options);
	if (err) {
		cli_report(err);
		return EXIT_OWN_FAILURE;
	}
	return inquiry.list || inquiry.dry_run ? 0 : session_run(&options, &modes, argv);
}
