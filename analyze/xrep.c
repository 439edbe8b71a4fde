/**
 * @file
 * xrep: answers questions about traces and databases.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "analyze/reports.h"
#include "base/nearest.h"

#define LIMIT_NOT_GIVEN UINT32_MAX
#define EXIT_REGRESSION 4

/** What the command line fills. */
struct config {
	struct report_options common;
	max_align_t own[]; // the report's options
};

static const struct cli_option output_options[] = {
	{ "format", 0, "FORMAT", output_parse_format, offsetof(struct report_options, format),
	  "table (the default), csv or json" },
	{ "limit", 'n', "ROWS", cli_parse_u32, offsetof(struct report_options, limit),
	  "show no more than ROWS rows; 0 for all" },
	{ "show-sql", 0, NULL, cli_parse_flag, offsetof(struct report_options, show_sql),
	  "print the query instead of running it" },
	{ 0 },
};

static void print_reports(void)
{
	printf("\nReports:\n");
	for (const struct report *const *report = reports; *report; report++) {
		AUTO_FREE char *call =
			mem_printf("%s %s", (*report)->name, (*report)->operand ?: "");
		printf("  %-19s%s\n", call, (*report)->summary);
	}
	printf("\nAn input is an xtr trace, a perf.data file or a database from xconv; - is standard\n"
	       "input, and the default is trace.xtr. 'xrep REPORT --help' lists a report's options.\n");
}

static const struct cli overview = {
	.name = "xrep",
	.summary = "answer questions about a recording",
	.usage = "REPORT [OPTIONS] [INPUT...]",
	.examples = "  xrep top                          the hottest functions in trace.xtr\n"
		    "  xrep callers malloc perf.data     who calls malloc\n"
		    "  xrep diff old.xtr new.xtr         what became slower\n"
		    "  xrep sql 'SELECT * FROM threads'  anything else\n",
	.groups = (const struct cli_group[]){ { 0 } },
	.print_more_help = print_reports,
	.stops_at_operand = true,
};

/** Leaves the report's name and its arguments in `words`. */
static struct error *find_report(int argc, char **argv, cli_words *words,
				 const struct report **found)
{
	struct error *err = cli_parse(&overview, argc, argv, NULL, words);
	if (err)
		return error_hint(err, "the report comes first, as in 'xrep top'");
	struct nearest nearest = { .wanted = words->count ? words->items[0] : "" };
	for (const struct report *const *report = reports; *report; report++) {
		*found = *report;
		if (!strcmp((*report)->name, nearest.wanted))
			return NULL;
	}
	if (!access(nearest.wanted, F_OK))
		return error_new(ERR_USAGE, "name a report first, as in 'xrep top %s'",
				 nearest.wanted);
	for (const struct report *const *report = reports; *report; report++)
		nearest_offer(&nearest, (*report)->name);
	err = words->count ? error_new(ERR_USAGE, "no report is named '%s'", nearest.wanted)
			   : error_new(ERR_USAGE, "name a report, as in 'xrep top'");
	return nearest_hint(&nearest, error_hint(err, "'xrep --help' lists the reports"));
}

static struct error *parse(struct analysis *analysis, const cli_words *words, struct config *config)
{
	const struct report *report = analysis->report;
	const struct cli_group groups[] = {
		{ "Options", report->options, offsetof(struct config, own) },
		{ "Output", output_options, offsetof(struct config, common) },
		PROFILE_OPTION_GROUPS(struct config, common.profile),
		{ 0 },
	};
	AUTO_FREE char *name = mem_printf("xrep %s", report->name);
	AUTO_FREE char *usage =
		mem_printf("[OPTIONS] %s%s%s", report->operand ?: "", report->operand ? " " : "",
			   report->inputs ?: "[INPUT...]");
	AUTO_FREE char *plain_example = mem_printf("  %s\n", name);
	const struct cli cli = { name, report->summary, usage, report->examples ?: plain_example,
				 report->options ? groups : groups + 1 };
	if (report->defaults)
		memcpy(config->own, report->defaults, report->options_size);
	config->common.limit = LIMIT_NOT_GIVEN;

	AUTO_FREE cli_words operands = { 0 };
	struct error *err = cli_parse(&cli, words->count, words->items, config, &operands);
	analysis->options = config->common;
	analysis->own_options = config->own;
	if (report->take_inputs)
		report->take_inputs(config->own, &analysis->inputs);
	TRY(err);
	vector_for_each(operand, &operands) {
		if (report->operand && !analysis->operand)
			analysis->operand = *operand;
		else
			vector_push(&analysis->inputs, *operand);
	}
	return NULL;
}

static struct error *run(struct analysis *analysis)
{
	struct output *output = &analysis->output;
	output_init(output, analysis->options.format);
	bool for_eyes = output->style.width && output->format == OUTPUT_TABLE;
	if (analysis->options.limit == LIMIT_NOT_GIVEN)
		analysis->options.limit = for_eyes ? analysis->report->terminal_rows : 0;
	struct error *err = analysis_run(analysis);
	err = error_first(err, output_finish(output));
	// The thread that writes does not take the signal, which is how `xrep ... | head` ends.
	if (err && err->number == EPIPE)
		raise(SIGPIPE);
	CLEANUP(caveats_deinit) caveat_list notes = { 0 };
	notes_list(&analysis->notes, &notes);
	vector_for_each(note, &notes)
		cli_note("%s", *note);
	return err;
}

int main(int argc, char **argv)
{
	cli_start(EXIT_FAILURE);
	CLEANUP(analysis_deinit) struct analysis analysis = { 0 };
	AUTO_FREE cli_words words = { 0 };
	struct error *err = find_report(argc, argv, &words, &analysis.report);
	if (err)
		return cli_report(err);
	AUTO_FREE struct config *config =
		mem_zalloc(1, sizeof(struct config) + analysis.report->options_size);
	err = parse(&analysis, &words, config) ?: run(&analysis);
	if (err)
		return cli_report(err);
	if (analysis.found_regression)
		return EXIT_REGRESSION;
	return analysis.notes.damaged ? EXIT_DAMAGED : EXIT_SUCCESS;
}
