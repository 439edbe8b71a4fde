#include "base/cli.h"

#include "base/mapped_file.h"
#include "base/nearest.h"
#include "base/output_file.h"
#include "base/progress.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/version.h"
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <strings.h>

enum {
	HELP_COLUMN = 28,
	OPTION_HELP = 'h',
	OPTION_VERSION = 256,
	FIRST_LONG_OPTION,
};

static int exhaustion_status;

static void on_exhaustion(void)
{
	output_file_remove_unfinished();
	fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	_Exit(exhaustion_status);
}

void cli_start(int failure_status)
{
	exhaustion_status = failure_status;
	mem_on_exhaustion(on_exhaustion);
	mapped_file_guard();
	// libdw calls exit() when it runs out of memory.
	atexit(output_file_remove_unfinished);
}

static bool is_quiet;

void cli_be_quiet(void)
{
	is_quiet = true;
}

static void print_line(const char *text)
{
	AUTO_BUFFER line = { 0 };
	text_add_printable(&line, text);
	progress_clear();
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, buffer_text(&line));
}

void cli_note(const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
	if (!is_quiet)
		print_line(text);
}

int cli_report(struct error *err)
{
	int status = err->kind == ERR_USAGE ? 2 : 1;
	print_line(err->message);
	if (err->hint)
		print_line(err->hint);
	error_destroy(err);
	return status;
}

static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c%s", option->letter, option->name ? "," : "")
				   : printf("     ");
	if (option->name)
		width += printf(" --%s", option->name);
	if (option->value)
		width += printf(" %s", option->value);
	if (width + 2 > HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void cli_print_help(const struct cli *cli)
{
	printf("%s: %s\n\n%s\nUsage: %s %s\n", cli->name, cli->summary, cli->examples, cli->name,
	       cli->usage);
	for (const struct cli_group *group = cli->groups; group->options; group++) {
		printf("\n%s:\n", group->title);
		for (const struct cli_option *option = group->options; option->parse; option++)
			print_option(option);
	}
	if (cli->print_more_help)
		cli->print_more_help();
}

/** The tables in the form that getopt_long() wants. */
struct parser {
	struct buffer letters;
	VECTOR(struct option) longs;
	VECTOR(struct binding {
		int code;
		const struct cli_option *option;
		void *field;
	}) bindings;
};

static void parser_init(struct parser *parser, const struct cli *cli, char *config)
{
	buffer_add_text(&parser->letters, cli->stops_at_operand ? "+:h" : "-:h");
	vector_push(&parser->longs, (struct option){ "help", no_argument, NULL, OPTION_HELP });
	vector_push(&parser->longs,
		    (struct option){ "version", no_argument, NULL, OPTION_VERSION });
	for (const struct cli_group *group = cli->groups; group->options; group++) {
		char *structure = group->structure ?: config + group->offset;
		for (const struct cli_option *o = group->options; o->parse; o++) {
			int code = o->letter ?: FIRST_LONG_OPTION + (int)parser->bindings.count;
			if (o->letter)
				buffer_printf(&parser->letters, "%c%s", code, o->value ? ":" : "");
			if (o->name)
				vector_push(&parser->longs,
					    (struct option){ o->name, !!o->value, NULL, code });
			vector_push(&parser->bindings,
				    (struct binding){ code, o, structure + o->offset });
		}
	}
	vector_push(&parser->longs, (struct option){ 0 });
}

static void parser_deinit(struct parser *parser)
{
	buffer_deinit(&parser->letters);
	vector_deinit(&parser->longs);
	vector_deinit(&parser->bindings);
}

static struct error *unknown_option(const struct parser *parser, const struct cli *cli,
				    const char *word)
{
	AUTO_FREE char *typed = optopt && optopt < OPTION_VERSION && !text_starts_with(word, "--")
					? mem_printf("-%c", optopt)
					: mem_strndup(word, strcspn(word, "="));
	struct nearest nearest = { .wanted = typed };
	struct error *err = error_new(ERR_USAGE, "unknown option '%s'", typed);
	error_hint(err, "'%s --help' lists the options", cli->name);
	for (const struct option *option = parser->longs.items; option->name; option++) {
		AUTO_FREE char *name = mem_printf("--%s", option->name);
		if (!strcmp(name, typed)) {
			error_destroy(nearest_hint(&nearest, err));
			return error_new(ERR_USAGE, "%s takes no value", name);
		}
		nearest_offer(&nearest, name);
	}
	return nearest_hint(&nearest, err);
}

static const struct binding *binding_of(const struct parser *parser, int code)
{
	const struct binding *binding = parser->bindings.items;
	while (binding->code != code)
		binding++;
	return binding;
}

static bool takes_list(const struct cli_option *option)
{
	const char *value = option->value;
	return value && text_ends_with(value, "...") && !text_ends_with(value, ",...");
}

static struct error *apply_option(const struct binding *binding)
{
	const struct cli_option *option = binding->option;
	struct error *err = option->parse(option->value ? optarg : NULL, binding->field);
	return option->letter ? error_prefix(err, "-%c", option->letter)
			      : error_prefix(err, "--%s", option->name);
}

struct error *cli_parse(const struct cli *cli, int argc, char **argv, void *config,
			cli_words *operands)
{
	CLEANUP(parser_deinit) struct parser parser = { 0 };
	parser_init(&parser, cli, config);
	const char *letters = buffer_text(&parser.letters);
	const struct binding *last = NULL;
	optind = 0;
	for (int code; (code = getopt_long(argc, argv, letters, parser.longs.items, NULL)) >= 0;) {
		switch (code) {
		case 1:
			if (last && takes_list(last->option))
				TRY(apply_option(last));
			else
				vector_push(operands, optarg);
			break;
		case OPTION_HELP:
			cli_print_help(cli);
			exit(fflush(stdout) != 0);
		case OPTION_VERSION:
			printf("%s " XTR_VERSION "\n", program_invocation_short_name);
			exit(fflush(stdout) != 0);
		case ':':
			return error_new(ERR_USAGE, "%s needs a value", argv[optind - 1]);
		case '?':
			return unknown_option(&parser, cli, argv[optind - 1]);
		default:
			last = binding_of(&parser, code);
			TRY(apply_option(last));
		}
	}
	while (optind < argc)
		vector_push(operands, argv[optind++]);
	return NULL;
}

struct error *cli_parse_flag(UNUSED const char *text, void *field)
{
	*(bool *)field = true;
	return NULL;
}

struct error *cli_parse_text(const char *text, void *field)
{
	*(const char **)field = text;
	return NULL;
}

struct error *cli_parse_texts(const char *text, void *field)
{
	vector_push((cli_words *)field, (char *)text);
	return NULL;
}

struct error *cli_choose(const char *text, const void *table, size_t count, size_t entry_size,
			 size_t *index)
{
	AUTO_BUFFER names = { 0 };
	for (size_t i = 0; i < count; i++) {
		const char *name = *(const char *const *)((const char *)table + i * entry_size);
		if (!strcasecmp(text, name)) {
			*index = i;
			return NULL;
		}
		buffer_printf(&names, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", name);
	}
	return error_new(ERR_USAGE, "'%s' is not %s", text, buffer_text(&names));
}

static struct error *parse_whole(const char *text, uint64_t limit, uint64_t *value)
{
	char *end;
	errno = 0;
	*value = strtoull(text, &end, text_starts_with(text, "0x") ? 16 : 10);
	if (!isdigit((uint8_t)*text) || *end)
		return error_new(ERR_USAGE, "'%s' is not a whole number", text);
	if (errno || *value > limit)
		return error_new(ERR_USAGE, "%s is too large", text);
	return NULL;
}

struct error *cli_parse_u64(const char *text, void *field)
{
	return parse_whole(text, UINT64_MAX, field);
}

struct error *cli_parse_u32(const char *text, void *field)
{
	uint64_t value;
	TRY(parse_whole(text, UINT32_MAX, &value));
	*(uint32_t *)field = value;
	return NULL;
}

struct error *cli_parse_percent(const char *text, void *field)
{
	uint64_t billionths;
	TRY(quantity_parse(text, QUANTITY_PERCENT, ONE_PERCENT, &billionths));
	*(double *)field = (double)billionths / ONE_PERCENT;
	return NULL;
}
