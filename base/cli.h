/**
 * @file
 * What every program's `main` shares: option tables, help, and messages on standard error.
 *
 * One table yields the parser and `--help`. This is the only part of base/ that prints or exits.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/** Stores `text`, which is NULL for an option without a value, in the option's field. */
typedef struct error *cli_parser(const char *text, void *field);

struct cli_option {
	const char *name; // without dashes; NULL for a letter alone
	char letter;
	const char *value; // such as "FILE"; NULL for a flag; "FILE..." takes the operands that
			   // follow too
	cli_parser *parse;
	size_t offset; // of the field in its group's structure
	const char *help;
};

struct cli_group {
	const char *title;
	const struct cli_option *options; // ends in a zeroed entry
	size_t offset;			  // of the group's structure in the configuration
	void *structure;		  // in place of `offset`, for one that lies outside it
};

struct cli {
	const char *name;
	const char *summary;
	const char *usage;		// what follows the name
	const char *examples;		// indented lines, which open the help
	const struct cli_group *groups; // ends in a zeroed entry
	void (*print_more_help)(void);	// or NULL
	bool stops_at_operand;		// the first operand starts another program's command line
};

/** Borrowed from argv. */
typedef VECTOR(char *) cli_words;

/** Prepares the process. Running out of memory will end it with `failure_status`. */
void cli_start(int failure_status);

/** Fills `config` and collects the operands. Answers --help and --version itself, and exits. */
MUST_CHECK struct error *cli_parse(const struct cli *cli, int argc, char **argv, void *config,
				   cli_words *operands);

void cli_print_help(const struct cli *cli);

cli_parser cli_parse_flag;    // bool
cli_parser cli_parse_text;    // const char *
cli_parser cli_parse_texts;   // cli_words: the option may be repeated
cli_parser cli_parse_u32;     // uint32_t
cli_parser cli_parse_u64;     // uint64_t
cli_parser cli_parse_percent; // double, from such as "2.5" or "2.5%"

/** Finds `text`, in either case, in an array whose entries start with their name. */
#define CLI_CHOOSE(text, table, index) \
	cli_choose(text, table, ARRAY_SIZE(table), sizeof((table)[0]), index)
MUST_CHECK struct error *cli_choose(const char *text, const void *table, size_t count,
				    size_t entry_size, size_t *index);

/** Defines a cli_parser that stores an index into such an array, as a size_t. */
#define CLI_DEFINE_CHOICE_PARSER(parser, table)                    \
	static struct error *parser(const char *text, void *index) \
	{                                                          \
		return CLI_CHOOSE(text, table, index);             \
	}

/** Prints "PROGRAM: TEXT" on standard error, with control characters escaped. */
void cli_note(const char *format, ...) PRINTF(1);

/** Makes that print nothing, for the rest of the process. Call it before any thread starts. */
void cli_be_quiet(void);

/** Prints the error and its hint, destroys it, and returns 2 for wrong usage or else 1. */
int cli_report(struct error *err);

/** The exit status of a job that was done on input that is cut short or damaged. */
enum {
	EXIT_DAMAGED = 3
};
