/*
 * A program's command line, described by one table of options. Parsing, the rules for repeated
 * options, --help and the words that bash completes all come from that table, and the manual page
 * is made from --help. No option is dropped in silence: one that is repeated with another value is
 * refused, unless its row allows that.
 */
#ifndef SUPPORT_BASE_COMMAND_LINE_H
#define SUPPORT_BASE_COMMAND_LINE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "support/base/error.h"

enum { MAX_OPTIONS = 128 };

struct option_spec;

/* One option as the user gave it. */
struct argument {
	const struct option_spec *option;
	const char *value; /* NULL if there is none */
	void *settings;	   /* the program's struct, as given to command_line_parse */
	struct error *err;
};

/* Stores the value in the settings, or refuses it and says what it must be. */
typedef bool option_reader(const struct argument *argument);

enum option_flags {
	OPTION_REPEATS = 1 << 0,  /* may recur with other values: they add up, or the last counts */
	OPTION_OPTIONAL = 1 << 1, /* the value may be left out, and otherwise follows '=' */
	OPTION_DETACHED =
		1 << 2, /* an optional value may also be the next word, if that is a name */
	OPTION_PREFERRED =
		1 << 3,		 /* wins an abbreviation that also fits options without this flag */
	OPTION_ANSWERS = 1 << 4, /* is --help or --version, and ends the parsing */
};

/* A row of a program's table of options. A row without a name is a heading of --help. */
struct option_spec {
	const char *name;
	char letter;	   /* or 0 */
	const char *value; /* what --help calls it; NULL if the option takes none */
	const char *help;  /* a "%s" in it stands for the choices */

	option_reader *read; /* or NULL, for an option that is looked up after the parsing */
	size_t offset;	     /* of the member of the settings that a general reader stores to */
	const void *data;    /* whatever else the reader needs */
	const char *(*choice)(size_t index); /* the words for the value, and NULL after the last */

	const char *alias_of; /* the option of which this is another spelling */
	uint32_t flags;	      /* enum option_flags */
	uint32_t group;	      /* bits of the program's own, for command_line_find */
};

/* Parts of a row that store to a member of struct `settings`, whose type is checked. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them */
#define OPTION_STORES(reader, type, settings, member)                      \
	.read = (reader), .offset = _Generic(((settings *)0)->member, type \
					     : offsetof(settings, member))
/* NOLINTEND(bugprone-macro-parentheses) */
#define OPTION_FLAG(settings, member) OPTION_STORES(option_read_flag, bool, settings, member)
#define OPTION_TEXT(settings, member) \
	OPTION_STORES(option_read_text, const char *, settings, member)
#define OPTION_PATH(settings, member) \
	OPTION_STORES(option_read_path, const char *, settings, member)

/* clang-format off */
#define HELP_OPTIONS(in_group) \
	{ "help", 'h', NULL, "print this text", \
	  .flags = OPTION_ANSWERS | OPTION_PREFERRED, .group = (in_group) }, \
	{ "version", 'v', NULL, "print the version", \
	  .flags = OPTION_ANSWERS | OPTION_PREFERRED, .group = (in_group) }
/* clang-format on */

/* The general readers. A path must not be empty. */
option_reader option_read_flag, option_read_text, option_read_path;

/* For a function that reads an option's value: the member at the row's offset. */
void *argument_member(const struct argument *argument);

/* Rejects an option's value, and returns false. `allowed` completes "it must be". */
bool argument_refuse(const struct argument *argument, const char *allowed);

/* For an option_reader: finds the value among the row's choices, in any letter case. */
bool argument_choose(const struct argument *argument, size_t *index);

/* The option's choices as text: "a, b or c". */
struct error option_list_choices(const struct option_spec *option);

struct program_spec {
	const char *name;
	const char *synopsis;		/* what follows the name in the line "Usage:" */
	const char *summary, *epilogue; /* before and after the options; '\n' parts paragraphs */
	const struct option_spec *options;
	size_t option_count;
};

/* A parsed command line, whose strings point into the arguments. */
struct command_line {
	const struct program_spec *program;
	struct given_option {
		bool is_given;
		const char *value; /* the last one, or NULL */
	} given[MAX_OPTIONS];	   /* by row; an alias counts as its option */
	char **operands;	   /* the words that are no options */
	size_t operand_count;
	bool wants_answer;	/* call command_line_answer, and do nothing else */
	const char *completing; /* what bash asks about, or NULL */
};

/*
 * Calls the readers in the order of the arguments, which getopt_long may permute. The command
 * "PROGRAM --complete WORD" is bash's: its answer is the choices of the option WORD, or with "--"
 * all options.
 */
bool command_line_parse(struct command_line *line, const struct program_spec *program,
			void *settings, int argc, char **argv, struct error *err);

/* Prints the help, the version or the completions, and flushes. */
bool command_line_answer(const struct command_line *line, FILE *out, struct error *err);

/* `name` must be in the table. */
const struct given_option *command_line_option(const struct command_line *line, const char *name);

/* The first option of the table that was given and is in one of these groups, or NULL. */
const struct option_spec *command_line_find(const struct command_line *line, uint32_t groups);

/* Refuses the option if it was given and does not apply. `need` completes "--OPTION needs". */
bool command_line_require(const struct command_line *line, const char *name, bool applies,
			  const char *need, struct error *err);

#endif
