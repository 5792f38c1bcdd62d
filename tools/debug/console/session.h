/* A console session: the state that commands share, their tables, and the parsing of arguments. */
#ifndef TOOLS_DEBUG_CONSOLE_SESSION_H
#define TOOLS_DEBUG_CONSOLE_SESSION_H

#include <inttypes.h>

#include "support/base/range.h"
#include "support/image/build_time.h"
#include "tools/debug/console/console.h"
#include "tools/debug/console/expression/expression.h"
#include "tools/debug/console/expression/format.h"
#include "tools/debug/console/expression/lexer.h"
#include "tools/machine/inspect/names.h"

enum { MAX_LINE_BYTES = 4096, MAX_FRAMES = 256, MAX_WORDS = 64, MAX_DISPLAYS = 32 };
enum { MAX_SCRIPT_BYTES = 16 << 20, MAX_GROUPS = 16 };

/*
 * Which line and inlined call the PC is shown to be in. One address can be the start of several
 * lines, and of inlined calls that stay hidden until they are stepped into.
 */
struct source_position {
	uint32_t inline_depth;
	struct source_line line; /* `file` is NULL to leave it to the line table */
};

struct command_group {
	const char *title; /* NULL ends the table */
	const struct command *commands;
};

struct session {
	const struct console_extension *extension;
	struct command_group groups[MAX_GROUPS]; /* the console's own, then the extension's */
	struct debugger *debugger;
	struct machine *machine;
	struct image *image;	       /* the loaded program's */
	const struct frontend *server; /* what `stall` hands over to, or NULL */
	FILE *out;
	struct error *err;
	bool is_monitor, is_repeat, has_quit;
	bool told_of_shortage; /* of memory for symbols and lines */
	uint32_t script_depth;
	sig_atomic_t interrupts; /* the count of Ctrl-Cs when the command began */
	char repeatable[MAX_LINE_BYTES];

	struct frame frames[MAX_FRAMES];
	size_t frame_count; /* 0 until session_frame has unwound the stack */
	size_t selected;
	uint32_t thread; /* the control block of the task whose frames they are; 0 if it runs */
	struct source_position position;

	struct value_store values;
	struct breakpoint *breakpoints;
	uint32_t last_breakpoint_number;
	int mapping_point; /* the stoppoint that finds newly mapped files, or 0 */
	struct display {
		char *text; /* NULL if the slot is free */
		char letter;
	} displays[MAX_DISPLAYS];

	struct source_line listed; /* the next line that `list` shows */
	struct placed_image listed_in;
	host_date built_by;  /* the latest date at which the program can have been built */
	char *source_folder; /* or NULL */
	struct examination {
		uint32_t address, count, size;
		char letter;
	} examined;
	struct range dumped;
	struct totals counted_from; /* the totals at the last `stats clear` */
};

/* Defines the command function `name`, which calls a shared one with further arguments. */
#define COMMAND_VARIANT(name, shared, ...)                         \
	static bool name(struct session *session, char *arguments) \
	{                                                          \
		return shared(session, arguments, __VA_ARGS__);    \
	}

enum command_traits {
	REPEATS = 1 << 0,     /* on an empty line */
	RUN_CONTROL = 1 << 1, /* runs or stops the machine, which GDB must do itself */
	FULL_NAME = 1 << 2,   /* cannot be abbreviated; nor can a RUN_CONTROL command */
	EXPRESSION = 1 << 3,  /* ">" compares, and does not redirect */
	BARE = 1 << 4,	      /* takes no arguments */
	VERBATIM = 1 << 5,    /* takes a text, in which "#" and "//" start no comment */
};

struct command {
	const char *name;    /* NULL ends a table */
	const char *aliases; /* separated by blanks */
	const char *arguments, *help;
	bool (*run)(struct session *session, char *arguments);
	uint32_t traits; /* enum command_traits */
};

extern const struct command breakpoint_commands[], run_commands[], stack_commands[],
	source_commands[], data_commands[], machine_commands[], profile_commands[],
	console_commands[], info_commands[];

extern const struct command_group command_groups[];

/* Runs one line, without its newline. On failure `err` says why. */
bool session_execute(struct session *session, const char *line, FILE *out, struct error *err);
/* Runs the lines up to the first that fails. Overwrites `text`. */
bool session_run_script(struct session *session, char *text, const char *path);
/* Finds a command by name, alias or abbreviation. Otherwise NULL, with a suggestion in `err`. */
const struct command *find_command(const struct command_group *groups, const char *name,
				   struct error *err);

/* Whether Ctrl-C or a signal has come since the command began. */
bool session_is_interrupted(const struct session *session);
void session_note_interrupts(struct session *session); /* call when a command begins */

/* The machine has moved or changed, so the frames must be found again. */
void session_forget_frames(struct session *session);
void session_set_position(struct session *session, struct source_position position);
/* The source position that hides the inlined calls that begin at the PC. */
struct source_position default_source_position(const struct machine *machine);
const struct frame *session_frame(struct session *session); /* the selected frame */
struct scope session_scope(struct session *session);

/* split_words splits a text in place at blanks, honouring quotes. */
struct words {
	char *each[MAX_WORDS + 1]; /* then NULL */
	size_t count;
};

bool split_words(struct session *session, char *text, struct words *words);

/* A count is an expression that is at least 1. Empty text means 1. */
bool parse_count(struct session *session, const char *text, uint64_t *count);
bool parse_address(struct session *session, const char *text, uint32_t *address);
bool parse_path(struct session *session, char *text, const char *usage, const char **path);

#endif
