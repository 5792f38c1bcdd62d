/* The debugger's command language. doc/reference/console.md lists the commands. */
#ifndef TOOLS_DEBUG_CONSOLE_CONSOLE_H
#define TOOLS_DEBUG_CONSOLE_CONSOLE_H

#include <stdio.h>

#include "support/base/error.h"

struct command_group;
struct debugger;
struct session;

/* What code above the console adds to it: or1ksim's commands, and its forms of output. */
struct console_extension {
	const struct command_group *groups;
	bool (*set_key)(struct session *session, char *arguments); /* `set SECTION KEY VALUE` */
	void (*show_registers)(struct session *session);	   /* after each step of `t` */
	void (*show_sprs)(struct session *session);		   /* at the top of a bare `info` */
};

/* A session is one user's state, such as breakpoints and the frame. NULL without memory. */
struct session *console_open(struct debugger *debugger, const struct console_extension *extension);
void console_close(struct session *session);

/*
 * Runs one command for GDB's `monitor`. GDB would not notice that the machine has moved, so
 * commands that run it are refused. False if the command failed.
 */
bool console_monitor(struct session *session, const char *line, FILE *out, struct error *err);

#endif
