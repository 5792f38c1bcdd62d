/* The console as the front end of a run: the prompt, and where its commands come from. */
#ifndef TOOLS_DEBUG_CONSOLE_FRONTEND_H
#define TOOLS_DEBUG_CONSOLE_FRONTEND_H

#include "tools/debug/console/console.h"
#include "tools/debug/debugger.h"

/* Set the first four members, and zero the rest. */
struct console_frontend {
	const struct console_extension *extension;
	bool interactive;	       /* -i */
	const char *script_path;       /* --commands, or NULL */
	const struct frontend *server; /* the GDB server, or NULL */
	struct frontend frontend;
	char *script;
};

/* Reads the script. */
bool console_frontend_open(struct console_frontend *console, struct error *err);
void console_frontend_close(struct console_frontend *console);

/* Whether commands come from standard input while the guest runs, which then must not read it. */
bool console_takes_input(const struct console_frontend *console);

/* Whether SIGINT is to open the console, and not to end the run. */
bool console_takes_interrupts(const struct console_frontend *console);

/* The front end for the run: the console's, the GDB server's, or NULL. */
const struct frontend *console_frontend(struct console_frontend *console);

#endif
