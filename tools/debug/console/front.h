/* The console as the front of a run: the prompt, and where its commands come from. */
#ifndef TOOLS_DEBUG_CONSOLE_FRONT_H
#define TOOLS_DEBUG_CONSOLE_FRONT_H

#include "tools/debug/debugger.h"

/* Set the members up to `front`, and zero that. */
struct console_front {
	bool interactive;	    /* -i */
	const char *script_path;    /* --commands, or NULL */
	const struct front *server; /* or NULL */
	struct front front;
	char *script;
};

/* Reads the script. */
bool console_front_open(struct console_front *console, struct error *err);
void console_front_close(struct console_front *console);

/* Whether commands will come from standard input while the guest runs, so it must have none. */
bool console_takes_input(const struct console_front *console);

/* Whether SIGINT is to open the console, and not to end the run. */
bool console_takes_interrupts(const struct console_front *console);

/* The console's front, or the server's if that is to have the run, or NULL. */
const struct front *console_front(struct console_front *console);

#endif
